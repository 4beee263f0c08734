#include "analysis/fit/excerpt.h"

#include "analysis/fit/lock.h"
#include "analysis/fit/numbers.h"
#include "analysis/fit/refine.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_S 8.0 /* long enough for the slowest responses */
enum { USUAL_READINGS = 2000, MOST_READINGS = 8000, FEWEST_READINGS = 300, MOST_LAUNCHES = 400000 };

/* Per reading, how many launches that the sensor sees have started by then. */
static size_t *count_starts(const struct kj_fit_problem *problem)
{
    size_t *starts = KJ_NEW(size_t, problem->reading_count), next = 0, seen = 0;
    for (size_t i = 0; i < problem->reading_count; i++) {
        for (; next < problem->launch_count &&
               problem->launches[next].start_s < problem->readings[i].time_s;
             next++)
            seen += problem->column_of_kind[problem->launches[next].kind] != KJ_NONE;
        starts[i] = seen;
    }
    return starts;
}

/* The first reading of the stretch in which the power moves most while kernels start. */
static size_t liveliest(const struct kj_fit_problem *problem, const size_t *starts, size_t length)
{
    const struct kj_power_reading *readings = problem->readings;
    double *sums = KJ_NEW(double, problem->reading_count), most = -1;
    size_t best = 0;
    for (size_t i = 1; i < problem->reading_count; i++) {
        bool at_work = starts[i] > starts[i > 10 ? i - 10 : 0];
        sums[i] = sums[i - 1] +
                  (at_work ? 1 : 0.01) * kj_square(readings[i].watts - readings[i - 1].watts);
    }
    for (size_t first = 0; first + length <= problem->reading_count; first++) {
        /* Its middle counts twice, so that a lone edge does not end up at the very border. */
        double score = sums[first + length - 1] - sums[first] +
                       sums[first + length - length / 20 - 1] - sums[first + length / 20];
        if (score > most) {
            most = score;
            best = first;
        }
    }
    free(sums);
    return best;
}

struct kj_fit_problem kj_excerpt_of(const struct kj_fit_problem *problem)
{
    struct kj_fit_problem excerpt = *problem;
    const struct kj_power_reading *readings = problem->readings;
    size_t count = problem->reading_count, *starts = count_starts(problem);
    double per_s = (double)count / (readings[count - 1].time_s - readings[0].time_s);
    size_t length = (size_t)kj_clamp(LEAST_S * per_s, USUAL_READINGS, MOST_READINGS), first = 0;
    for (length = length < count ? length : count;; length = length * 3 / 4) {
        first = liveliest(problem, starts, length);
        if (starts[first + length - 1] - starts[first] <= MOST_LAUNCHES || length < FEWEST_READINGS)
            break;
    }
    free(starts);
    if (length < count) {
        excerpt.readings += first;
        excerpt.reading_count = length;
        excerpt.window =
            (struct kj_time_range){readings[first].time_s, readings[first + length - 1].time_s};
    }
    return excerpt;
}

static void carry_watts(const struct kj_model *from, const double *old, const struct kj_model *to,
                        double *watts)
{
    for (size_t slot = 0; slot < to->slot_count; slot++)
        watts[slot] = old[from->slot_of_column[to->column_of_slot[slot]]];
    memcpy(watts + kj_idle_index(to), old + kj_idle_index(from),
           (1 + to->track_count) * sizeof *old);
}

struct kj_explanation kj_extend_explanation(const struct kj_model *excerpt,
                                            const struct kj_explanation *found,
                                            const struct kj_model *whole)
{
    struct kj_explanation explanation = *found;
    bool same_readings = excerpt->count == whole->count;
    explanation.watts = KJ_NEW(double, kj_linear_count(whole));
    carry_watts(excerpt, found->watts, whole, explanation.watts);
    explanation.shape_priors[KJ_ADDITIVITY].sd = whole->overlaps ? KJ_ADDITIVITY_DOUBT : 0;
    explanation.converter =
        same_readings ? kj_converter_copy(&found->converter) : (struct kj_converter){0};
    if (!same_readings && found->converter.hz > 0) {
        /* Powers from the locked excerpt are better than a smooth fit's, where it has them. */
        kj_relock_converter(whole, kj_converter_mean_hz(&found->converter), &explanation);
    }
    kj_refit_watts(whole, &explanation);
    return explanation;
}
