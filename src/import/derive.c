/* How each column of power or energy was sampled, and power from voltage and current. */
#include "import/log.h"
#include "import/meaning.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_subject(const struct kj_track *track, const struct kj_words *subject)
{
    return strcmp(kj_track_subject(track).text, subject->text) == 0;
}

static size_t count_tracks(const struct kj_log *log, uint32_t device, enum kj_quantity quantity,
                           const struct kj_words *subject)
{
    size_t count = 0;
    for (const struct kj_track *track = log->tracks; track < log->tracks + log->track_count;
         track++)
        count += track->device == device && track->info.quantity == quantity &&
                 (!subject || has_subject(track, subject));
    return count;
}

/* The voltage of the same name, or the first for a lone current or as a common supply. */
static const struct kj_track *voltage_for(const struct kj_log *log, const struct kj_track *current)
{
    struct kj_words subject = kj_track_subject(current);
    uint32_t device = current->device;
    bool named = count_tracks(log, device, KJ_VOLTAGE, &subject) > 0;
    if (count_tracks(log, device, KJ_POWER, named && *subject.text ? &subject : NULL))
        return NULL;
    if (!named && count_tracks(log, device, KJ_VOLTAGE, NULL) > 1 &&
        count_tracks(log, device, KJ_CURRENT, NULL) > 1)
        return NULL;
    for (const struct kj_track *track = log->tracks; track < log->tracks + log->track_count;
         track++)
        if (track->device == device && track->info.quantity == KJ_VOLTAGE &&
            (!named || has_subject(track, &subject)))
            return track;
    return NULL;
}

static void multiply(struct kj_log *log, struct kj_track *current, const struct kj_track *voltage)
{
    double highest_v = 0;
    for (size_t i = 0; i < current->count; i++) {
        current->readings[i].value *= voltage->readings[i].value;
        highest_v = fmax(highest_v, voltage->readings[i].value);
    }
    char *name = kj_format("%s * %s", voltage->info.name, current->info.name);
    KJ_SET_TEXT(current->info.name, name);
    if (highest_v > 90 && !current->has_power_factor)
        kj_log_note(log,
                    "\"%s\" is apparent power if the supply is AC, and so too high; log the "
                    "meter's watts instead.",
                    name);
    free(name);
}

static void derive_from_currents(struct kj_log *log)
{
    bool *derived = KJ_NEW(bool, log->track_count);
    for (size_t i = 0; i < log->track_count; i++) {
        struct kj_track *track = &log->tracks[i];
        const struct kj_track *voltage =
            track->info.quantity == KJ_CURRENT ? voltage_for(log, track) : NULL;
        if ((derived[i] = voltage != NULL))
            multiply(log, track, voltage);
    }
    for (size_t i = 0; i < log->track_count; i++)
        if (derived[i])
            log->tracks[i].info.quantity = KJ_POWER;
    free(derived);
}

/* Batteries, and shunts wired the other way round, count what is drawn as negative. */
static void turn_draw_positive(struct kj_log *log, struct kj_track *track)
{
    size_t negative = 0, varied = 0;
    for (size_t i = 0; i < track->count; i++) {
        if (track->readings[i].value > 0)
            return;
        negative += track->readings[i].value < 0;
        varied += track->readings[i].value < 0 &&
                  track->readings[i].value != -1; /* -1 is an error code */
    }
    if (!varied || 2 * negative < track->count)
        return;
    for (size_t i = 0; i < track->count; i++)
        track->readings[i].value = fabs(track->readings[i].value);
    kj_log_note(log,
                "\"%s\" is negative throughout and was read as power drawn; if it is power fed in, "
                "pick another with --column.",
                track->info.name);
}

/* Turns what is left in a battery into a running total of what was drawn. */
static void count_the_drop(struct kj_log *log, struct kj_track *track)
{
    double full_j = 0;
    for (size_t i = 0; i < track->count; i++)
        full_j = fmax(full_j, track->readings[i].value);
    for (size_t i = 0; i < track->count; i++)
        track->readings[i].value = full_j - track->readings[i].value;
    kj_log_note(
        log,
        "\"%s\" falls, and was read as the charge left in a battery; if it is the energy of "
        "each row, put \"delta\" in its name.",
        track->info.name);
}

