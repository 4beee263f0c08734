kerjoule-compare(1)

# NAME

kerjoule-compare - set recordings side by side

# SYNOPSIS

*kerjoule compare* [_option_...] _a_ _b_...

# DESCRIPTION

Gives time, energy and work per joule in total, by region and by kernel, with
ratios to _a_ and their 95 % intervals. A difference is called only if its
interval leaves out 1. Each operand is one recording, or several runs joined by
commas, whose spread is then measured.

It warns of sensors that cover unlike parts, a cold first call, a run near the
sensor's resolution, and a throttled run.

# OPTIONS

*--format* table|json

*-o*, *--output* _file_
	Write here, not to standard output.

*--all*
	List every region and kernel in the table.

*--fail-above* _percent_
	Exit with 1 if the energy of the whole run or of a region surely rose by
	more than this.

*--region* _name_
	Let only this region, or pattern, decide that. May be repeated.

*--skip*, *--duration*, *--response*, *--flops*
	As in *kerjoule-report*(1), for every recording.

# EXIT STATUS

0 normally, 1 for a regression, 2 for an error or if there is no energy to judge.

# EXAMPLES

	kerjoule compare before.kj after.kj

	kerjoule compare a1.kj,a2.kj,a3.kj b1.kj,b2.kj,b3.kj --fail-above 5

# SEE ALSO

*kerjoule*(1), *kerjoule-report*(1), *kerjoule*(3)
