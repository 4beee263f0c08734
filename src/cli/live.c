#include "cli/live.h"

#include "analysis/energy.h"
#include "cli/sensor_options.h"
#include "os/memory.h"
#include "os/os.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A counter's rate is worth showing once it spans this many of its updates. */
enum { FEWEST_UPDATES = 8 };

struct series {
    struct kj_sensor_info info;
    struct kj_integrator integrator;
    int64_t origin_ns;
    double value, newest_s;
    double gain, span_s;             /* since the last value */
    size_t readings, sound_readings; /* the second since the last look */
    bool moved;
    char cause[KJ_SENTENCE_SIZE];
};

struct kj_live {
    struct kj_sensors *sensors;
    pthread_mutex_t lock;
    struct series *series;
    size_t count;
    struct kj_live_view view;
};

static bool is_rate(const struct kj_sensor_info *info)
{
    return kj_measures_energy(info) || info->sampling == KJ_COUNTER;
}

static void take_step(struct series *series, struct kj_reading reading)
{
    struct kj_step step;
    /* Time counters are integrated as energy is, which makes their rate a share. */
    struct kj_sensor_info info = series->info;
    info.quantity = kj_measures_energy(&info) ? info.quantity : KJ_ENERGY;
    struct kj_integrator integrator = series->integrator;
    integrator.sensor = &info;
    bool stepped = kj_integrate(&integrator, reading, &step);
    if (integrator.rejected > series->integrator.rejected)
        KJ_SET_TEXT(series->cause, "its readings cannot be true; check its driver");
    else if (!isnan(reading.value))
        series->sound_readings++;
    integrator.sensor = NULL;
    series->integrator = integrator;
    if (stepped && !step.unknown) {
        series->gain += kj_step_energy(&step);
        series->span_s += step.to_s - step.from_s;
        series->moved |= step.to_w != 0;
    }
}

static void take_reading(struct series *series, const struct kj_reading_record *record)
{
    if (!series->readings++)
        series->origin_ns = record->time_ns;
    struct kj_reading reading = {((double)record->time_ns - (double)series->origin_ns) / 1e9,
                                 record->failed ? NAN : (double)record->raw * series->info.scale};
    series->newest_s = reading.time_s;
    if (record->failed)
        KJ_SET_TEXT(series->cause, "its reads fail; see whether `dmesg` says why");
    if (is_rate(&series->info))
        take_step(series, reading);
    else
        series->value = reading.value;
}

static void take_gap(struct kj_live *live, const struct kj_gap_record *gap)
{
    for (size_t i = 0; i < live->count; i++) {
        struct series *series = &live->series[i];
        if (gap->sensor && gap->sensor != series->info.id)
            continue;
        KJ_SET_TEXT(series->cause, gap->cause);
        series->integrator.last = (struct kj_reading){NAN, NAN};
    }
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct kj_live *live = context;
    pthread_mutex_lock(&live->lock);
    if (type == KJ_RECORD_SENSOR) {
        const struct kj_sensor_info *info = record;
        if (info->id > live->count)
            *KJ_APPEND(live->series, live->count) =
                (struct series){.integrator = kj_integrator_for(NULL, 1), .value = NAN};
        live->series[info->id - 1].info = *info;
    } else if (type == KJ_RECORD_READING) {
        const struct kj_reading_record *reading = record;
        take_reading(&live->series[reading->sensor - 1], reading);
    } else if (type == KJ_RECORD_GAP) {
        take_gap(live, record);
    }
    pthread_mutex_unlock(&live->lock);
}

struct kj_live *kj_live_start(const struct kj_sensor_options *options, struct kj_error *error)
{
    struct kj_live *live = KJ_NEW(struct kj_live, 1);
    pthread_mutex_init(&live->lock, NULL);
    live->sensors = kj_open_chosen_sensors(options, error);
    if (live->sensors && kj_sampler_start(live->sensors, (struct kj_sink){put, live}, error))
        return live;
    kj_live_stop(live);
    return NULL;
}

void kj_live_stop(struct kj_live *live)
{
    kj_sensors_close(live->sensors);
    pthread_mutex_destroy(&live->lock);
    free(live->view.values);
    free(live->view.uses);
    free(live->series);
    free(live);
}

int64_t kj_live_warm_up_ns(struct kj_live *live)
{
    double wait_s = fmax(0.3, (double)kj_sensors_settle_ns(live->sensors) / 1e9);
    pthread_mutex_lock(&live->lock);
    for (size_t i = 0; i < live->count; i++) {
        const struct kj_sensor_info *info = &live->series[i].info;
        if (info->quantity == KJ_ENERGY && !*info->repeats)
            wait_s = fmax(wait_s, (FEWEST_UPDATES + 1) * info->period_s);
    }
    pthread_mutex_unlock(&live->lock);
    return (int64_t)(fmin(wait_s, 1.5) * 1e9);
}