/* A spreadsheet's column of power times the step in time. */
static bool adds_up_to_a_power(const struct kj_log *log, const struct kj_track *energy)
{
    struct kj_track per_row = *energy;
    per_row.info.sampling = KJ_AVERAGE;
    double per_row_w = kj_track_mean_power(&per_row), counted_w = kj_track_mean_power(energy);
    bool adds_up = false;
    for (const struct kj_track *track = log->tracks; track < log->tracks + log->track_count;
         track++) {
        if (track->device != energy->device || track->info.quantity != KJ_POWER)
            continue;
        double mean_w = kj_track_mean_power(track);
        if (fabs(counted_w - mean_w) < 0.2 * mean_w)
            return false;
        adds_up |= fabs(per_row_w - mean_w) < 0.05 * mean_w;
    }
    return adds_up;
}

/* A running total falls only when it wraps or is reset, and a charge does not rise. */
static bool holds_energy_per_row(struct kj_log *log, struct kj_track *track)
{
    if (log->format == KJ_PCM || kj_has_words(&track->words, "delta|interval|per sample|increment"))
        return true;
    bool named_total = kj_has_words(&track->words, "cumulative|counter|accumulated");
    if (!named_total && adds_up_to_a_power(log, track))
        return true;
    size_t falls = 0, rises = 0;
    for (size_t i = 1; i < track->count; i++) {
        falls += track->readings[i].value < track->readings[i - 1].value;
        rises += track->readings[i].value > track->readings[i - 1].value;
    }
    bool named_charge = kj_has_words(&track->words, "remaining|left|now|capacity|charge");
    if (named_charge ? falls > rises : falls > 1 && !rises) {
        count_the_drop(log, track);
        return false;
    }
    if (falls < 3 || 2 * falls < rises || named_total)
        return false;
    kj_log_note(log,
                "\"%s\" falls too often for a running total and was read as the energy of each "
                "row; put \"delta\" or \"cumulative\" in its name to settle that.",
                track->info.name);
    return true;
}

/* Power Gadget's totals start with its clock, one interval before the first row. */
static void start_at_zero(struct kj_track *track, double first_interval_s)
{
    KJ_APPEND(track->readings, track->count)->value = 0;
    memmove(track->readings + 1, track->readings, (track->count - 1) * sizeof *track->readings);
    track->readings[0] = (struct kj_reading){track->readings[1].time_s - first_interval_s, 0};
}

static void state_sampling(struct kj_log *log, struct kj_track *track)
{
    struct kj_sensor_info *info = &track->info;
    bool means = log->format == KJ_POWERMETRICS || log->format == KJ_POWER_GADGET;
    double spacing_s = kj_track_spacing(track);
    /* A log whose head was cut off does not begin with its clock. */
    bool from_start =
        log->first_interval_s > 0 && (log->first_interval_s < 3 * spacing_s || track->count == 1);
    if (info->quantity == KJ_ENERGY
            ? holds_energy_per_row(log, track)
            : means && (info->quantity == KJ_POWER || log->format == KJ_POWERMETRICS)) {
        info->sampling = KJ_AVERAGE;
        info->period_s = from_start ? log->first_interval_s : spacing_s;
    } else if (info->quantity == KJ_ENERGY && from_start) {
        start_at_zero(track, log->first_interval_s);
    } else if (log->format == KJ_NVIDIA_SMI && info->quantity == KJ_POWER &&
               kj_has_words(&track->words, "average")) {
        info->sampling = KJ_AVERAGE;
        info->window_s = 1;
    }
}

void kj_log_derive_power(struct kj_log *log)
{
    derive_from_currents(log);
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++) {
        if (track->info.quantity == KJ_POWER)
            turn_draw_positive(log, track);
        if (track->info.quantity == KJ_VOLTAGE && kj_has_words(&track->words, KJ_GPU_WORDS))
            track->info.scope = KJ_SCOPE_GPU;
        state_sampling(log, track);
    }
}
