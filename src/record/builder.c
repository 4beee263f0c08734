#include "record/builder.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* Keys are four small numbers, and there are two look-ups a launch. */
#define HASH_FUNCTION(key, size, hash) ((hash) = mix((const struct id_key *)(key)))
#include <uthash.h>

struct id_key {
    uint32_t stream, type, id, second_id;
};

/* What a stream's own id stands for in the recording. */
struct id {
    struct id_key key;
    uint32_t index;
    UT_hash_handle hh;
};

enum { LANE = KJ_RECORD_TYPES };

struct kj_builder {
    struct kj_recording *recording;
    int64_t origin_ns;
    uint32_t stream;
    bool damaged;
    struct id *ids;
    /* Each other clock counts from the first value seen, since a double cannot hold its size. */
    int64_t *clock_origins_ns;
};

static unsigned mix(const struct id_key *key)
{
    uint32_t sum = ((key->stream * 31 + key->type) * 8191 + key->second_id) * 131071 + key->id;
    return (unsigned)(sum * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* Holds KJ_NONE until the caller fills it. */
static uint32_t *slot(struct kj_builder *builder, uint32_t type, uint32_t id, uint32_t second_id)
{
    struct id_key key = {builder->stream, type, id, second_id};
    struct id *entry;
    HASH_FIND(hh, builder->ids, &key, sizeof key, entry);
    if (!entry) {
        entry = KJ_NEW(struct id, 1);
        entry->key = key;
        entry->index = KJ_NONE;
        HASH_ADD(hh, builder->ids, key, sizeof key, entry);
    }
    return &entry->index;
}

static bool look_up(struct kj_builder *builder, uint32_t type, uint32_t id, uint32_t *index)
{
    *index = *slot(builder, type, id, 0);
    builder->damaged |= *index == KJ_NONE;
    return *index != KJ_NONE;
}

static uint32_t clock_index(struct kj_builder *builder, uint32_t id)
{
    if (!id)
        return KJ_NONE;
    struct kj_recording *recording = builder->recording;
    uint32_t *index = slot(builder, KJ_RECORD_CLOCK, id, 0);
    if (*index == KJ_NONE) {
        *index = (uint32_t)recording->clock_count;
        builder->clock_origins_ns = kj_grow(builder->clock_origins_ns, *index, sizeof(int64_t));
        (void)KJ_APPEND(recording->clocks, recording->clock_count);
    }
    return *index;
}

static double seconds_on(struct kj_builder *builder, uint32_t clock, int64_t time_ns)
{
    int64_t *origin_ns = clock == KJ_NONE ? &builder->origin_ns : &builder->clock_origins_ns[clock];
    if (!*origin_ns)
        *origin_ns = time_ns ? time_ns : 1;
    return (double)(int64_t)((uint64_t)time_ns - (uint64_t)*origin_ns) / 1e9;
}

static double seconds(struct kj_builder *builder, int64_t time_ns)
{
    return seconds_on(builder, KJ_NONE, time_ns);
}

static double seconds_if_stated(struct kj_builder *builder, int64_t time_ns)
{
    return time_ns ? seconds(builder, time_ns) : NAN;
}

static uint32_t own_process(struct kj_builder *builder)
{
    return *slot(builder, KJ_RECORD_PROCESS, 0, 0);
}

static uint32_t lane_index(struct kj_builder *builder, uint32_t thread, uint32_t queue)
{
    struct kj_recording *recording = builder->recording;
    uint32_t *index = slot(builder, LANE, thread, queue);
    if (*index == KJ_NONE) {
        uint32_t process = own_process(builder);
        *index = (uint32_t)recording->lane_count;
        *KJ_APPEND(recording->lanes, recording->lane_count) = (struct kj_lane){
            process == KJ_NONE ? 0 : recording->processes[process].pid, thread, queue};
    }
    return *index;
}

static void add_sensor(struct kj_builder *builder, const struct kj_sensor_info *info)
{
    uint32_t *index = slot(builder, KJ_RECORD_SENSOR, info->id, 0);
    if (*index == KJ_NONE) {
        *index = (uint32_t)builder->recording->series_count;
        kj_recording_add_series(builder->recording, info);
    }
    builder->recording->series[*index].info = *info;
    builder->recording->series[*index].clock = clock_index(builder, info->clock);
}

static void add_reading(struct kj_builder *builder, const struct kj_reading_record *reading)
{
    uint32_t index;
    if (!look_up(builder, KJ_RECORD_SENSOR, reading->sensor, &index))
        return;
    struct kj_series *series = &builder->recording->series[index];
    *KJ_APPEND(series->readings, series->reading_count) =
        (struct kj_reading){seconds_on(builder, series->clock, reading->time_ns),
                            reading->failed ? NAN : (double)reading->raw * series->info.scale};
}

static void add_gap(struct kj_builder *builder, const struct kj_gap_record *gap)
{
    uint32_t series = KJ_NONE;
    if (gap->sensor && !look_up(builder, KJ_RECORD_SENSOR, gap->sensor, &series))
        return;
    *KJ_APPEND(builder->recording->gaps, builder->recording->gap_count) =
        (struct kj_gap){series, seconds(builder, gap->from_ns), seconds(builder, gap->to_ns),
                        kj_copy_text(gap->cause)};
}

static void add_clock_sample(struct kj_builder *builder, const struct kj_clock_record *sample)
{
    uint32_t index = clock_index(builder, sample->clock);
    if (index == KJ_NONE)
        return;
    struct kj_clock *clock = &builder->recording->clocks[index];
    *KJ_APPEND(clock->samples, clock->sample_count) = (struct kj_clock_sample){
        seconds(builder, sample->earliest_ns), seconds(builder, sample->latest_ns),
        seconds_on(builder, index, sample->value_ns)};
}

static void add_process(struct kj_builder *builder, const struct kj_process_record *process)
{
    struct kj_recording *recording = builder->recording;
    *slot(builder, KJ_RECORD_PROCESS, 0, 0) = (uint32_t)recording->process_count;
    *KJ_APPEND(recording->processes, recording->process_count) =
        (struct kj_process){process->pid,
                            kj_copy_text(process->source),
                            kj_copy_text(process->program),
                            seconds(builder, process->time_ns),
                            NAN,
                            0};
}

static void end_process(struct kj_builder *builder, const struct kj_end_record *end)
{
    uint32_t process = own_process(builder);
    if (process != KJ_NONE)
        builder->recording->processes[process].end_s = seconds(builder, end->time_ns);
}

static void add_device(struct kj_builder *builder, const struct kj_device_info *info)
{
    struct kj_recording *recording = builder->recording;
    uint32_t *index = slot(builder, KJ_RECORD_DEVICE, info->id, 0);
    if (*index == KJ_NONE) {
        *index = (uint32_t)recording->device_count;
        (void)KJ_APPEND(recording->devices, recording->device_count);
    }
    recording->devices[*index] =
        (struct kj_device){*info, own_process(builder), clock_index(builder, info->clock),
                           seconds_if_stated(builder, info->opened_ns)};
}

static void add_kind(struct kj_builder *builder, const struct kj_kind_record *kind)
{
    struct kj_recording *recording = builder->recording;
    uint32_t device;
    if (!look_up(builder, KJ_RECORD_DEVICE, kind->device, &device))
        return;
    *slot(builder, KJ_RECORD_KIND, kind->id, 0) = (uint32_t)recording->kind_count;
    *KJ_APPEND(recording->kinds, recording->kind_count) =
        (struct kj_kind){kj_copy_text(kind->symbol), device, kind->activity, kind->size};
}

static uint32_t clock_of_kind(const struct kj_recording *recording, uint32_t kind)
{
    return recording->devices[recording->kinds[kind].device].clock;
}

static void add_launch(struct kj_builder *builder, const struct kj_launch_record *launch)
{
    struct kj_recording *recording = builder->recording;
    uint32_t kind;
    if (!look_up(builder, KJ_RECORD_KIND, launch->kind, &kind))
        return;
    uint32_t clock = clock_of_kind(recording, kind);
    double start_s = seconds_on(builder, clock, launch->start_ns);
    *KJ_APPEND(recording->launches, recording->launch_count) =
        (struct kj_launch){start_s, fmax(start_s, seconds_on(builder, clock, launch->end_ns)),
                           seconds_if_stated(builder, launch->issued_ns), kind,
                           lane_index(builder, launch->thread, launch->queue)};
}

static void add_region_name(struct kj_builder *builder, const struct kj_region_name_record *name)
{
    struct kj_recording *recording = builder->recording;
    *slot(builder, KJ_RECORD_REGION_NAME, name->id, 0) = (uint32_t)recording->region_name_count;
    *KJ_APPEND(recording->region_names, recording->region_name_count) = kj_copy_text(name->name);
}

static void add_region(struct kj_builder *builder, const struct kj_region_record *region)
{
    uint32_t name;
    if (!look_up(builder, KJ_RECORD_REGION_NAME, region->name, &name))
        return;
    double begin_s = seconds(builder, region->begin_ns);
    *KJ_APPEND(builder->recording->regions, builder->recording->region_count) =
        (struct kj_region){begin_s, begin_s + fmax(0, (double)region->duration_ns / 1e9), name,
                           lane_index(builder, region->thread, 0), region->work};
}

static void add_burst(struct kj_builder *builder, const struct kj_burst_record *burst)
{
    uint32_t kind;
    if (!look_up(builder, KJ_RECORD_KIND, burst->kind, &kind))
        return;
    uint32_t clock = clock_of_kind(builder->recording, kind);
    *KJ_APPEND(builder->recording->bursts, builder->recording->burst_count) =
        (struct kj_burst){.kind = kind,
                          .units = burst->units,
                          .start_s = seconds_on(builder, clock, burst->start_ns),
                          .end_s = seconds_on(builder, clock, burst->end_ns),
                          .busy_s = (double)burst->busy_ns / 1e9,
                          .clock_hz = burst->clock_hz > 0 ? burst->clock_hz : NAN,
                          .launches = burst->launches};
}

static void set_run(struct kj_builder *builder, const struct kj_run_record *run)
{
    struct kj_recording *recording = builder->recording;
    recording->start_s = seconds(builder, run->start_ns);
    recording->end_s = seconds_if_stated(builder, run->end_ns);
    recording->wall_s = (double)run->wall_ns / 1e9 - recording->start_s;
    recording->host_s = (double)builder->origin_ns / 1e9;
    recording->exit_status = run->exit_status;
    recording->signal = run->signal;
}

static void add_loss(struct kj_builder *builder, const struct kj_loss_record *loss)
{
    *KJ_APPEND(builder->recording->losses, builder->recording->loss_count) =
        (struct kj_loss){loss->launches, kj_copy_text(loss->cause)};
}

static void add_fact(struct kj_builder *builder, const struct kj_fact_record *fact)
{
    *KJ_APPEND(builder->recording->facts, builder->recording->fact_count) =
        (struct kj_fact){kj_copy_text(fact->key), kj_copy_text(fact->value)};
}

static void add_note(struct kj_builder *builder, const struct kj_note_record *note)
{
    kj_recording_copy_note(builder->recording, note->text);
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct kj_builder *builder = context;
    if (builder->damaged)
        return;
    // clang-format off
    switch (type) {
    case KJ_RECORD_READING: add_reading(builder, record); break;
    case KJ_RECORD_LAUNCH: add_launch(builder, record); break;
    case KJ_RECORD_SENSOR: add_sensor(builder, record); break;
    case KJ_RECORD_GAP: add_gap(builder, record); break;
    case KJ_RECORD_CLOCK: add_clock_sample(builder, record); break;
    case KJ_RECORD_PROCESS: add_process(builder, record); break;
    case KJ_RECORD_END: end_process(builder, record); break;
    case KJ_RECORD_DEVICE: add_device(builder, record); break;
    case KJ_RECORD_KIND: add_kind(builder, record); break;
    case KJ_RECORD_LOSS: add_loss(builder, record); break;
    case KJ_RECORD_REGION_NAME: add_region_name(builder, record); break;
    case KJ_RECORD_REGION: add_region(builder, record); break;
    case KJ_RECORD_BURST: add_burst(builder, record); break;
    case KJ_RECORD_RUN: set_run(builder, record); break;
    case KJ_RECORD_FACT: add_fact(builder, record); break;
    case KJ_RECORD_NOTE: add_note(builder, record); break;
    case KJ_RECORD_TYPES: break;
    }
    // clang-format on
}

struct kj_builder *kj_builder_new(struct kj_recording *recording, int64_t origin_ns)
{
    struct kj_builder *builder = KJ_NEW(struct kj_builder, 1);
    builder->recording = recording;
    builder->origin_ns = origin_ns;
    return builder;
}

void kj_builder_free(struct kj_builder *builder)
{
    KJ_FREE_TABLE(builder->ids);
    free(builder->clock_origins_ns);
    free(builder);
}

struct kj_sink kj_builder_sink(struct kj_builder *builder, uint32_t stream)
{
    builder->stream = stream;
    return (struct kj_sink){put, builder};
}

bool kj_builder_is_sound(const struct kj_builder *builder)
{
    return !builder->damaged;
}
