/* Warnings about the sensors: what they missed, and where they are not to be trusted. */
#include "analysis/model/estimates.h"
#include "analysis/replays/bursts.h"
#include "analysis/statistics.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const struct kj_result *result, size_t sensor)
{
    return result->uses[sensor].info->name;
}

static const char *full_stop(const char *text)
{
    return *text && text[strlen(text) - 1] == '.' ? "" : ".";
}

/* A charging battery, or the platform counter of a virtual machine, would not count anyway. */
static bool is_missed(const struct kj_result *result, size_t index)
{
    const struct kj_sensor_info *info = result->uses[index].info;
    bool spare = info->scope == KJ_SCOPE_SYSTEM && !*info->problem && !isnan(result->energy_j);
    for (size_t i = 0; i < index; i++)
        spare |= result->sensors[i].problem && strcmp(info->repeats, name_of(result, i)) == 0;
    return result->sensors[index].problem && !spare;
}

static void check_unreadable(struct kj_result *result)
{
    enum { MOST_NAMED = 3 };
    size_t unreadable = 0;
    for (size_t i = 0; i < result->sensor_count; i++) {
        const char *problem = result->sensors[i].problem;
        if (is_missed(result, i) && unreadable++ < MOST_NAMED)
            kj_warn(result, "%s has no figure: %s%s", name_of(result, i), problem,
                    full_stop(problem));
    }
    if (unreadable > MOST_NAMED)
        kj_warn(result, "Other sensors have no figure either; --format json gives each cause.");
}

static void check_reach(struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    double from_s = fmax(result->window.from_s, result->selection.from_s), beyond_s = 0, all_s = 0;
    for (size_t i = 0; isnan(recording->start_s) && i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        double own_s = kj_selected_time_s(result, launch);
        double inside_s = fmin(launch->end_s, result->window.to_s) - fmax(launch->start_s, from_s);
        all_s += own_s;
        beyond_s += own_s - fmax(0, inside_s);
    }
    if (beyond_s > 0.005 * all_s && !isnan(result->energy_j))
        kj_warn(result,
                "Kernels ran for %.3g s before or after the readings, and that part of their "
                "energy is left out. Log power for the whole run.",
                beyond_s);
}

static void check_coverage(struct kj_result *result)
{
    bool any_readable = false;
    for (size_t i = 0; i < result->sensor_count; i++)
        any_readable |= result->uses[i].readable;
    const char *advice = "See what `kerjoule sensors` finds, attach a meter with --meter, add a "
                         "saved log with --power, or estimate with --model.";
    /* A log's own problem says more than advice about this machine. */
    if (!any_readable && isnan(result->recording->start_s) && result->sensor_count)
        return;
    if (!any_readable && !result->estimates) {
        kj_warn(result, "There is no sensor that can be read, so energy is unknown. %s", advice);
        return;
    }
    for (size_t i = 0; i < result->device_count; i++) {
        const struct kj_device_row *device = &result->devices[i];
        if (device->used && !device->sensor_count && !device->ambiguous &&
            !kj_is_estimated(result, i))
            kj_warn(result, "No sensor measures %s, so its kernels' energy is unknown. %s",
                    device->name, advice);
    }
}

static const char *cause_at(const struct kj_result *result, size_t index, struct kj_time_range when)
{
    const struct kj_sensor_row *sensor = &result->sensors[index];
    for (size_t i = 0; i < result->recording->gap_count; i++) {
        const struct kj_gap *gap = &result->recording->gaps[i];
        if (gap->series == index && gap->to_s > when.from_s && gap->from_s < when.to_s)
            return gap->cause;
    }
    for (size_t i = 0; i < sensor->ledger.step_count; i++) {
        const struct kj_step *step = &sensor->ledger.steps[i];
        if (step->unknown && step->to_s > when.from_s + sensor->late_s &&
            step->from_s < when.to_s + sensor->late_s)
            return step->unknown;
    }
    return "it has no readings there";
}

static void check_gaps(struct kj_result *result, size_t index)
{
    enum { MOST_NAMED = 3 };
    const struct kj_sensor_row *sensor = &result->sensors[index];
    size_t count = 0;
    for (size_t i = 0; i < sensor->unknown.count; i++) {
        struct kj_time_range when = sensor->unknown.items[i];
        if (count < MOST_NAMED && strcmp(cause_at(result, index, when), KJ_REPLAY_GAP) == 0)
            continue;
        if (++count > MOST_NAMED)
            continue;
        kj_warn(result,
                "The energy of %s from %.3f s to %.3f s is unknown, because %s. That gap is left "
                "out; measure again if it matters.",
                name_of(result, index), when.from_s - result->window.from_s,
                when.to_s - result->window.from_s, cause_at(result, index, when));
    }
    if (count > MOST_NAMED)
        kj_warn(result, "%s has %zu more gaps, also left out; --format json lists them.",
                name_of(result, index), count - MOST_NAMED);
}

