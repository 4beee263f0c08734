/* Fitting a power model, and the observations that it is fitted on. */
#pragma once

#include "analysis/model/power_model.h"
#include "analysis/result.h"

enum { KJ_MOST_OBSERVATIONS = 200000 };

struct kj_observations {
    struct kj_observation {
        struct kj_operating_point point; /* has a clock */
        double watts;                    /* above 0 */
        uint32_t workload;               /* KJ_NONE while nothing ran */
    } * items;
    size_t count;
    struct kj_workload *workloads;
};

/* `workload` is NULL while nothing ran. */
void kj_observe(struct kj_observations *observations, const char *workload,
                struct kj_operating_point point, double watts);
void kj_observations_free(struct kj_observations *observations);

/* Adds what a recording shows of the one chip that has both a clock and a sensor of its own. Fails
 * with the cause as a clause. */
bool kj_observe_result(struct kj_observations *observations, const struct kj_result *result,
                       struct kj_error *error);

/* Sorts the observations. `units` is for those that state none, and may be NAN. */
bool kj_fit_model(struct kj_observations *observations, double units, struct kj_power_model *model,
                  struct kj_error *error);
