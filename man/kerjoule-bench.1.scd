kerjoule-bench(1)

# NAME

kerjoule-bench - measure chosen kernels directly, by replaying them in place

# SYNOPSIS

*kerjoule bench* [_option_...] -- _program_ [_argument_...]

# DESCRIPTION

Runs an unmodified OpenCL or CUDA program once. At a launch of each chosen
kernel it saves the device's memory, repeats the kernel in bursts that stay
under the power cap, and restores the memory, so the program goes on to the same
results. The report is printed on standard error.

A replay has warm caches, so its time and clock are shown beside those of the
program's own launches. Kernels that cannot be replayed safely are skipped, and
the report gives the reason.

# OPTIONS

*-k*, *--kernel* _pattern_
	Replay the kernels whose symbol or demangled name matches this extended
	regular expression. May be repeated.

*--top* _n_
	Without *--kernel*, replay the _n_ heaviest kernels, not 10.

*--precision* _percent_
	Stop when a kernel's power is known this well, not to 2 %.

*--time-limit* _seconds_
	Spend at most this long on a kernel, or on each setting of a sweep. The
	default is 2, or two minutes for a sensor that updates once a second.

*--compute-units*
	Vary how many compute units are busy, and report the power of one.

*--clock* _mhz_[,_mhz_...]|*all*
	Hold an i915, xe or devfreq GPU at each of these clocks, and report the one
	with the least energy. It needs root, and restores the settings.

It also takes the options of *kerjoule-run*(1).

# FILES

_/run/kerjoule-clocks_
	The settings of a clock that is being held. After a kill, the next run
	restores them from here.

# EXIT STATUS

The program's, or 2 if kerjoule could not start it.

# EXAMPLES

```
kerjoule bench -- python train.py
kerjoule bench --kernel 'scale|add' -- ./app
sudo kerjoule bench --kernel sgemm --clock all -- ./app
```

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-report*(1)
