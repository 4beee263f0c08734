/* Which of a log's sensors repeat or contain others, so that each joule is counted once. */
#include "import/parts.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct sensor {
    struct kj_track *track;
    struct kj_words subject;
    enum kj_part part;
    int rank; /* among sensors of the same joules, the lowest is counted */
    double mean_w;
    uint32_t device;
    bool contradicted;
};

struct nest {
    struct kj_log *log;
    struct sensor *sensors;
    size_t count;
};

static bool is_coarse_counter(const struct kj_track *track)
{
    size_t changes = 0;
    for (size_t i = 1; i < track->count; i++)
        changes += track->readings[i].value != track->readings[i - 1].value;
    return changes < 100 && 2 * changes < track->count;
}

/* A counter misses nothing between rows; of the rest, the sharpest reading serves kernels best. */
static int rank_sampling(const struct kj_log *log, const struct kj_track *track)
{
    if (track->info.quantity == KJ_ENERGY)
        return is_coarse_counter(track) ? 5 : log->format == KJ_POWER_GADGET ? 4 : 0;
    if (kj_has_words(&track->words, "instant|instantaneous|inst|raw"))
        return 1;
    return kj_has_words(&track->words, "average|avg|mean|smoothed|filtered|rolling") ? 3 : 2;
}

static struct sensor describe(const struct kj_log *log, struct kj_track *track)
{
    struct sensor sensor = {.track = track,
                            .subject = kj_track_subject(track),
                            .mean_w = kj_track_mean_power(track),
                            .device = track->device};
    struct kj_words words = track->words;
    if (track->info.quantity == KJ_ENERGY) { /* its "total" is over time */
        sensor.subject = kj_other_words(&sensor.subject, "total");
        if (!*sensor.subject.text)
            words = sensor.subject;
    }
    sensor.part = kj_part_of(&words, log->format, &sensor.rank);
    /* A table with a row for each sensor names the part in a cell. */
    if (sensor.part == KJ_PART_UNKNOWN && log->device_count > 1) {
        words = kj_split_words(log->devices[track->device].label);
        sensor.part = kj_part_of(&words, log->format, &sensor.rank);
    }
    sensor.rank = 8 * sensor.rank + rank_sampling(log, track);
    return sensor;
}

static bool agree(double a, double b, double share)
{
    return fabs(a - b) <= share * fmax(a, b);
}

static bool measure_the_same(const struct nest *nest, const struct sensor *a,
                             const struct sensor *b)
{
    enum kj_log_format format = nest->log->format;
    if (a->device != b->device)
        return false;
    if (format == KJ_NVIDIA_SMI || format == KJ_HWINFO || format == KJ_POWERMETRICS) {
        bool single = a->part == KJ_PART_BOARD || a->part == KJ_PART_PACKAGE ||
                      a->part == KJ_PART_TOTAL ||
                      (format == KJ_POWERMETRICS && a->part == KJ_PART_CPU);
        if (single && a->part == b->part)
            return a->part != KJ_PART_PACKAGE || a->rank != b->rank; /* else two sockets */
    }
    if (strcmp(a->track->words.text, b->track->words.text) == 0)
        return false;
    if (strcmp(a->subject.text, b->subject.text) == 0)
        return a->part == b->part;
    return format == KJ_ANY_TABLE && a->track->info.quantity != b->track->info.quantity &&
           (a->part == b->part || !*a->subject.text || !*b->subject.text) &&
           agree(a->mean_w, b->mean_w, 0.1);
}

static bool is_better(const struct sensor *a, const struct sensor *b)
{
    if (isnan(a->mean_w) != isnan(b->mean_w))
        return isnan(b->mean_w);
    return a->rank != b->rank ? a->rank < b->rank : a < b;
}

static void find_repeats(struct nest *nest)
{
    for (struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count; sensor++) {
        struct sensor *best = sensor;
        for (struct sensor *other = nest->sensors; other < nest->sensors + nest->count; other++)
            if (is_better(other, best) && measure_the_same(nest, sensor, other))
                best = other;
        if (best == sensor)
            continue;
        KJ_SET_TEXT(sensor->track->info.repeats, best->track->info.name);
        if (best->part == KJ_PART_UNKNOWN)
            best->part = sensor->part;
        /* On some Macs, Power Gadget's memory columns hold other things. */
        if (nest->log->format == KJ_POWER_GADGET && fmax(sensor->mean_w, best->mean_w) > 1 &&
            !agree(sensor->mean_w, best->mean_w, 0.5))
            best->contradicted = sensor->contradicted = true;
    }
}

static bool is_original(const struct sensor *sensor)
{
    return !*sensor->track->info.repeats;
}

