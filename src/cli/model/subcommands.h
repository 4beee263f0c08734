#pragma once

#include "cli/command.h"

extern const struct kj_command kj_model_fit_command, kj_model_predict_command;

/* For either's --units. */
bool kj_check_units(double units, struct kj_error *error);
