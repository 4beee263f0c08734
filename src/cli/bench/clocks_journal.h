/* Says which clock is held and what its settings were. A run that may hold one keeps it locked. */
#pragma once

#include "cli/bench/clocks_files.h"

/* A handle, or -1. */
int kj_journal_open(const char *sysroot, struct kj_error *error);
void kj_journal_close(int journal);
bool kj_journal_exists(const char *sysroot);

bool kj_journal_write(int journal, const struct kj_clock_knob *knob,
                      const int64_t values[KJ_CLOCK_FILES]);
/* False unless it is about this knob. */
bool kj_journal_read(int journal, const struct kj_clock_knob *knob, int64_t values[KJ_CLOCK_FILES]);
bool kj_journal_clear(int journal);