static bool is_channel(const struct sensor *sensor)
{
    return kj_has_words(&sensor->track->words, "skt|ch");
}

/* What leaves a supply has entered it. */
static bool feeds(const struct sensor *input, const struct sensor *output)
{
    return input->device == output->device && is_original(input) &&
           kj_has_words(&input->subject, "in|input") &&
           !kj_has_words(&input->subject, "out|output") &&
           strcmp(kj_other_words(&input->subject, "in|input|ac").text,
                  kj_other_words(&output->subject, "out|output|dc").text) == 0;
}

static const struct sensor *container_of(const struct nest *nest, const struct sensor *sensor)
{
    const struct sensor *end = nest->sensors + nest->count;
    /* PCM's sockets and PTDaemon's channels add up to the column without that suffix. */
    if (nest->log->format != KJ_ANY_TABLE && is_channel(sensor))
        for (const struct sensor *other = nest->sensors; other < end; other++)
            if (other->part == sensor->part && !is_channel(other))
                return other;
    if (kj_has_words(&sensor->subject, "out|output"))
        for (const struct sensor *other = nest->sensors; other < end; other++)
            if (feeds(other, sensor))
                return other;
    for (const enum kj_part *part = kj_part_traits[sensor->part].inside; *part; part++) {
        const struct sensor *elsewhere = NULL;
        for (const struct sensor *other = nest->sensors; other < end; other++) {
            if (other->part != *part || !is_original(other))
                continue;
            if (other->device == sensor->device)
                return other;
            if (!elsewhere &&
                (nest->log->format == KJ_HWINFO ? *part != KJ_PART_BOARD
                                                : !*other->subject.text && !*sensor->subject.text))
                elsewhere = other;
        }
        if (elsewhere)
            return elsewhere;
    }
    return NULL;
}

static bool is_outermost(const struct nest *nest, const struct sensor *sensor)
{
    return is_original(sensor) && sensor->part != KJ_PART_SYSTEM && !isnan(sensor->mean_w) &&
           !container_of(nest, sensor);
}

/* Means may agree by chance, as those of one busy card and three idle ones. */
static bool is_sum_in_most_rows(const struct nest *nest, const struct sensor *total)
{
    size_t rows = total->track->count, differing = 0;
    double *sums_w = KJ_NEW(double, rows);
    bool comparable = true;
    for (const struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count;
         sensor++) {
        if (!is_outermost(nest, sensor))
            continue;
        comparable &= sensor->track->info.quantity == KJ_POWER && sensor->track->count == rows;
        for (size_t row = 0; comparable && sensor != total && row < rows; row++)
            sums_w[row] += sensor->track->readings[row].value;
    }
    for (size_t row = 0; comparable && row < rows; row++)
        differing += fabs(sums_w[row] - total->track->readings[row].value) > 0.05 * total->mean_w;
    free(sums_w);
    return 2 * differing <= rows;
}

/* A column is the total if it equals the sum of the others, or is called just "power" and is
 * no less than that. */
static void find_unnamed_total(struct nest *nest)
{
    double sum_w = 0;
    size_t count = 0, unnamed = 0;
    struct sensor *largest = NULL;
    for (struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count; sensor++) {
        if (!is_outermost(nest, sensor))
            continue;
        sum_w += sensor->mean_w;
        count++;
        unnamed += !*sensor->subject.text;
        largest = !largest || sensor->mean_w > largest->mean_w ? sensor : largest;
    }
    if (count < 2)
        return;
    double others_w = sum_w - largest->mean_w;
    if (largest->part == KJ_PART_UNKNOWN &&
        ((count > 2 && agree(largest->mean_w, others_w, 0.002) &&
          is_sum_in_most_rows(nest, largest)) ||
         (unnamed == 1 && !*largest->subject.text && largest->mean_w >= 0.98 * others_w)))
        largest->part = KJ_PART_TOTAL;
}

static void note_unknown_parts(const struct nest *nest)
{
    char **names = KJ_NEW(char *, nest->count);
    size_t count = 0, unknown = 0;
    for (const struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count;
         sensor++) {
        if (!is_outermost(nest, sensor))
            continue;
        count++;
        if (sensor->part == KJ_PART_UNKNOWN)
            names[unknown++] = sensor->track->info.name;
    }
    if (count > 1 && unknown) {
        char *list = kj_list_names(names, unknown);
        kj_log_note(nest->log,
                    "nothing says what is covered by %s, so columns may overlap; see which are "
                    "counted, or pick with --column.",
                    list);
        free(list);
    }
    free(names);
}

/* An AMD processor's own GPU reports the whole chip as its "ASIC power", and has no memory or
 * input rails of its own as a card has. */
