#include "cli/inject.h"

void kj_inject_cuda(void)
{
}
