kerjoule-run(1)

# NAME

kerjoule-run - record a program, then print the energy of each kernel

# SYNOPSIS

*kerjoule run* [_option_...] -- _program_ [_argument_...]

# DESCRIPTION

Records an unmodified OpenCL or CUDA program and its children together with the
machine's sensors, then prints the report on standard error. Streams, signals
and the exit status are the program's.

Under *sudo*(8) it opens the sensors as root, and then runs the program as the
user who called sudo.

# OPTIONS

*-o*, *--output* _file_
	Save the recording here, not in _kerjoule.kj_. The one before is kept as
	_file_.old.

*--sensor* _name_
	Read only this sensor. May be repeated.

*--sysroot* _dir_
	Find sensors in _dir_/sys.

*--board* _file_
	Read the I2C chips that a board file lists; see *kerjoule-board*(5).

*--meter* _port_|_command_
	Read lines of watts, or of volts and amps.

*--remote* _command_
	Read another machine's sensors; see *kerjoule-agent*(1).

The options of *kerjoule-report*(1) that shape the analysis and its format also
apply.

# EXAMPLES

	kerjoule run -- ./app --size 4096

	kerjoule run -o train.kj --skip 20 -- torchrun train.py

# SEE ALSO

*kerjoule*(1), *kerjoule-report*(1), *kerjoule-sensors*(1)
