kerjoule(1)

# NAME

kerjoule - joules per OpenCL or CUDA kernel, and how sure that figure is

# SYNOPSIS

*kerjoule* _command_ [_option_...]

# COMMANDS

*run*
	Record a program and its children, then print the energy of each kernel.

*report*
	Analyse a recording, saved logs, or both.

*sensors*
	List what this machine can measure, and the fix for what it cannot.

*bench*
	Measure chosen kernels directly, by replaying them in place.

*compare*
	Set recordings side by side.

*watch*
	Show live power, clocks and throttle reasons.

*calibrate*
	Learn this machine's sensor response, and save it.

*model*
	Fit a power model, or predict from one.

*agent*
	Serve this machine's sensors on standard input and output.

Each has *--help*, and a page such as *kerjoule-run*(1).

# EXIT STATUS

kerjoule's own errors exit with 2. *run* and *bench* otherwise end as the
program did.
