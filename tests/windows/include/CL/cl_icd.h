/* For the fake OpenCL driver, which has a TEXT of its own. */
#include_next <CL/cl_icd.h>
#undef TEXT
