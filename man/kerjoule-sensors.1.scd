kerjoule-sensors(1)

# NAME

kerjoule-sensors - list the sensors, and how to fix those that cannot be read

# SYNOPSIS

*kerjoule sensors* [_OPTION_...]

# DESCRIPTION

Reads every sensor for a moment and lists it: what it covers, how often it has
a new value, its power, and its place in a total. Clocks, temperatures, limits
and loads that a run would record follow. For each sensor that cannot be read,
it gives the cause and the fix.

A sensor's place in a total is one of:

*counted*
	It is part of the sum.

*inside* _NAME_, *repeats* _NAME_
	The named sensor has its joules already.

*contains others*
	It covers the whole machine, and its parts are counted instead.

*may overlap*
	Nothing says what it covers, and other sensors are counted.

*unreadable*
	It gives no figure.

Power is shown as "-" for a counter that stood still, or that moves too seldom
for so short a look. Where the hardware states no period, the time between our
reads stands in.

# OPTIONS

*-f*, *--format* table|json
	JSON has _sensors_ (of energy) and _series_ (the rest), in SI units, with
	null for what is unknown.

*--capture* _FILE_
	Save the machine's sensor files as a tar archive, for a bug report. It holds
	no serial numbers. Unpacked, it is a folder for *--sysroot*. NVIDIA cards and
	perf events are not files, so they are not in it.

*--sensor* _NAME_
	Read only this sensor of energy, or those that match a shell pattern. May be
	repeated.

*--sysroot* _DIR_
	Find sensors in _DIR_/sys. This machine's NVIDIA cards and perf events are
	then left out.

*--board* _FILE_, *--meter* _PORT_|_COMMAND_, *--remote* _COMMAND_
	Add I2C chips, an external meter, or another machine's sensors.

# EXIT STATUS

0, also if there is no sensor. 2 for a mistake in the options or a file.

# EXAMPLES

```
kerjoule sensors
sudo kerjoule sensors --capture machine.tar
mkdir machine && tar -C machine -xf machine.tar
kerjoule sensors --sysroot machine
```

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-watch*(1)
