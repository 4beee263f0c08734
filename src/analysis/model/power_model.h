/* A device's power from its clock, voltage, temperature and load. docs/models.md has the formula.
 */
#pragma once

#include "analysis/model/least_squares.h"
#include "record/recording.h"

#include <math.h>

enum kj_model_input { KJ_MHZ, KJ_VOLTS, KJ_CELSIUS, KJ_BUSY, KJ_MODEL_INPUTS };

/* NAN for whatever is not known. */
struct kj_operating_point {
    double inputs[KJ_MODEL_INPUTS];
    double units; /* the compute units that do the work */
};

#define KJ_UNKNOWN_POINT ((struct kj_operating_point){{NAN, NAN, NAN, NAN}, NAN})

/* What each input is called, and the values that any chip stays within. */
extern const struct kj_input_description {
    const char *key, *name, *unit;
    double least, most;
} kj_model_inputs[KJ_MODEL_INPUTS];

enum kj_model_term {
    KJ_CONSTANT_TERM,
    KJ_LEAKAGE_TERM,
    KJ_CLOCK_TERM,
    KJ_SWITCHING_TERM,
    KJ_MEMORY_TERM,
    KJ_ACTIVE_TERM,
    KJ_IDLE_TERMS = (1 << KJ_SWITCHING_TERM) - 1, /* as bits */
};

enum { KJ_MOST_LEVELS = 64, KJ_MOST_UNITS = 1000000 };

struct kj_power_model {
    char name[KJ_NAME_SIZE];
    char note[KJ_SENTENCE_SIZE]; /* goes with every estimate */
    double factors[KJ_MOST_TERMS];
    double units;                      /* those that the busy terms are for; NAN if not known */
    double workloads;                  /* that it was fitted on; NAN if it was not fitted */
    double low, high;                  /* the 95 % interval, as multiples of the estimate */
    double error;                      /* the mean relative error on left-out data; may be NAN */
    double ranges[KJ_MODEL_INPUTS][2]; /* NAN for an input that it has never seen */
    /* What is usual at each clock, in rising order. A model without any is a constant. */
    struct kj_operating_point levels[KJ_MOST_LEVELS];
    size_t level_count;
};

struct kj_power_estimate {
    struct kj_operating_point point; /* with the usual values where none were given */
    double watts, low_w, high_w;
    double idle_w;    /* NAN if the model does not say */
    unsigned outside; /* bits of the inputs that are outside the fitted range */
};

struct kj_power_model kj_empty_model(void);
struct kj_power_model kj_rated_model(double rated_w);
struct kj_power_model kj_supply_model(double volts, double amperes);

/* Without a clock it takes the highest, and the interval reaches down to the lowest. */
struct kj_power_estimate kj_estimate_power(const struct kj_power_model *model,
                                           struct kj_operating_point point);

/* The warning for a value outside the fitted range; release with free. */
char *kj_outside_warning(const struct kj_power_model *model, enum kj_model_input input,
                         double value);

/* The first input that no chip could have, or KJ_MODEL_INPUTS. */
enum kj_model_input kj_impossible_input(const struct kj_operating_point *point);

/* Fills in what the point lacks, and gives what each factor multiplies there. */
void kj_model_terms(const struct kj_power_model *model, struct kj_operating_point *point,
                    double terms[KJ_MOST_TERMS]);
