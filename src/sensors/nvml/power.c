/* Chooses among the ways in which a card tells its power. */
#include "sensors/nvml/card.h"

static bool query_instant(const struct kj_card *card, int64_t *raw)
{
    struct nvml_field field = {.id = NVML_FIELD_POWER_INSTANT};
    return card->nvml->fields && !card->nvml->fields(card->handle, 1, &field) && !field.status &&
           kj_nvml_number(field.type, field.value, raw);
}

static bool query_usage(const struct kj_card *card, int64_t *raw)
{
    uint32_t milliwatts;
    if (!card->nvml->power || card->nvml->power(card->handle, &milliwatts))
        return false;
    *raw = milliwatts;
    return true;
}

static bool query_energy(const struct kj_card *card, int64_t *raw)
{
    return card->nvml->energy && !card->nvml->energy(card->handle, (uint64_t *)raw);
}

static const struct generation {
    int from, to; /* compute capability */
    const char *response;
    double period_s, settle_s;
} generations[] = {
    {30, 39, "nvidia-kepler", 0.015, 1},        {50, 59, "nvidia-kepler", 0.1, 1},
    {60, 72, "nvidia-volta", 0.02, 0.1},        {75, 75, "nvidia-100ms", 0.1, 0.22},
    {80, 80, "nvidia-instant-25ms", 0.1, 0.22}, {86, 89, "nvidia-100ms", 0.1, 0.22},
    {90, 90, "nvidia-instant-25ms", 0.1, 0.22},
};
static const struct generation unknown_generation = {.response = "", 0.1, 0.22};
static const struct generation one_second_mean = {.response = "nvidia-average", 0.1, 1.2};

static const struct generation *generation_of(const struct kj_card *card)
{
    for (size_t i = 0; i < KJ_COUNT(generations); i++)
        if (card->capability >= generations[i].from && card->capability <= generations[i].to)
            return &generations[i];
    return &unknown_generation;
}

static bool add_polled(struct kj_sensors *sensors, struct kj_card *card)
{
    int64_t raw;
    kj_card_query *query = query_instant(card, &raw) ? query_instant : query_usage;
    if (query == query_usage && !query_usage(card, &raw))
        return false;
    const struct generation *generation = generation_of(card);
    if (query == query_usage && card->capability > 80) {
        generation = &one_second_mean;
        card->board.sampling = KJ_AVERAGE;
        card->board.window_s = 1;
    }
    KJ_SET_TEXT(card->board.response, generation->response);
    card->board.period_s = generation->period_s;
    kj_card_poll(sensors, card, kj_sensor_add(sensors, &card->board), query,
                 (struct kj_source){.interval_ns = KJ_TICK,
                                    .slowest_ns = 4 * KJ_TICK,
                                    .settle_ns = (int64_t)(generation->settle_s * 1e9),
                                    .thread = "nvml"});
    return true;
}

/* A read costs milliseconds, and frequent ones delay the driver's own samples. Beside a better
 * sensor it only checks the total, for which a read every second or two among all cards is enough.
 */
static bool add_counter(struct kj_sensors *sensors, struct kj_card *card, bool alone)
{
    int64_t raw;
    if (!query_energy(card, &raw))
        return false;
    struct kj_sensor_info *counter = &card->counter;
    *counter = kj_series_of(&card->board, "counter", KJ_ENERGY, 1e-3);
    counter->limit_w = card->board.limit_w;
    counter->gain_error = card->board.gain_error;
    counter->period_s = 0.1;
    KJ_SET_TEXT(counter->response, "nvidia-counter");
    struct kj_source rates = {.interval_ns = (2 * card->card_count - 1) * KJ_SECOND,
                              .thread = "nvml counter"};
    if (!alone)
        KJ_SET_TEXT(counter->repeats, card->board.name);
    if (alone || !card->board.id) {
        rates.interval_ns = 5 * KJ_TICK;
        rates.slowest_ns = KJ_SECOND;
        rates.settle_ns = 220 * KJ_MILLISECOND;
    }
    kj_card_poll(sensors, card, kj_sensor_add(sensors, counter), query_energy, rates);
    return true;
}

void kj_card_add_power(struct kj_sensors *sensors, struct kj_card *card)
{
    uint32_t milliwatts;
    if (card->nvml->limit && !card->nvml->limit(card->handle, &milliwatts))
        card->board.limit_w = milliwatts / 1e3;
    bool has_power = kj_card_add_buffer(sensors, card) || add_polled(sensors, card);
    if (add_counter(sensors, card, !has_power) || has_power)
        return;
    KJ_SET_TEXT(card->board.problem,
                "its driver reports neither power nor energy, as on virtual GPUs and some GeForce "
                "cards; try a newer driver, or measure it from outside with --meter");
    kj_sensor_add(sensors, &card->board);
}
