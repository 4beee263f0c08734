kerjoule-model(1)

# NAME

kerjoule-model - fit a power model, or estimate with one where there is no sensor

# SYNOPSIS

*kerjoule model fit* _TABLE_|_FILE_... *-o* _MODEL_ [_OPTION_...]

*kerjoule model predict* _MODEL_ *--clock* _MHZ_ [_OPTION_...]

*kerjoule model predict* *--tdp* _WATTS_ | *--voltage* _VOLTS_ *--current* _AMPERES_

# DESCRIPTION

*fit* finds a device's static and dynamic power from its clock, voltage,
temperature and load, and saves it as an INI file. It takes recordings of a
device that has its own sensor, and tables with the columns _clock_mhz_ and
_power_w_, and perhaps _workload_, _voltage_v_, _temperature_c_, _busy_ and
_units_. A model that is there already is kept as _MODEL_.old.

*predict* gives the power at one operating point. Its interval comes from data
that the fit left out, and widens outside the fitted range. _MODEL_ is a file,
or _mali-t628_, which is a thermal budget and not a measurement.

*kerjoule run* and *kerjoule report* take *--model*, *--tdp*, or *--voltage* with
*--current*, and then estimate the kernels of a device that has no sensor.

# OPTIONS OF FIT

*-o*, *--output* _MODEL_
	Where to save the model.

*--units* _N_
	The device's compute units, for a table that does not say.

*--skip* _SECONDS_
	Leave out the start of each recording.

# OPTIONS OF PREDICT

*--clock* _MHZ_
	The device's clock.

*--voltage* _VOLTS_, *--temperature* _CELSIUS_
	The default is what was usual at that clock.

*--busy* _SHARE_
	From 0 to 1. The default is 1, or for a model of one workload its own.

*--units* _N_
	How many compute units work. The default is all.

*--tdp* _WATTS_
	Without a model: the rated power, of which a kernel draws a tenth to all.

*--current* _AMPERES_
	Without a model: what the device draws under load at *--voltage*.

*--format* table|json
	JSON has _power_w_, _power_low_w_ and _power_high_w_.

# EXAMPLES

```
kerjoule model fit 177.kj 350.kj 600.kj -o xu3.ini
kerjoule run --model xu3.ini -- ./app
kerjoule model predict mali-t628 --clock 543 --units 1
```

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-bench*(1)
