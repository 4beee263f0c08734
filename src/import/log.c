#include "import/log.h"

#include "os/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 256, MOST_TRACKS = 1024, MOST_READINGS = 150000000 };

uint32_t kj_log_add_device(struct kj_log *log)
{
    if (log->device_count == MOST_DEVICES) {
        kj_lines_refuse(log->lines, log->lines->number,
                        "the log is past the limit of %d devices; split it", MOST_DEVICES);
        return KJ_NONE;
    }
    KJ_APPEND(log->devices, log->device_count)->latest_s = NAN;
    return (uint32_t)log->device_count - 1;
}

uint32_t kj_log_add_track(struct kj_log *log, const char *name, enum kj_quantity quantity,
                          enum kj_scope scope, uint32_t device)
{
    if (log->track_count == MOST_TRACKS) {
        kj_lines_refuse(log->lines, 0,
                        "the log is past the limit of %d sensors; pick some with --column",
                        MOST_TRACKS);
        return KJ_NONE;
    }
    struct kj_track *track = KJ_APPEND(log->tracks, log->track_count);
    track->info = (struct kj_sensor_info){.quantity = quantity,
                                          .sampling = quantity == KJ_ENERGY ? KJ_COUNTER : KJ_POINT,
                                          .scope = scope,
                                          .scale = 1};
    KJ_SET_TEXT(track->info.name, name);
    track->words = kj_split_words(name);
    track->device = device;
    return (uint32_t)log->track_count - 1;
}

void kj_log_start_row(struct kj_log *log, uint32_t index, double time_s)
{
    struct kj_log_device *device = &log->devices[index];
    double fall_s = device->latest_s - time_s;
    device->rises += fall_s < 0;
    device->falls += fall_s > 0;
    if (fall_s > device->largest_fall_s) {
        device->largest_fall_s = fall_s;
        device->fall_line = log->lines->number;
    }
    device->latest_s = time_s;
    log->row_count++;
}

bool kj_log_add_reading(struct kj_log *log, uint32_t index, double time_s, double value)
{
    if (++log->reading_count > MOST_READINGS)
        return KJ_REFUSE(log->lines, log->lines->number,
                         "the log is past the limit of %d million readings; split it",
                         MOST_READINGS / 1000000);
    struct kj_track *track = &log->tracks[index];
    *KJ_APPEND(track->readings, track->count) = (struct kj_reading){time_s, value};
    track->row = log->row_count;
    return true;
}

bool kj_log_put(struct kj_log *log, const char *name, enum kj_quantity quantity,
                enum kj_scope scope, struct kj_reading reading)
{
    uint32_t index = 0;
    while (index < log->track_count &&
           (log->tracks[index].info.quantity != quantity ||
            strncmp(log->tracks[index].info.name, name, KJ_NAME_SIZE - 1) != 0))
        index++;
    if (index == log->track_count && kj_log_add_track(log, name, quantity, scope, 0) == KJ_NONE)
        return false;
    return log->tracks[index].row == log->row_count ||
           kj_log_add_reading(log, index, reading.time_s, reading.value);
}

void kj_log_note(struct kj_log *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = kj_format_list(format, arguments);
    va_end(arguments);
    kj_recording_add_note(log->recording, kj_format("%s: %s", log->lines->path, sentence));
    free(sentence);
}

void kj_log_free(struct kj_log *log)
{
    for (size_t i = 0; i < log->track_count; i++)
        free(log->tracks[i].readings);
    free(log->tracks);
    free(log->devices);
    free(log->pauses);
    free(log->columns);
}

double kj_track_mean_power(const struct kj_track *track)
{
    double joules = 0, seconds = 0;
    for (size_t i = 1; i < track->count; i++) {
        struct kj_reading before = track->readings[i - 1], reading = track->readings[i];
        double span_s = reading.time_s - before.time_s, gain_j = reading.value;
        if (track->info.quantity == KJ_POWER)
            gain_j = span_s * (track->info.sampling == KJ_POINT ? (before.value + reading.value) / 2
                                                                : reading.value);
        else if (track->info.sampling == KJ_COUNTER)
            gain_j -= before.value;
        if (gain_j >= 0) {
            joules += gain_j;
            seconds += span_s;
        }
    }
    return seconds > 0 ? joules / seconds : NAN;
}

struct kj_words kj_track_subject(const struct kj_track *track)
{
    /* The E of "E-Cluster Power" is a name; that of "E (J)" is a symbol. */
    struct kj_words subject = track->words;
    if (!kj_has_words(&subject, "power|energy|voltage|current"))
        subject = kj_other_words(&subject, "p|e|i|u");
    /* Vin and Iin, or U1 and I1, are about the same. */
    const char *rest = subject.text + 1;
    if (*subject.text && strchr("viup", *subject.text)) {
        struct kj_words shorter = kj_split_words(rest);
        if (kj_is_digit(*rest) || kj_is_one_of(kj_other_words(&shorter, "").text, "in|out"))
            subject = shorter;
    }
    return kj_other_words(&subject,
                          "power|pwr|energy|voltage|current|curr|draw|drawn|usage|used|consumption|"
                          "consumed|cumulative|cum|accumulated|counter|delta|interval|instant|"
                          "instantaneous|inst|average|avg|mean|raw|smoothed|filtered|rolling|rms|"
                          "moving|running|median|active|real|reading|value|measured");
}
