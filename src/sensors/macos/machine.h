/* What the back ends ask of the kernel. The rest of this folder compiles on any system. */
#pragma once

#include "record/records.h"

/* A sysctl's text, or "". */
void kj_mac_text(const char *name, char text[KJ_NAME_SIZE]);
/* Of the kernel's own timer, even under Rosetta; 0 if unknown. */
int64_t kj_mac_timer_hz(void);
uint32_t kj_mac_task(void);

/* The time that the cores have been busy, as a mean over them. */
bool kj_mac_busy_ns(int64_t *busy_ns);