static void find_built_in_radeon(struct nest *nest)
{
    for (struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count; sensor++) {
        bool card = !kj_has_words(&sensor->track->words, "asic");
        for (const struct sensor *other = nest->sensors; other < nest->sensors + nest->count;
             other++)
            card |=
                other->device == sensor->device &&
                kj_has_words(&other->track->words, "memory|vddio|vddci|mvdd|ppt|tgp|tbp|chip|vrm");
        if (!card)
            sensor->part = KJ_PART_IN_PACKAGE;
    }
    for (struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count; sensor++)
        if (sensor->part == KJ_PART_IN_GPU && !container_of(nest, sensor))
            sensor->part = KJ_PART_IN_PACKAGE;
}

static struct sensor *find_part(const struct nest *nest, enum kj_part part)
{
    for (struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count; sensor++)
        if (sensor->part == part && is_original(sensor))
            return sensor;
    return NULL;
}

/* Whether the parts leave something of the package in every row, but for rounding. */
static bool fit_inside(const struct sensor *package, struct sensor *const *parts, size_t count)
{
    for (size_t row = 0; row < package->track->count; row++) {
        double left_w = 1.02 * package->track->readings[row].value + 0.02;
        for (size_t i = 0; i < count; i++) {
            if (parts[i]->track->info.quantity != KJ_POWER ||
                parts[i]->track->count != package->track->count)
                return false;
            left_w -= parts[i]->track->readings[row].value;
        }
        if (left_w < 0)
            return false;
    }
    return package->track->info.quantity == KJ_POWER;
}

/* "gpu" and "dram" may lie inside a package or beside it. They are inside if they always fit
 * there, and either nearly fill it or draw less than any card does. */
static void find_parts_of_package(struct nest *nest)
{
    const struct sensor *package = find_part(nest, KJ_PART_PACKAGE);
    struct sensor *cpu = find_part(nest, KJ_PART_CPU), *gpu = find_part(nest, KJ_PART_GPU),
                  *memory = find_part(nest, KJ_PART_MEMORY);
    struct sensor *parts[] = {gpu, cpu ? cpu : find_part(nest, KJ_PART_IN_CPU), memory};
    if (!package || !gpu || !fit_inside(package, parts, parts[1] ? 2 : 1))
        return;
    double filled_w = gpu->mean_w + (parts[1] ? parts[1]->mean_w : 0);
    if (parts[1] && memory && fit_inside(package, parts, 3) &&
        filled_w + memory->mean_w > 0.9 * package->mean_w) {
        memory->part = KJ_PART_PACKAGE_MEMORY;
        filled_w += memory->mean_w;
    }
    if (gpu->mean_w < 3 || (parts[1] && filled_w > 0.9 * package->mean_w))
        gpu->part = KJ_PART_BUILT_IN_GPU;
}

static bool arrange(struct nest *nest)
{
    struct kj_log *log = nest->log;
    if (log->format == KJ_HWINFO) {
        if (nest->count > 1 && !log->picked && !find_part(nest, KJ_PART_PACKAGE) &&
            !find_part(nest, KJ_PART_BOARD))
            return KJ_REFUSE(log->lines, 0,
                             "HWiNFO's columns overlap, and none is called \"CPU Package Power\" "
                             "or \"GPU Power\"; pick those to count with --column");
        find_built_in_radeon(nest);
    }
    find_repeats(nest);
    if (log->format == KJ_ANY_TABLE) {
        find_parts_of_package(nest);
        find_unnamed_total(nest);
        note_unknown_parts(nest);
    }
    for (const struct sensor *sensor = nest->sensors; sensor < nest->sensors + nest->count;
         sensor++) {
        struct kj_sensor_info *info = &sensor->track->info;
        const struct sensor *container = container_of(nest, sensor);
        bool module = sensor->part == KJ_PART_TOTAL && log->format != KJ_ANY_TABLE;
        info->scope = module ? KJ_SCOPE_PACKAGE : kj_part_traits[sensor->part].scope;
        if (container)
            KJ_SET_TEXT(info->parent, container->track->info.name);
        if (sensor->contradicted) {
            KJ_SET_TEXT(info->problem, "the log's power and cumulative energy for it differ more "
                                       "than twofold, so neither is sound");
            sensor->track->count = 0;
        }
    }
    return true;
}

bool kj_log_nest_sensors(struct kj_log *log)
{
    struct nest nest = {log, KJ_NEW(struct sensor, log->track_count), 0};
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++)
        if (kj_measures_energy(&track->info))
            nest.sensors[nest.count++] = describe(log, track);
    bool arranged = arrange(&nest);
    free(nest.sensors);
    return arranged;
}
