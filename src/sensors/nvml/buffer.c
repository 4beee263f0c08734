/* The driver's own buffer of power samples, whose stamps are on the wall clock. */
#include "sensors/nvml/card.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 512 };
#define USUAL_PERIOD_NS (20 * KJ_MILLISECOND)

struct buffer {
    const struct kj_card *card;
    int64_t period_ns;
    int64_t offset_ns, old_offset_ns; /* wall minus host, since and before its last step */
    int64_t mixed_until_ns;           /* the buffer may hold stamps from before that step */
    struct nvml_sample last;
    int64_t last_ns, drained_ns;
    int type;
    struct nvml_sample samples[MOST_SAMPLES];
};

static int64_t wall_offset_ns(void)
{
    for (int tries = 0;; tries++) {
        int64_t before_ns = kj_now_ns(), wall_ns = kj_wall_ns(), took_ns = kj_now_ns() - before_ns;
        if (took_ns < KJ_MILLISECOND / 10 || tries == 10)
            return wall_ns - before_ns - took_ns / 2;
    }
}

static bool notice_step(struct buffer *buffer)
{
    int64_t offset_ns = wall_offset_ns();
    if (llabs(offset_ns - buffer->offset_ns) < KJ_MILLISECOND)
        return false;
    buffer->old_offset_ns = buffer->offset_ns;
    buffer->offset_ns = offset_ns;
    buffer->mixed_until_ns = kj_now_ns() + MOST_SAMPLES * buffer->period_ns;
    return true;
}

static int by_stamp(const void *a, const void *b)
{
    uint64_t first = ((const struct nvml_sample *)a)->wall_us;
    uint64_t second = ((const struct nvml_sample *)b)->wall_us;
    return (first > second) - (first < second);
}

static int fetch(struct buffer *buffer, uint64_t after_us, uint32_t *count)
{
    const struct kj_card *card = buffer->card;
    *count = MOST_SAMPLES;
    int status = card->nvml->samples(card->handle, NVML_TOTAL_POWER_SAMPLES, after_us,
                                     &buffer->type, count, buffer->samples);
    if (status || *count > MOST_SAMPLES)
        *count = 0;
    return status;
}

static int64_t on_host(const struct nvml_sample *sample, int64_t offset_ns)
{
    return (int64_t)(sample->wall_us * 1000 - (uint64_t)offset_ns);
}

/* Around a step, a stamp belongs to the side that puts it nearer to its turn. */
static int64_t place(const struct buffer *buffer, const struct nvml_sample *sample, bool mixed)
{
    int64_t new_ns = on_host(sample, buffer->offset_ns);
    int64_t old_ns = on_host(sample, buffer->old_offset_ns);
    int64_t turn_ns = buffer->last_ns + buffer->period_ns;
    bool old = mixed && old_ns > buffer->last_ns && old_ns - turn_ns < llabs(new_ns - turn_ns);
    return old ? old_ns : new_ns;
}

static uint32_t first_unseen(const struct buffer *buffer, uint32_t count)
{
    for (uint32_t i = count; i > 0; i--)
        if (buffer->samples[i - 1].wall_us == buffer->last.wall_us)
            return i;
    return 0;
}

static void pass_on(struct kj_sensors *sensors, struct buffer *buffer, uint32_t count, bool mixed)
{
    int64_t latest_ns = kj_now_ns() + buffer->period_ns;
    for (uint32_t i = first_unseen(buffer, count); i < count; i++) {
        const struct nvml_sample *sample = &buffer->samples[i];
        int64_t raw = 0, time_ns = place(buffer, sample, mixed);
        if (time_ns <= buffer->last_ns || time_ns > latest_ns)
            continue;
        bool sound = kj_nvml_number(buffer->type, sample->value, &raw);
        kj_emit(sensors, KJ_RECORD_READING,
                &(struct kj_reading_record){buffer->card->board.id, !sound, time_ns, raw});
        buffer->last = *sample;
        buffer->last_ns = time_ns;
    }
}

static void drain(struct kj_sensors *sensors, void *state, bool fresh)
{
    struct buffer *buffer = state;
    int64_t now_ns = kj_now_ns();
    /* What the card did long before the sampler started is no picture of idle. */
    if (fresh && (!buffer->drained_ns || now_ns - buffer->drained_ns > 2 * KJ_SECOND))
        buffer->last_ns = now_ns - 3 * buffer->period_ns;
    buffer->drained_ns = now_ns;

    /* After a step back, the driver's filter by stamp would hide the new samples. */
    notice_step(buffer);
    bool mixed = now_ns < buffer->mixed_until_ns;
    uint32_t count;
    int status = fetch(buffer, mixed ? 0 : buffer->last.wall_us, &count);
    /* The next call that works makes up for a failed one, unless the buffer has run over. */
    if (status && now_ns - buffer->last_ns > 100 * buffer->period_ns) {
        kj_emit_failure(sensors, buffer->card->board.id, now_ns);
        buffer->last_ns = now_ns;
    }
    if (notice_step(buffer))
        return;
    if (!mixed)
        qsort(buffer->samples, count, sizeof *buffer->samples, by_stamp);
    pass_on(sensors, buffer, count, mixed);
}

/* Whether the buffer is being filled, with stamps that we understand. Learns its period. */
static bool probe(struct buffer *buffer)
{
    uint32_t count;
    for (int tries = 0; fetch(buffer, 0, &count) == NVML_NOT_FOUND && tries < 3; tries++)
        kj_sleep_until(kj_now_ns() + USUAL_PERIOD_NS);
    if (!count)
        return false;
    struct nvml_sample *samples = buffer->samples;
    qsort(samples, count, sizeof *samples, by_stamp);
    int64_t age_ns = kj_now_ns() - on_host(&samples[count - 1], buffer->offset_ns);
    if (age_ns < -USUAL_PERIOD_NS || age_ns > KJ_SECOND)
        return false;
    if (count > 8) {
        for (uint32_t i = 0; i + 1 < count; i++)
            samples[i].wall_us = samples[i + 1].wall_us - samples[i].wall_us;
        qsort(samples, count - 1, sizeof *samples, by_stamp);
        buffer->period_ns = (int64_t)(samples[count / 2].wall_us + 50) / 100 * 100000;
    }
    return buffer->period_ns > 0 && buffer->period_ns <= 200 * KJ_MILLISECOND;
}

bool kj_card_add_buffer(struct kj_sensors *sensors, struct kj_card *card)
{
    struct buffer *buffer = kj_sensors_allocate(sensors, sizeof *buffer);
    if (!buffer || !card->nvml->samples)
        return false;
    buffer->card = card;
    buffer->period_ns = USUAL_PERIOD_NS;
    buffer->offset_ns = wall_offset_ns();
    if (!probe(buffer))
        return false;
    card->board.period_s = (double)buffer->period_ns / 1e9;
    KJ_SET_TEXT(card->board.response, card->capability == 90 ? "nvidia-hopper" : "");
    if (kj_sensor_add(sensors, &card->board))
        kj_source_add(sensors, &(struct kj_source){.read = drain,
                                                   .state = buffer,
                                                   .interval_ns = 24 * KJ_TICK,
                                                   .slowest_ns = 72 * KJ_TICK,
                                                   .settle_ns = 150 * KJ_MILLISECOND,
                                                   .thread = "nvml"});
    return true;
}
