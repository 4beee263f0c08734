/* When, and on which thread, each launch was asked for. Only regions need this, so it costs
 * nothing until a process shows that it has some. */
#pragma once

#include "hooks/cuda/cupti.h"
#include "record/records.h"

/* Noting starts once both have been called. */
void kj_issues_allow(void);
void kj_issues_want(void);

void kj_issues_note(uint32_t id, const struct kj_cupti_call *call);

/* Sets issued_ns and thread, if they were noted. */
void kj_issues_recall(uint32_t correlation, struct kj_launch_record *launch);
