/* Chrome's trace format, which Perfetto opens. Events are written as they are met. */
#include "analysis/diagnosis/signal.h"
#include "analysis/names.h"
#include "os/memory.h"
#include "report/json_values.h"
#include "report/report.h"
#include "report/tracks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Each becomes a "process", a heading in the viewer. Devices follow. */
enum { SENSORS = 1, REGIONS, FIRST_DEVICE };

struct trace {
    FILE *out;
    const struct kj_result *result;
    double origin_s;
    struct kj_tracks tracks;
};

/* As a JSON string; release with free. */
static char *quoted(const char *text)
{
    json_t *value = kj_json_text(text);
    char *string = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return string;
}

static int64_t nanoseconds(const struct trace *trace, double time_s)
{
    return llround(1e9 * fmin(9e9, fmax(0, time_s - trace->origin_s)));
}

#define MICROSECONDS "%" PRId64 ".%03d"
#define SPLIT(ns) (ns) / 1000, (int)((ns) % 1000)

static void put_name(const struct trace *trace, uint32_t heading, uint32_t track, const char *name)
{
    char *text = quoted(name);
    fprintf(trace->out,
            ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":%s}}",
            track ? "thread" : "process", heading, track, text);
    free(text);
}

/* Leaves the event open for its arguments. */
static void start_slice(struct trace *trace, struct kj_track_source key, const char *what,
                        struct kj_time_range when, const char *quoted_name)
{
    int64_t start_ns = nanoseconds(trace, when.from_s);
    int64_t end_ns = nanoseconds(trace, fmax(when.from_s, when.to_s));
    struct kj_placement track =
        kj_place_slice(&trace->tracks, key, start_ns, end_ns, key.heading == REGIONS);
    if (track.is_new) {
        const char *more = track.is_first ? "" : ", overlapping";
        char *name = key.pid ? kj_format("%s %u of process %u%s", what, key.number, key.pid, more)
                             : kj_format("%s%s", what, more);
        put_name(trace, key.heading, track.id, name);
        free(name);
    }
    fprintf(trace->out,
            ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":" MICROSECONDS ",\"dur\":" MICROSECONDS
            ",\"name\":%s",
            key.heading, track.id, SPLIT(start_ns), SPLIT(end_ns - start_ns), quoted_name);
}

static struct kj_lane lane_of(const struct kj_recording *recording, uint32_t lane)
{
    return lane == KJ_NONE ? (struct kj_lane){0} : recording->lanes[lane];
}

/* No sensor's track shows its power. */
static void put_estimate(const struct trace *trace, const struct kj_launch *launch)
{
    const struct kj_result *result = trace->result;
    const struct kj_tally *tally = &result->sizes[result->size_of_kind[launch->kind]].tally;
    int64_t size = result->recording->kinds[launch->kind].size;
    fputs(",\"args\":{\"basis\":\"estimated\"", trace->out);
    if (size)
        fprintf(trace->out, ",\"size\":%" PRId64, size);
    if (isfinite(tally->energy.joules / tally->known_s))
        fprintf(trace->out, ",\"estimated_mean_w\":%.4g", tally->energy.joules / tally->known_s);
    fputc('}', trace->out);
}

static void put_launches(struct trace *trace, char *const *names)
{
    const struct kj_result *result = trace->result;
    const struct kj_recording *recording = result->recording;
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        const struct kj_kind *kind = &recording->kinds[launch->kind];
        uint32_t kernel = result->sizes[result->size_of_kind[launch->kind]].kernel;
        struct kj_lane lane = lane_of(recording, launch->lane);
        struct kj_track_source key = {FIRST_DEVICE + result->kernels[kernel].device, lane.pid,
                                      lane.queue};
        start_slice(trace, key, lane.pid ? "queue" : "kernels",
                    (struct kj_time_range){launch->start_s, launch->end_s}, names[kernel]);
        if (result->kernels[kernel].basis == KJ_ESTIMATED)
            put_estimate(trace, launch);
        else if (kind->size)
            fprintf(trace->out, ",\"args\":{\"%s\":%" PRId64 "}",
                    kind->activity == KJ_TRANSFER ? "bytes" : "size", kind->size);
        fputc('}', trace->out);
    }
}

