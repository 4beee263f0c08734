#include "record/recording.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void kj_recording_init(struct kj_recording *recording)
{
    *recording = (struct kj_recording){.host_s = NAN, .wall_s = NAN, .start_s = NAN, .end_s = NAN};
}

void kj_recording_free(struct kj_recording *recording)
{
    for (size_t i = 0; i < recording->series_count; i++)
        free(recording->series[i].readings);
    for (size_t i = 0; i < recording->gap_count; i++)
        free(recording->gaps[i].cause);
    for (size_t i = 0; i < recording->clock_count; i++)
        free(recording->clocks[i].samples);
    for (size_t i = 0; i < recording->process_count; i++) {
        free(recording->processes[i].source);
        free(recording->processes[i].program);
    }
    for (size_t i = 0; i < recording->kind_count; i++)
        free(recording->kinds[i].symbol);
    for (size_t i = 0; i < recording->region_name_count; i++)
        free(recording->region_names[i]);
    for (size_t i = 0; i < recording->fact_count; i++) {
        free(recording->facts[i].key);
        free(recording->facts[i].value);
    }
    for (size_t i = 0; i < recording->loss_count; i++)
        free(recording->losses[i].cause);
    for (size_t i = 0; i < recording->note_count; i++)
        free(recording->notes[i]);
    for (size_t i = 0; i < recording->node_count; i++)
        free(recording->nodes[i]);
    void *arrays[] = {
        recording->ranks,  recording->nodes,     recording->series,       recording->gaps,
        recording->clocks, recording->processes, recording->devices,      recording->kinds,
        recording->lanes,  recording->launches,  recording->region_names, recording->regions,
        recording->bursts, recording->facts,     recording->notes,        recording->losses};
    for (size_t i = 0; i < KJ_COUNT(arrays); i++)
        free(arrays[i]);
    kj_recording_init(recording);
}

struct kj_series *kj_recording_add_series(struct kj_recording *recording,
                                          const struct kj_sensor_info *info)
{
    struct kj_series *series = KJ_APPEND(recording->series, recording->series_count);
    series->info = *info;
    series->clock = KJ_NONE;
    series->from_s = series->to_s = NAN;
    return series;
}

void kj_recording_add_note(struct kj_recording *recording, char *text)
{
    for (size_t i = 0; i < recording->note_count; i++) {
        if (strcmp(recording->notes[i], text) == 0) {
            free(text);
            return;
        }
    }
    *KJ_APPEND(recording->notes, recording->note_count) = text;
}

void kj_recording_copy_note(struct kj_recording *recording, const char *text)
{
    enum { MOST_NOTES = 1000 };
    if (recording->note_count < MOST_NOTES)
        kj_recording_add_note(recording, kj_copy_text(text));
    else if (recording->note_count == MOST_NOTES)
        kj_recording_add_note(recording, kj_format("Warnings after the first %d are left out. Mend "
                                                   "the causes of these, and record again.",
                                                   MOST_NOTES));
}

const char *kj_recording_fact(const struct kj_recording *recording, const char *key)
{
    for (size_t i = 0; i < recording->fact_count; i++)
        if (strcmp(recording->facts[i].key, key) == 0)
            return recording->facts[i].value;
    return NULL;
}

static void shift_pair(double *first_s, double *second_s, double by_s)
{
    *first_s += by_s;
    *second_s += by_s;
}

static bool is_on_host_clock(const struct kj_recording *recording, uint32_t kind)
{
    return recording->devices[recording->kinds[kind].device].clock == KJ_NONE;
}

void kj_recording_shift(struct kj_recording *recording, double by_s)
{
    recording->host_s -= by_s;
    recording->wall_s -= by_s;
    shift_pair(&recording->start_s, &recording->end_s, by_s);
    for (size_t i = 0; i < recording->series_count; i++) {
        struct kj_series *series = &recording->series[i];
        shift_pair(&series->from_s, &series->to_s, by_s);
        for (size_t j = 0; series->clock == KJ_NONE && j < series->reading_count; j++)
            series->readings[j].time_s += by_s;
    }
    for (size_t i = 0; i < recording->gap_count; i++)
        shift_pair(&recording->gaps[i].from_s, &recording->gaps[i].to_s, by_s);
    for (size_t i = 0; i < recording->clock_count; i++) {
        struct kj_clock *clock = &recording->clocks[i];
        for (size_t j = 0; j < clock->sample_count; j++)
            shift_pair(&clock->samples[j].earliest_s, &clock->samples[j].latest_s, by_s);
    }
    for (size_t i = 0; i < recording->process_count; i++)
        shift_pair(&recording->processes[i].start_s, &recording->processes[i].end_s, by_s);
    for (size_t i = 0; i < recording->rank_count; i++)
        shift_pair(&recording->ranks[i].start_s, &recording->ranks[i].end_s, by_s);
    for (size_t i = 0; i < recording->device_count; i++)
        recording->devices[i].opened_s += by_s;
    for (size_t i = 0; i < recording->launch_count; i++) {
        struct kj_launch *launch = &recording->launches[i];
        launch->issued_s += by_s;
        if (is_on_host_clock(recording, launch->kind))
            shift_pair(&launch->start_s, &launch->end_s, by_s);
    }
    for (size_t i = 0; i < recording->region_count; i++)
        shift_pair(&recording->regions[i].begin_s, &recording->regions[i].end_s, by_s);
    for (size_t i = 0; i < recording->burst_count; i++)
        if (is_on_host_clock(recording, recording->bursts[i].kind))
            shift_pair(&recording->bursts[i].start_s, &recording->bursts[i].end_s, by_s);
}
