/* Whether a log that is in place measures joules that an earlier input has measured already. */
#pragma once

#include "analysis/logs/alignment.h"

/* For two series that rise and fall together. A meter that does not say what it covers, but reads
 * about the same as a sensor that does, measures the same joules. */
void kj_mark_second_opinion(struct kj_recording *recording, struct kj_series *series,
                            const struct kj_series *reference);

/* Marks the log's sensors that are copies, and notes those that may be but are added. */
void kj_mark_repeats_of_log(struct kj_recording *recording, const struct kj_log_source *log);