static void put_replays(struct trace *trace)
{
    const struct kj_result *result = trace->result;
    for (size_t i = 0; i < result->recording->burst_count; i++) {
        const struct kj_burst *burst = &result->recording->bursts[i];
        const struct kj_kind *kind = &result->recording->kinds[burst->kind];
        if (burst->end_s < result->selection.from_s || burst->start_s > result->selection.to_s)
            continue;
        char *demangled = kj_demangle(kind->symbol), *name = quoted(demangled);
        struct kj_track_source source = {FIRST_DEVICE + result->device_of[kind->device], 0,
                                         KJ_NONE};
        start_slice(trace, source, "replays", (struct kj_time_range){burst->start_s, burst->end_s},
                    name);
        fprintf(trace->out, ",\"args\":{\"repeats\":%" PRId64 "}}", burst->launches);
        free(name);
        free(demangled);
    }
}

static void put_kernels(struct trace *trace)
{
    const struct kj_result *result = trace->result;
    for (uint32_t i = 0; i < result->device_count; i++)
        if (result->devices[i].used)
            put_name(trace, FIRST_DEVICE + i, 0,
                     *result->devices[i].name ? result->devices[i].name : "Device");
    char **names = KJ_NEW(char *, result->kernel_count);
    for (size_t i = 0; i < result->kernel_count; i++)
        names[i] = quoted(result->kernels[i].short_name);
    put_launches(trace, names);
    put_replays(trace);
    for (size_t i = 0; i < result->kernel_count; i++)
        free(names[i]);
    free(names);
}

static int outer_first(const void *first, const void *second)
{
    const struct kj_region *a = *(const struct kj_region *const *)first;
    const struct kj_region *b = *(const struct kj_region *const *)second;
    if (a->begin_s != b->begin_s)
        return a->begin_s < b->begin_s ? -1 : 1;
    return (a->end_s < b->end_s) - (a->end_s > b->end_s);
}

static void put_regions(struct trace *trace)
{
    const struct kj_recording *recording = trace->result->recording;
    struct kj_time_range selection = trace->result->selection;
    if (!recording->region_count)
        return;
    put_name(trace, REGIONS, 0, "Regions");
    char **names = KJ_NEW(char *, recording->region_name_count);
    for (size_t i = 0; i < recording->region_name_count; i++)
        names[i] = quoted(recording->region_names[i]);
    const struct kj_region **order = KJ_NEW(const struct kj_region *, recording->region_count);
    for (size_t i = 0; i < recording->region_count; i++)
        order[i] = &recording->regions[i];
    qsort(order, recording->region_count, sizeof *order, outer_first);
    for (size_t i = 0; i < recording->region_count; i++) {
        const struct kj_region *region = order[i];
        if (region->end_s < selection.from_s || region->begin_s >= selection.to_s)
            continue;
        struct kj_lane lane = lane_of(recording, region->lane);
        start_slice(trace, (struct kj_track_source){REGIONS, lane.pid, lane.thread}, "thread",
                    (struct kj_time_range){region->begin_s, region->end_s}, names[region->name]);
        fputc('}', trace->out);
    }
    for (size_t i = 0; i < recording->region_name_count; i++)
        free(names[i]);
    free(names);
    free(order);
}

/* The value holds over a stretch; it is left out if that lies outside the window. */
static void put_count(const struct trace *trace, const char *quoted_name, const char *unit,
                      struct kj_time_range when, double value)
{
    if (!isfinite(value) || when.to_s < trace->origin_s || when.from_s > trace->result->window.to_s)
        return;
    int64_t time_ns = nanoseconds(trace, when.from_s);
    fprintf(trace->out,
            ",\n{\"ph\":\"C\",\"pid\":%d,\"ts\":" MICROSECONDS
            ",\"name\":%s,\"args\":{\"%s\":%.7g}}",
            SENSORS, SPLIT(time_ns), quoted_name, unit, value);
}

