/* Ranks on one node each read its sensors. The first to start gives the readings, and later ones
 * carry on from where those end. */
#include "os/memory.h"
#include "record/append.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Ranks that are each shown only their own card all call it number 0. */
static bool same_but_for_number(const char *a, const char *b)
{
    size_t stem = strcspn(a, DIGITS);
    return strncmp(a, b, stem) == 0 &&
           strcmp(a + stem + strspn(a + stem, DIGITS), b + stem + strspn(b + stem, DIGITS)) == 0;
}

static bool same_sensor(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    if (a->quantity != b->quantity || strcmp(a->hardware.uuid, b->hardware.uuid) != 0 ||
        strcmp(a->hardware.pci, b->hardware.pci) != 0)
        return false;
    return *a->hardware.uuid ? same_but_for_number(a->name, b->name)
                             : strcmp(a->name, b->name) == 0;
}

static struct kj_reading last_sound(const struct kj_series *series)
{
    for (size_t i = series->reading_count; i > 0; i--)
        if (!isnan(series->readings[i - 1].value))
            return series->readings[i - 1];
    return (struct kj_reading){-INFINITY, NAN};
}

/* Some counters start from zero for each reader, so the later one is shifted to agree. */
static double counter_offset(const struct kj_series *later, struct kj_reading last)
{
    struct kj_reading before = {NAN, NAN};
    for (size_t i = 0; i < later->reading_count; i++) {
        struct kj_reading after = later->readings[i];
        if (isnan(after.value))
            continue;
        if (after.time_s <= last.time_s) {
            before = after;
            continue;
        }
        double gain = after.value - before.value;
        gain += gain < 0 ? later->info.range : 0;
        gain *= (after.time_s - last.time_s) / (after.time_s - before.time_s);
        return last.value + fmax(0, gain) - after.value;
    }
    return 0;
}

static void carry_on(struct kj_recording *whole, uint32_t index, const struct kj_series *later)
{
    struct kj_series *series = &whole->series[index];
    struct kj_reading last = last_sound(series);
    if (series->clock != KJ_NONE || later->clock != KJ_NONE || !later->reading_count)
        return;
    bool continues = !isnan(last.value);
    if (continues && later->readings[0].time_s > last.time_s)
        *KJ_APPEND(whole->gaps, whole->gap_count) = (struct kj_gap){
            index, last.time_s, later->readings[0].time_s, kj_copy_text("no rank was running")};
    double offset =
        continues && series->info.sampling == KJ_COUNTER ? counter_offset(later, last) : 0;
    for (size_t i = 0; i < later->reading_count; i++)
        if (later->readings[i].time_s > last.time_s)
            *KJ_APPEND(series->readings, series->reading_count) =
                (struct kj_reading){later->readings[i].time_s, later->readings[i].value + offset};
}

static uint32_t
find_on_node(const struct kj_recording *whole, size_t count, const struct kj_sensor_info *info,
             bool (*matches)(const struct kj_sensor_info *, const struct kj_sensor_info *))
{
    for (size_t i = count; i > 0 && whole->series[i - 1].info.node == info->node; i--)
        if (matches(&whole->series[i - 1].info, info))
            return (uint32_t)i - 1;
    return KJ_NONE;
}

static bool same_name(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    return strcmp(a->name, b->name) == 0;
}

static void add_address(char name[KJ_NAME_SIZE], const struct kj_hardware_id *hardware)
{
    size_t length = strlen(name);
    if (length)
        snprintf(name + length, KJ_NAME_SIZE - length, " (%s)",
                 *hardware->pci ? hardware->pci : hardware->uuid);
}

static bool same_sensor_or_renamed(const struct kj_sensor_info *known,
                                   const struct kj_sensor_info *info)
{
    struct kj_sensor_info renamed = *info;
    add_address(renamed.name, &info->hardware);
    return same_sensor(known, info) || same_sensor(known, &renamed);
}

static uint32_t add_series(struct kj_recording *whole, size_t known, struct kj_series *series,
                           struct kj_rank rank, uint32_t first_clock)
{
    struct kj_sensor_info *info = &series->info;
    info->node = rank.node;
    uint32_t index = find_on_node(whole, known, info, same_sensor_or_renamed);
    if (index != KJ_NONE) {
        carry_on(whole, index, series);
        whole->series[index].to_s = fmax(whole->series[index].to_s, rank.end_s);
        return index;
    }
    if (find_on_node(whole, known, info, same_name) != KJ_NONE) {
        add_address(info->name, &info->hardware);
        add_address(info->parent, &info->hardware);
        add_address(info->repeats, &info->hardware);
    }
    series->clock += series->clock == KJ_NONE ? 0 : first_clock;
    series->from_s = rank.start_s;
    series->to_s = rank.end_s;
    *KJ_APPEND(whole->series, whole->series_count) = *series;
    series->readings = NULL;
    return (uint32_t)whole->series_count - 1;
}

void kj_append_series(struct kj_recording *whole, struct kj_recording *part, struct kj_rank rank,
                      uint32_t first_clock)
{
    size_t known = whole->series_count;
    uint32_t *index_of = KJ_NEW(uint32_t, part->series_count);
    for (size_t i = 0; i < part->series_count; i++)
        index_of[i] = add_series(whole, known, &part->series[i], rank, first_clock);
    for (size_t i = 0; i < part->gap_count; i++) {
        struct kj_gap gap = part->gaps[i];
        *KJ_APPEND(whole->gaps, whole->gap_count) =
            (struct kj_gap){gap.series == KJ_NONE ? KJ_NONE : index_of[gap.series], gap.from_s,
                            gap.to_s, kj_copy_text(gap.cause)};
    }
    free(index_of);
}
