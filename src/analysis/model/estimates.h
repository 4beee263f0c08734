/* The energy of kernels on devices that no sensor measures, from a power model. It is in no total.
 */
#pragma once

#include "analysis/model/power_model.h"
#include "analysis/result.h"

struct kj_estimates {
    struct kj_power_model model;
    bool *of_device;           /* whether it is estimated */
    struct kj_energy *of_size; /* unknown for a size row that is not estimated */
    double *idle_j;            /* per size row, the part of that which is idle power */
};

/* After the sensors are matched. `model` may be NULL, and `estimates` stays NULL if no device needs
 * it. A device that only the whole system's sensor covers is taken off that sensor. */
void kj_choose_estimated(struct kj_result *result, const struct kj_power_model *model);
/* After the launches are counted. */
void kj_estimate_kernels(struct kj_result *result);
void kj_estimates_free(struct kj_estimates *estimates);

static inline bool kj_is_estimated(const struct kj_result *result, size_t device)
{
    return result->estimates && result->estimates->of_device[device];
}

/* Adds the estimated portions to the energy of the others, which may be unknown. */
struct kj_energy kj_add_estimates(const struct kj_result *result, struct kj_energy energy,
                                  const struct kj_portion *portions, size_t count);

/* Whether the measured total holds energy that estimated kernels spent. */
bool kj_total_holds_estimated(const struct kj_result *result);