static void put_power(const struct trace *trace, const struct kj_sensor_row *sensor,
                      const char *quoted_name)
{
    size_t count;
    struct kj_power_reading *readings =
        kj_power_readings(&sensor->ledger, &sensor->series->info, &count);
    for (size_t i = 0; i < count; i++)
        put_count(
            trace, quoted_name, "W",
            (struct kj_time_range){readings[i].time_s - readings[i].span_s, readings[i].time_s},
            readings[i].watts);
    free(readings);
    char *name = kj_format("%s fitted", sensor->series->info.name), *fitted = quoted(name);
    for (size_t i = 0; sensor->fitted && i < sensor->reading_count; i++) {
        const struct kj_power_reading *reading = &sensor->readings[i];
        put_count(trace, fitted, "W",
                  (struct kj_time_range){reading->time_s - reading->span_s, reading->time_s},
                  sensor->fit.predicted_w[i]);
    }
    free(fitted);
    free(name);
}

static void put_state(const struct trace *trace, const struct kj_series *series,
                      const char *quoted_name)
{
    static const struct {
        const char *name;
        double factor;
    } units[KJ_QUANTITIES] = {[KJ_VOLTAGE] = {"V", 1},
                              [KJ_CURRENT] = {"A", 1},
                              [KJ_TEMPERATURE] = {"°C", 1},
                              [KJ_CLOCK] = {"MHz", 1e-6},
                              [KJ_CLOCK_REQUESTED] = {"MHz", 1e-6},
                              [KJ_CLOCK_LIMIT] = {"MHz", 1e-6},
                              [KJ_CLOCK_MAXIMUM] = {"MHz", 1e-6},
                              [KJ_THROTTLE] = {"reasons", 1},
                              [KJ_POWER_LIMIT] = {"W", 1},
                              [KJ_POWER_DEFAULT] = {"W", 1},
                              [KJ_LOAD] = {"%", 100},
                              [KJ_BUSY_TIME] = {"%", 100},
                              [KJ_IDLE_TIME] = {"%", 100},
                              [KJ_PROCESSES] = {"count", 1}};
    enum kj_quantity quantity = series->info.quantity;
    struct kj_signal signal = kj_signal_of(series);
    for (size_t i = 0; units[quantity].name && i < signal.count; i++) {
        double until_s = i + 1 < signal.count ? signal.steps[i + 1].time_s : INFINITY;
        put_count(trace, quoted_name, units[quantity].name,
                  (struct kj_time_range){signal.steps[i].time_s, until_s},
                  signal.steps[i].value * units[quantity].factor);
    }
    free(signal.steps);
}

static void put_sensors(const struct trace *trace)
{
    for (size_t i = 0; i < trace->result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &trace->result->sensors[i];
        char *name = quoted(sensor->series->info.name);
        if (!kj_measures_energy(&sensor->series->info))
            put_state(trace, sensor->series, name);
        else if (trace->result->uses[i].readable)
            put_power(trace, sensor, name);
        free(name);
    }
}

/* Viewers drop whatever has a negative time. */
static double origin_s(const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    for (size_t i = 0; i < recording->launch_count; i++)
        if (kj_is_selected(result, &recording->launches[i]))
            return fmin(result->window.from_s, recording->launches[i].start_s);
    return result->window.from_s;
}

void kj_write_trace(FILE *out, const struct kj_result *result,
                    __attribute__((unused)) const struct kj_report_options *options)
{
    struct trace trace = {.out = out, .result = result, .origin_s = origin_s(result)};
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":"
            "\"process_name\",\"pid\":%d,\"tid\":0,\"args\":{\"name\":\"Sensors\"}}",
            SENSORS);
    put_sensors(&trace);
    put_regions(&trace);
    put_kernels(&trace);
    fputs("\n]}\n", out);
    kj_tracks_free(&trace.tracks);
}
