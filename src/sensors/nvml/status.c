/* A card's clock, what holds it down, its temperature, limits and users. */
#include "sensors/nvml/card.h"

static bool take(int status, const uint32_t *value, int64_t *raw)
{
    if (!status)
        *raw = *value;
    return !status;
}

static bool query_clock(const struct kj_card *card, int64_t *raw)
{
    uint32_t value;
    return card->nvml->clock &&
           take(card->nvml->clock(card->handle, NVML_CLOCK_SM, &value), &value, raw);
}

static bool query_throttle(const struct kj_card *card, int64_t *raw)
{
    enum {
        APPLICATION_CLOCKS = 0x2,
        POWER_CAP = 0x4,
        ANY_HARDWARE = 0x8,
        SYNC_BOOST = 0x10,
        SOFTWARE_HEAT = 0x20,
        HARDWARE_HEAT = 0x40,
        POWER_BRAKE = 0x80,
        DISPLAY_CLOCK = 0x100,
    };
    uint64_t bits;
    if (!card->nvml->reasons || card->nvml->reasons(card->handle, &bits))
        return false;
    if (bits & (HARDWARE_HEAT | POWER_BRAKE))
        bits &= ~(uint64_t)ANY_HARDWARE;
    *raw = (bits & POWER_CAP ? KJ_THROTTLE_POWER : 0) |
           (bits & (SOFTWARE_HEAT | HARDWARE_HEAT) ? KJ_THROTTLE_HEAT : 0) |
           (bits & POWER_BRAKE ? KJ_THROTTLE_CURRENT : 0) |
           (bits & (APPLICATION_CLOCKS | DISPLAY_CLOCK) ? KJ_THROTTLE_SETTING : 0) |
           (bits & (ANY_HARDWARE | SYNC_BOOST) ? KJ_THROTTLE_OTHER : 0);
    return true;
}

static bool query_temperature(const struct kj_card *card, int64_t *raw)
{
    uint32_t value;
    return card->nvml->temperature &&
           take(card->nvml->temperature(card->handle, NVML_TEMPERATURE_GPU, &value), &value, raw);
}

static bool query_limit(const struct kj_card *card, int64_t *raw)
{
    uint32_t value;
    return card->nvml->limit && take(card->nvml->limit(card->handle, &value), &value, raw);
}

static bool query_load(const struct kj_card *card, int64_t *raw)
{
    struct nvml_utilization load;
    return card->nvml->utilization &&
           take(card->nvml->utilization(card->handle, &load), &load.gpu, raw);
}

static bool query_processes(const struct kj_card *card, int64_t *raw)
{
    if (!card->nvml->processes)
        return false;
    uint32_t count = 0;
    int status = card->nvml->processes(card->handle, &count, NULL);
    return take(status == NVML_INSUFFICIENT_SIZE ? NVML_SUCCESS : status, &count, raw);
}

static const struct {
    const char *suffix;
    enum kj_quantity quantity;
    double scale;
    kj_card_query *query;
    struct kj_source rates;
} polled[] = {
    {"clock", KJ_CLOCK, 1e6, query_clock, {KJ_CLOCK_RATE, .thread = "nvml"}},
    {"throttle", KJ_THROTTLE, 1, query_throttle, {KJ_CLOCK_RATE, .thread = "nvml"}},
    {"temperature", KJ_TEMPERATURE, 1, query_temperature, {KJ_STATE_RATE, .thread = "nvml"}},
    {"load", KJ_LOAD, 0.01, query_load, {KJ_SETTING_RATE, .thread = "nvml"}},
    {"limit", KJ_POWER_LIMIT, 1e-3, query_limit, {KJ_SETTING_RATE, .thread = "nvml"}},
    {"processes", KJ_PROCESSES, 1, query_processes, {KJ_SETTING_RATE, .thread = "nvml"}},
};

/* Readings far above the limit are rejected, so the description follows a limit that is raised. */
static void follow_limit(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    struct kj_card *card = state;
    int64_t milliwatts;
    if (!query_limit(card, &milliwatts) || (double)milliwatts / 1e3 <= card->board.limit_w)
        return;
    card->board.limit_w = card->counter.limit_w = (double)milliwatts / 1e3;
    kj_sensor_update(sensors, &card->board);
    kj_sensor_update(sensors, &card->counter);
}

void kj_card_add_status(struct kj_sensors *sensors, struct kj_card *card)
{
    const struct kj_nvml *nvml = card->nvml;
    struct kj_sensor_info gpu = card->board;
    gpu.scope = KJ_SCOPE_GPU;
    for (size_t i = 0; i < KJ_COUNT(polled); i++) {
        int64_t raw;
        struct kj_sensor_info info =
            kj_series_of(&gpu, polled[i].suffix, polled[i].quantity, polled[i].scale);
        if (polled[i].query(card, &raw))
            kj_card_poll(sensors, card, kj_sensor_add(sensors, &info), polled[i].query,
                         polled[i].rates);
    }
    uint32_t value;
    if (nvml->maximum_clock && !nvml->maximum_clock(card->handle, NVML_CLOCK_SM, &value))
        kj_constant_add(sensors, kj_series_of(&gpu, "clock-maximum", KJ_CLOCK_MAXIMUM, 1e6), value);
    if (nvml->default_limit && !nvml->default_limit(card->handle, &value))
        kj_constant_add(sensors, kj_series_of(&gpu, "limit-default", KJ_POWER_DEFAULT, 1e-3),
                        value);
    kj_source_add(sensors,
                  &(struct kj_source){
                      .read = follow_limit, .state = card, KJ_SETTING_RATE, .thread = "nvml"});
}
