#include "record/merge.h"

#include "os/memory.h"
#include "record/append.h"
#include "record/load.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Ranks start a little apart, and the clocks of nodes differ a little. */
static const double SLACK_S = 5;

struct part {
    const char *path, *host;
    uint32_t number;
    double length_s;
    struct kj_recording recording;
};

static uint32_t number_fact(const struct kj_recording *recording, const char *key)
{
    const char *text = kj_recording_fact(recording, key);
    return text ? (uint32_t)strtoul(text, NULL, 10) : KJ_NONE;
}

static double length_s(const struct kj_recording *recording)
{
    double end_s = fmax(0, recording->end_s);
    for (size_t i = 0; isnan(recording->end_s) && i < recording->series_count; i++) {
        const struct kj_series *series = &recording->series[i];
        if (series->reading_count && series->clock == KJ_NONE)
            end_s = fmax(end_s, series->readings[series->reading_count - 1].time_s);
    }
    for (size_t i = 0; isnan(recording->end_s) && i < recording->launch_count; i++)
        end_s = fmax(end_s, recording->launches[i].issued_s);
    return end_s;
}

static bool load_part(struct part *part, const char *path, struct kj_error *error)
{
    kj_recording_init(&part->recording);
    if (!kj_recording_load(&part->recording, path, error))
        return false;
    const char *host = kj_recording_fact(&part->recording, KJ_HOST_FACT);
    part->path = path;
    part->host = host ? host : "";
    part->number = number_fact(&part->recording, KJ_RANK_FACT);
    part->length_s = length_s(&part->recording);
    return !isnan(part->recording.start_s) ||
           KJ_FAIL(error, "%s stops before its program started; leave it out", path);
}

static int by_start(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    return (a->recording.wall_s > b->recording.wall_s) -
           (a->recording.wall_s < b->recording.wall_s);
}

static int by_number(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    return a->number != b->number ? (a->number > b->number ? 1 : -1) : by_start(a, b);
}

static int by_host(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    int order = strcmp(a->host, b->host);
    return order ? order
                 : (a->recording.host_s > b->recording.host_s) -
                       (a->recording.host_s < b->recording.host_s);
}

static bool refuse(const struct part *a, const struct part *b, const char *cause,
                   struct kj_error *error)
{
    return KJ_FAIL(error,
                   "%s and %s are not ranks of one job: %s. Name only that job's files, or set "
                   "runs side by side with kerjoule compare",
                   a->path, b->path, cause);
}

static bool check_one_job(struct part *parts, size_t count, struct kj_error *error)
{
    qsort(parts, count, sizeof *parts, by_number);
    for (const struct part *part = parts + 1; part < parts + count; part++) {
        if (number_fact(&part->recording, KJ_RANKS_FACT) !=
                number_fact(&parts->recording, KJ_RANKS_FACT) ||
            (part->number == KJ_NONE) != (parts->number == KJ_NONE))
            return refuse(parts, part, "their jobs differ in size", error);
        if (part->number == part[-1].number &&
            (part->number != KJ_NONE || !by_start(part - 1, part)))
            return refuse(part - 1, part, "they are the same rank", error);
    }
    qsort(parts, count, sizeof *parts, by_start);
    double until_s = INFINITY;
    for (const struct part *part = parts; part < parts + count; part++) {
        if (part->recording.wall_s > until_s + (part->number == KJ_NONE ? 0 : SLACK_S))
            return refuse(parts, part, "they did not run at the same time", error);
        until_s =
            fmax(part == parts ? -INFINITY : until_s, part->recording.wall_s + part->length_s);
    }
    return true;
}

static void prefix(char name[KJ_NAME_SIZE], const char *node)
{
    char own[KJ_NAME_SIZE];
    KJ_SET_TEXT(own, name);
    if (*own)
        snprintf(name, KJ_NAME_SIZE, "%.*s/%s", (int)strcspn(node, "."), node, own);
}

static void name_after_nodes(struct kj_recording *whole)
{
    for (size_t i = 0; i < whole->series_count; i++) {
        struct kj_sensor_info *info = &whole->series[i].info;
        prefix(info->name, whole->nodes[info->node]);
        prefix(info->parent, whole->nodes[info->node]);
        prefix(info->repeats, whole->nodes[info->node]);
    }
    for (size_t i = 0; i < whole->device_count; i++)
        prefix(whole->devices[i].info.name, whole->nodes[whole->devices[i].info.node]);
}

/* Nodes are lined up by the wall clock, and the ranks of a node by its own, which is exact. */
static bool merge(struct kj_recording *whole, struct part *parts, size_t count,
                  struct kj_error *error)
{
    whole->wall_s = parts->recording.wall_s;
    whole->start_s = whole->end_s = 0;
    qsort(parts, count, sizeof *parts, by_host);
    double zero_s = NAN;
    bool finished = true;
    for (struct part *part = parts; part < parts + count; part++) {
        struct kj_recording *own = &part->recording;
        if (!whole->node_count || strcmp(part->host, whole->nodes[whole->node_count - 1]) != 0) {
            *KJ_APPEND(whole->nodes, whole->node_count) = kj_copy_text(part->host);
            zero_s = own->host_s - (own->wall_s - whole->wall_s);
        }
        kj_recording_shift(own, own->host_s - zero_s);
        struct kj_rank rank = {part->number, (uint32_t)whole->node_count - 1, own->start_s,
                               own->start_s + part->length_s};
        finished &= !isnan(own->end_s);
        whole->end_s = fmax(whole->end_s, rank.end_s);
        whole->signal = whole->signal ? whole->signal : own->signal;
        whole->exit_status = whole->exit_status ? whole->exit_status : own->exit_status;
        kj_recording_append(whole, own, rank);
        kj_recording_free(own);
        struct kj_error excess;
        if (!kj_recording_fits(whole, whole->node_count, &excess))
            return KJ_FAIL(error, "together these recordings have %s; report on fewer ranks",
                           excess.text);
    }
    if (!finished)
        whole->end_s = NAN;
    if (whole->node_count > 1)
        name_after_nodes(whole);
    return true;
}

static void note_missing_ranks(struct kj_recording *recording, size_t count)
{
    uint32_t size = number_fact(recording, KJ_RANKS_FACT);
    if (size != KJ_NONE && size > count)
        kj_recording_add_note(
            recording,
            kj_format("This covers %zu of the job's %u ranks, and the others may have shared its "
                      "sensors. Name every rank's file, as in: kerjoule report *.kj",
                      count, (unsigned)size));
}

bool kj_recording_load_all(struct kj_recording *recording, const char *const *paths, size_t count,
                           struct kj_error *error)
{
    bool sound = count != 1 || kj_recording_load(recording, *paths, error);
    if (count > 1) {
        struct part *parts = KJ_NEW(struct part, count);
        for (size_t i = 0; sound && i < count; i++)
            sound = load_part(&parts[i], paths[i], error);
        sound =
            sound && check_one_job(parts, count, error) && merge(recording, parts, count, error);
        for (size_t i = 0; i < count; i++)
            kj_recording_free(&parts[i].recording);
        free(parts);
    }
    note_missing_ranks(recording, count);
    return sound;
}
