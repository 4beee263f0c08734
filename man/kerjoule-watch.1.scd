kerjoule-watch(1)

# NAME

kerjoule-watch - show live power, clocks and throttle reasons

# SYNOPSIS

*kerjoule watch* [_OPTION_...]

# DESCRIPTION

Shows each sensor's mean power since the last update, and each device's clock,
temperature, load, power limit and throttle reasons. The total counts each
joule once. A value that is unknown is shown as "-".

On a terminal the screen is redrawn. Into a pipe or a file, each update is one
plain line with power, clocks, temperatures and throttle reasons. The command
ends quietly when its pipe is closed.

The throttle reasons are _power_ (a power limit), _heat_, _current_ (a limit of
the supply), _setting_ (a clock that someone set) and _other_.

# OPTIONS

*-n*, *--interval* _SECONDS_
	The time between updates, from 0.05 to 86400. The default is 1.

*--duration* _SECONDS_
	Stop after this long.

*--sensor*, *--sysroot*, *--board*, *--meter*, *--remote*
	As for *kerjoule-sensors*(1).

# EXAMPLES

```
kerjoule watch
kerjoule watch --interval 0.2 --duration 60 | grep 'throttle power'
```

# SEE ALSO

*kerjoule*(1), *kerjoule-run*(1), *kerjoule-sensors*(1)
