/* Looks for the sensor's smooth response, starting from its profile and from a range of others. */
#pragma once

#include "analysis/fit/rivals.h"

/* Also decides whether the model goes by the readings' stamps or by the sensor's own clock. */
void kj_search_response(struct kj_model *model, struct kj_rivals *rivals);
