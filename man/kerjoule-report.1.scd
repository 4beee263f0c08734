kerjoule-report(1)

# NAME

kerjoule-report - analyse a recording, saved logs, or both

# SYNOPSIS

*kerjoule report* [_file_...] [_option_...]

# DESCRIPTION

Gives each kernel's launches, time and energy with a 95 % interval. Without a
file or a log it reads _kerjoule.kj_.

# OPTIONS

*--format* table|json|csv|html|trace
	*trace* is Chrome's JSON, which Perfetto opens.

*-o*, *--output* _file_
	Write the report here, not to standard output.

*--all*
	List every kernel in the table.

*--skip* _seconds_, *--duration* _seconds_
	Report on part of the run.

*--sensor* _name_
	Use only this sensor. May be repeated.

*--response* _name_
	The sensor's response: a profile such as *nvidia-hopper*, or a file.

*--flops* _kernel_=_n_
	The work of one launch, for GFLOP/s and GFLOPS/W. May be repeated.

*--model* _file_, *--tdp* _watts_
	Estimate where there is no sensor; see *kerjoule-model*(1).

*--power* _log_
	A saved power log. May be repeated.

*--kernels* _csv_
	Launches, with the columns name, start_s and end_s.

*--column* _name_, *--unit* _unit_, *--time-column* _name_, *--time-unit* _unit_, *--date-order* _order_
	Settle what a log leaves open.

*--offset* _seconds_
	How far a log's clock is off, where it cannot be found.

# EXAMPLES

	kerjoule report train.kj --skip 20 --format json -o train.json

	kerjoule report --power power.csv --kernels kernels.csv

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-compare*(1)
