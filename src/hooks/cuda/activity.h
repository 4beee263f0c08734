/* Turns CUPTI's activity records into launches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns CUPTI's status. */
int kj_activity_start(void);

/* Collects what has finished. False if another profiler has taken CUPTI over. */
bool kj_activity_collect(void);
/* The same for everything, at the end. */
bool kj_activity_collect_all(void);
