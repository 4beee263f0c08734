kerjoule-agent(1)

# NAME

kerjoule-agent - serve this machine's sensors to kerjoule on another

# SYNOPSIS

*kerjoule agent* [_OPTION_...]

*kerjoule-agent* [_OPTION_...]

# DESCRIPTION

The agent is started by the *--remote* option of *kerjoule*(1), usually through
*ssh*(1). It writes readings on standard output, as a recording, and answers
clock probes on standard input. It listens on no port, and ends with its input.

With *--board* or *--meter* it serves those alone. Otherwise it serves this
machine's own energy sensors, which count in the other machine's total but are
not given to its kernels.

*kerjoule-agent* is the same as a small program that needs only inih.

# OPTIONS

*--board* _FILE_
	Read the I2C chips that _FILE_ lists; see *kerjoule-board*(5).

*--meter* '[_SETTING_...] _PORT_|_COMMAND_'
	Read lines of watts, or of volts and amps. The settings are *baud=*_N_,
	*covers=*board|system|package|gpu|cpu, *name=*_NAME_, and *columns=*_UNITS_
	as in columns=ms,V,mA.

*--sensor* _NAME_
	Serve only this sensor of energy, or those that match this pattern.

*--sysroot* _DIR_
	Find sensors in _DIR_/sys.

# PROTOCOL

For each byte of input the agent writes a clock record that holds the byte's
number and the time, and sends all that it has. For the byte *f* it first reads
every sensor.

# EXIT STATUS

0 when its input ends, and 2 after an error.

# EXAMPLE

```
kerjoule run --remote 'ssh pi kerjoule-agent --board kit.ini' -- ./app
```

# SEE ALSO

*kerjoule*(1), *kerjoule-board*(5)