static void check_readings(struct kj_result *result, size_t index)
{
    enum { ENOUGH_TO_VARY = 20 };
    const struct kj_sensor_row *sensor = &result->sensors[index];
    const struct kj_ledger *ledger = &sensor->ledger;
    if (ledger->missing)
        kj_warn(result,
                "%s has %zu missing value%s, bridged from the readings on either side where those "
                "are near. If there are many, check the sensor.",
                name_of(result, index), ledger->missing, ledger->missing == 1 ? "" : "s");
    if (ledger->rejected)
        kj_warn(result,
                "%s gave %zu value%s that cannot be true, left out as missing. Check its driver.",
                name_of(result, index), ledger->rejected, ledger->rejected == 1 ? "" : "s");
    if (!ledger->moved && sensor->fitted && ledger->step_count >= ENOUGH_TO_VARY)
        kj_warn(result,
                "%s never changed while kernels ran, so it may be frozen. Check it under load with "
                "`kerjoule watch`.",
                name_of(result, index));
}

static void check_agreement(struct kj_result *result, size_t index)
{
    const struct kj_sensor_row *copy = &result->sensors[index];
    const struct kj_sensor_row *used = &result->sensors[result->uses[index].other];
    /* Of two columns of a log that each cover the whole system, that is only a guess. */
    bool guessed = !copy->series->info.id && !*copy->series->info.repeats;
    if (copy->unknown.count || used->unknown.count ||
        (!guessed && strcmp(copy->series->info.repeats, used->series->info.name) != 0))
        return;
    /* Each may be an update behind at either end. */
    double blur_s = fmax(copy->series->info.period_s, copy->series->info.window_s) +
                    fmax(used->series->info.period_s, used->series->info.window_s);
    double tolerance = 0.05 + 2 * blur_s / used->duration_s;
    if (fabs(copy->energy_j - used->energy_j) > tolerance * fmax(copy->energy_j, used->energy_j))
        kj_warn(result,
                "Two sources disagree: %s gives %.4g J and %s gives %.4g J. The first is used; "
                "choose the other with --sensor, or check them against a meter.",
                used->series->info.name, used->energy_j, copy->series->info.name, copy->energy_j);
}

static void check_fit(struct kj_result *result, size_t index)
{
    const struct kj_fit *fit = &result->sensors[index].fit;
    const struct kj_unexplained *worst = NULL;
    double worst_j = 0;
    for (size_t i = 0; i < fit->unexplained_count; i++) {
        const struct kj_unexplained *stretch = &fit->unexplained[i];
        double from_s = fmax(stretch->when.from_s, result->window.from_s);
        double excess_j =
            fabs(stretch->excess_w) * (fmin(stretch->when.to_s, result->window.to_s) - from_s);
        if (excess_j > worst_j) {
            worst = stretch;
            worst_j = excess_j;
        }
    }
    if (worst)
        kj_warn(result,
                "From %.2f s to %.2f s%s, %s read %.3g W %s than the kernels explain. Another "
                "process or untraced work may have used the device; measure on an idle one.",
                fmax(0, worst->when.from_s - result->window.from_s),
                worst->when.to_s - result->window.from_s,
                fit->unexplained_count > 1 ? " and at other times" : "", name_of(result, index),
                fabs(worst->excess_w), worst->excess_w > 0 ? "more" : "less");
}

/* When the program's own processes came and went, each in order. */
struct presence {
    double *came_s, *went_s;
    size_t count;
};

/* A process holds its device a little before its hello, and for a moment after its goodbye. */
static struct presence presence_on(const struct kj_recording *recording, uint32_t node)
{
    const double early_s = 1, linger_s = 3;
    struct presence own = {KJ_NEW(double, recording->process_count),
                           KJ_NEW(double, recording->process_count), 0};
    for (size_t i = 0; i < recording->process_count; i++) {
        const struct kj_process *process = &recording->processes[i];
        if ((recording->rank_count && recording->ranks[process->rank].node != node) ||
            strcmp(process->source, "library") == 0)
            continue;
        own.came_s[own.count] = fmax(recording->start_s, process->start_s - early_s);
        own.went_s[own.count++] = isnan(process->end_s) ? INFINITY : process->end_s + linger_s;
    }
    kj_sort_values(own.came_s, own.count);
    kj_sort_values(own.went_s, own.count);
    return own;
}

static void check_neighbours(struct kj_result *result, const struct kj_series *series,
                             const struct kj_device_row *device)
{
    struct presence own = presence_on(result->recording, series->info.node);
    for (size_t i = 0, came = 0, went = 0; i < series->reading_count; i++) {
        struct kj_reading reading = series->readings[i];
        while (came < own.count && own.came_s[came] <= reading.time_s)
            came++;
        while (went < came && own.went_s[went] < reading.time_s)
            went++;
        if (reading.value > (double)(came - went) && reading.time_s <= result->window.to_s) {
            kj_warn(result,
                    "Another process was on %s at %.1f s, and whatever it drew is in these "
                    "figures. Measure on a device that nothing else uses.",
                    device->name, fmax(0, reading.time_s - result->window.from_s));
            break;
        }
    }
    free(own.came_s);
    free(own.went_s);
}

void kj_check_sensors(struct kj_result *result)
{
    check_coverage(result);
    check_unreadable(result);
    check_reach(result);
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[i];
        if (result->uses[i].verdict == KJ_COUNTED || sensor->fitted) {
            check_gaps(result, i);
            check_readings(result, i);
        }
        if (result->uses[i].verdict == KJ_REPEATS)
            check_agreement(result, i);
        if (sensor->fitted)
            check_fit(result, i);
        for (uint32_t j = 0; j < result->device_count; j++)
            if (sensor->series->info.quantity == KJ_PROCESSES && result->devices[j].used &&
                kj_describes_device(result, &sensor->series->info, j))
                check_neighbours(result, sensor->series, &result->devices[j]);
    }
}