static void renew_rate(struct series *series)
{
    bool counter = series->info.sampling == KJ_COUNTER;
    if (series->span_s > (counter ? FEWEST_UPDATES * series->info.period_s : 0)) {
        /* An energy counter that has never moved may be stuck, or a copy. */
        bool known = series->moved || series->info.quantity != KJ_ENERGY;
        series->value = known ? series->gain / series->span_s : NAN;
        series->gain = series->span_s = 0;
    } else if (!counter && series->sound_readings) {
        series->value = series->integrator.last.value;
    }
}

static struct kj_live_value look_at(struct series *series)
{
    struct kj_live_value shown = {.info = series->info};
    bool lost = !series->sound_readings && *series->cause;
    if (is_rate(&series->info)) {
        renew_rate(series);
        series->value = lost ? NAN : series->value;
    }
    if (series->sound_readings)
        series->cause[0] = '\0';
    series->sound_readings = 0;
    shown.value = series->value;
    shown.interval_s =
        series->readings > 1 ? series->newest_s / (double)(series->readings - 1) : NAN;
    if (isnan(shown.value) && *series->info.problem)
        KJ_SET_TEXT(shown.problem, series->info.problem);
    else if (isnan(shown.value) && (lost || !series->readings))
        KJ_SET_TEXT(shown.problem, lost ? series->cause : "it has given no reading yet");
    return shown;
}

const struct kj_live_view *kj_live_look(struct kj_live *live)
{
    struct kj_live_view *view = &live->view;
    kj_sampler_read_now(live->sensors);
    free(view->values);
    free(view->uses);
    pthread_mutex_lock(&live->lock);
    *view = (struct kj_live_view){KJ_NEW(struct kj_live_value, live->count + 1),
                                  KJ_NEW(struct kj_sensor_use, live->count + 1), live->count, NAN};
    for (size_t i = 0; i < view->count; i++) {
        view->values[i] = look_at(&live->series[i]);
        view->uses[i] = (struct kj_sensor_use){.info = &view->values[i].info,
                                               .readable = !*view->values[i].problem};
    }
    pthread_mutex_unlock(&live->lock);
    kj_choose_counted(view->uses, view->count);
    for (size_t i = 0, counted = 0; i < view->count; i++)
        if (view->uses[i].verdict == KJ_COUNTED)
            view->total_w = view->values[i].value + (counted++ ? view->total_w : 0);
    return view;
}

static const struct {
    const char *field, *unit;
    double divisor; /* 0 to choose a prefix */
} units[KJ_QUANTITIES] = {
    [KJ_ENERGY] = {"power_w", "W", 0},
    [KJ_POWER] = {"power_w", "W", 0},
    [KJ_VOLTAGE] = {"voltage_v", "V", 0},
    [KJ_CURRENT] = {"current_a", "A", 0},
    [KJ_TEMPERATURE] = {"temperature_c", "°C", 1},
    [KJ_CLOCK] = {"clock_hz", "MHz", 1e6},
    [KJ_CLOCK_REQUESTED] = {"requested_clock_hz", "MHz", 1e6},
    [KJ_CLOCK_LIMIT] = {"clock_limit_hz", "MHz", 1e6},
    [KJ_CLOCK_MAXIMUM] = {"maximum_clock_hz", "MHz", 1e6},
    [KJ_THROTTLE] = {"throttle", "", 0},
    [KJ_POWER_LIMIT] = {"power_limit_w", "W", 0},
    [KJ_POWER_DEFAULT] = {"default_power_limit_w", "W", 0},
    [KJ_LOAD] = {"busy", "%", 0.01},
    [KJ_BUSY_TIME] = {"busy", "%", 0.01},
    [KJ_IDLE_TIME] = {"asleep", "%", 0.01},
    [KJ_PROCESSES] = {"processes", "", 1},
};

const char *kj_live_field(const struct kj_live_value *value)
{
    return units[value->info.quantity].field;
}

static struct kj_figure figure_of_throttle(double bits)
{
    static const char *const reasons[] = {"power", "heat", "current", "setting", "other"};
    struct kj_figure figure = {"none"};
    int length = 0;
    for (size_t i = 0; i < KJ_COUNT(reasons); i++)
        if (llround(bits) >> i & 1)
            length += snprintf(figure.text + length, sizeof figure.text - (size_t)length, "%s%s",
                               length ? "+" : "", reasons[i]);
    return figure;
}

struct kj_figure kj_live_figure(const struct kj_live_value *value)
{
    const char *unit = units[value->info.quantity].unit;
    double divisor = units[value->info.quantity].divisor;
    if (value->info.quantity == KJ_THROTTLE && !isnan(value->value))
        return figure_of_throttle(value->value);
    if (!divisor || isnan(value->value))
        return kj_figure(value->value, unit);
    struct kj_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.0f%s%s", value->value / divisor, *unit ? " " : "",
             unit);
    return figure;
}
