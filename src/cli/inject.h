/* Each sets this process's environment so that the programs it starts load a hook. */
#pragma once

void kj_inject_opencl(char *const program[]);
void kj_inject_cuda(void);
