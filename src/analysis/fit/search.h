/* Looks for the sensor's response, starting from its profile and from a range of others. */
#pragma once

#include "analysis/fit/model.h"

struct kj_explanation kj_search_response(const struct kj_model *model);
