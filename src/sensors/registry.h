/* The state that discovery and the sampler share. */
#pragma once

#include "sensors/backend.h"

struct kj_sensor {
    struct kj_sensor_info info;
    /* The newest reading, which is held back while it repeats the one last sent. */
    struct kj_reading_record newest;
    int64_t sent_ns;
    bool held;
};

struct kj_kept_fact {
    char key[KJ_NAME_SIZE], value[KJ_NAME_SIZE];
};

struct kj_pointers {
    void **items;
    size_t count;
};

struct kj_sensors {
    pthread_mutex_t lock; /* over the lists and the sink */
    struct kj_pointers sensors, sources, facts, allocations;
    struct kj_pointers left_out; /* names */
    struct kj_pointers patterns; /* the names that the user chose */
    uint32_t clocks;
    bool out_of_memory;
    struct kj_sink sink; /* without `put` while stopped */
    struct kj_sampler *sampler;
};

/* Ends with NULL. */
extern const struct kj_backend *const kj_backends[];

/* Sends the descriptions and facts, and from then on all that is emitted. */
void kj_sink_attach(struct kj_sensors *sensors, struct kj_sink sink);
void kj_sink_detach(struct kj_sensors *sensors);
/* Sends the readings that are held back. */
void kj_sink_catch_up(struct kj_sensors *sensors);
