/* What the user wants estimates to come from: a model, a rating, or a voltage and a current. */
#pragma once

#include "analysis/model/power_model.h"

struct kj_model_choice {
    const char *name;
    double rated_w, volts, amperes;
    struct kj_power_model model; /* once it is loaded */
};

#define KJ_NO_MODEL_CHOICE ((struct kj_model_choice){.rated_w = NAN, .volts = NAN, .amperes = NAN})

bool kj_load_chosen_model(struct kj_model_choice *choice, struct kj_error *error);

/* NULL if none was loaded. */
const struct kj_power_model *kj_chosen_model(const struct kj_model_choice *choice);
