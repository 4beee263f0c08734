#include "cli/inputs.h"

#include "record/load.h"

#define AT(field) offsetof(struct kj_inputs, field)

const struct kj_option kj_input_option_list[] = {
    {"power", 0, KJ_OPTION_TEXTS, AT(power), "LOG", "a saved power log; may be repeated"},
    {"kernels", 0, KJ_OPTION_TEXTS, AT(kernels), "CSV", "launches, as name,start_s,end_s"},
    {0},
};

bool kj_load_inputs(const struct kj_inputs *inputs, struct kj_recording *recording,
                    struct kj_error *error)
{
    if (inputs->recording && !kj_recording_load(recording, inputs->recording, error))
        return false;
    for (size_t i = 0; i < inputs->kernels.count; i++)
        if (!kj_import_kernels(inputs->kernels.items[i], &inputs->import, recording, error))
            return false;
    for (size_t i = 0; i < inputs->power.count; i++)
        if (!kj_import_power(inputs->power.items[i], &inputs->import, recording, error))
            return false;
    return !inputs->power.count || kj_import_require_power(recording, error);
}
