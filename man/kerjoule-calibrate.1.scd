kerjoule-calibrate(1)

# NAME

kerjoule-calibrate - learn a sensor's response with a known load

# SYNOPSIS

*kerjoule calibrate* [_OPTION_...]

# DESCRIPTION

Runs bursts of random length on one OpenCL device for 30 seconds, and learns
the delay, lag and averaging window of each sensor that measures it, and the
rate of its converter if it has one. Unless the device is the CPU, a host thread
works and rests on a schedule of its own, so a sensor that the CPU shares also
gives the watts per unit of CPU load.

Later runs and reports use the result by themselves, and work without it. It
helps most where a program cannot teach the response itself: fixed loops, short
runs, and a host thread that spins while kernels run.

Nothing is saved for a sensor whose readings did not follow the load. Leave the
machine idle meanwhile.

# OPTIONS

*--device* _DEVICE_
	The OpenCL device, by its number from 0 or by a part of its name. The
	default is the first that is not a CPU. Calibrate each GPU in turn.

*--duration* _SECONDS_
	How long the load runs, from 2 to 600. A sensor that gives one reading a
	second needs a minute or two.

*-o*, *--output* _FILE_
	Also keep the recording.

*--load-only*
	Run the load and measure nothing, for instance to watch it on a meter.

*--sensor*, *--sysroot*, *--board*, *--meter*, *--remote*
	As for *kerjoule-sensors*(1).

# FILES

_$XDG_DATA_HOME/kerjoule/calibrations/\*.ini_
	One file per sensor; without the variable, under _~/.local/share_. A card
	with a UUID keeps its calibration in any machine. Any other calibration
	serves only recordings made under the same host name. Delete a file to go
	back to the sensor's profile.

Each file, like a profile and a file given to *--response*, has one section,
_[response]_. What it leaves out is learned from each run.

*delay_s*, *lag_s*, *window_s*
	The delay, the time constant of the lag, and the averaging window.

*converter_hz*, *converter_range_hz*, *snapshot_s*
	The converter's rate, or 0 for none; how far from it to look (2.5 %); and
	the length of one snapshot.

*limit_w*
	The sustained power limit, for a log that does not give it.

*host_load_w*
	Watts per unit of CPU load and their standard deviation, once for each
	measure of the load.

*description*
	Free text.

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-sensors*(1)
