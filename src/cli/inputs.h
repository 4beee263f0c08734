/* The files that a report is made from: a recording, saved logs, or both. */
#pragma once

#include "cli/command.h"
#include "import/import.h"

struct kj_inputs {
    struct kj_texts recordings, power, kernels, offsets;
    struct kj_import_options import;
};

/* Fills a struct kj_inputs. */
extern const struct kj_option kj_input_option_list[];

bool kj_load_inputs(const struct kj_inputs *inputs, struct kj_recording *recording,
                    struct kj_error *error);
