/* One NVIDIA card, and the files that add its series. */
#pragma once

#include "sensors/nvml/library.h"
#include "sensors/series.h"

struct kj_card {
    const struct kj_nvml *nvml;
    void *handle;
    uint32_t card_count;
    int capability; /* 90 for compute capability 9.0; 0 if unknown */
    struct kj_sensor_info board, counter;
};

typedef bool kj_card_query(const struct kj_card *card, int64_t *raw);

/* Reads sensor `id` by the query. Of `rates`, the times and the thread are used. */
void kj_card_poll(struct kj_sensors *sensors, const struct kj_card *card, uint32_t id,
                  kj_card_query *query, struct kj_source rates);

/* Adds the board's power by the driver's sample buffer. False if the card has none. */
bool kj_card_add_buffer(struct kj_sensors *sensors, struct kj_card *card);
/* Adds the best source of the board's power, and its energy counter. */
void kj_card_add_power(struct kj_sensors *sensors, struct kj_card *card);
void kj_card_add_status(struct kj_sensors *sensors, struct kj_card *card);
