/* The way from the sources to the sink. */
#include "sensors/registry.h"

static void send_newest(struct kj_sensors *sensors, struct kj_sensor *sensor)
{
    kj_put(&sensors->sink, KJ_RECORD_READING, &sensor->newest);
    sensor->sent_ns = sensor->newest.time_ns;
    sensor->held = false;
}

static void take_reading(struct kj_sensors *sensors, const struct kj_reading_record *reading)
{
    if (!reading->sensor || reading->sensor > sensors->sensors.count)
        return;
    struct kj_sensor *sensor = sensors->sensors.items[reading->sensor - 1];
    bool repeats = sensor->newest.sensor && !kj_measures_energy(&sensor->info) &&
                   reading->failed == sensor->newest.failed && reading->raw == sensor->newest.raw;
    if (sensor->held && !repeats)
        send_newest(sensors, sensor);
    sensor->newest = *reading;
    sensor->held = true;
    if (!repeats || (uint64_t)reading->time_ns - (uint64_t)sensor->sent_ns >= KJ_SECOND)
        send_newest(sensors, sensor);
}

void kj_emit(struct kj_sensors *sensors, enum kj_record_type type, const void *record)
{
    pthread_mutex_lock(&sensors->lock);
    if (sensors->sink.put && type == KJ_RECORD_READING)
        take_reading(sensors, record);
    else if (sensors->sink.put)
        kj_put(&sensors->sink, type, record);
    pthread_mutex_unlock(&sensors->lock);
}

void kj_emit_reading(struct kj_sensors *sensors, uint32_t id, int64_t time_ns, int64_t raw)
{
    kj_emit(sensors, KJ_RECORD_READING,
            &(struct kj_reading_record){.sensor = id, .time_ns = time_ns, .raw = raw});
}

void kj_emit_failure(struct kj_sensors *sensors, uint32_t id, int64_t time_ns)
{
    kj_emit(sensors, KJ_RECORD_READING,
            &(struct kj_reading_record){.sensor = id, .failed = true, .time_ns = time_ns});
}

void kj_outage_track(struct kj_sensors *sensors, uint32_t id, struct kj_outage *outage,
                     const char *cause, bool fresh)
{
    int64_t now_ns = kj_now_ns();
    /* A long outage goes out in pieces, so that a recording that is cut short names it too. */
    if (cause == outage->cause && !fresh && now_ns - outage->since_ns < KJ_SECOND)
        return;
    if (outage->cause && id)
        kj_emit(sensors, KJ_RECORD_GAP,
                &(struct kj_gap_record){id, outage->since_ns, now_ns, outage->cause});
    *outage = (struct kj_outage){cause, now_ns};
}

void kj_sink_attach(struct kj_sensors *sensors, struct kj_sink sink)
{
    pthread_mutex_lock(&sensors->lock);
    sensors->sink = sink;
    for (size_t i = 0; i < sensors->sensors.count; i++) {
        struct kj_sensor *sensor = sensors->sensors.items[i];
        sensor->newest.sensor = 0;
        sensor->held = false;
        kj_put(&sink, KJ_RECORD_SENSOR, &sensor->info);
    }
    for (size_t i = 0; i < sensors->facts.count; i++) {
        const struct kj_kept_fact *fact = sensors->facts.items[i];
        kj_put(&sink, KJ_RECORD_FACT, &(struct kj_fact_record){fact->key, fact->value});
    }
    pthread_mutex_unlock(&sensors->lock);
}

void kj_sink_catch_up(struct kj_sensors *sensors)
{
    pthread_mutex_lock(&sensors->lock);
    for (size_t i = 0; i < sensors->sensors.count; i++) {
        struct kj_sensor *sensor = sensors->sensors.items[i];
        if (sensor->held)
            send_newest(sensors, sensor);
    }
    pthread_mutex_unlock(&sensors->lock);
}

void kj_sink_detach(struct kj_sensors *sensors)
{
    pthread_mutex_lock(&sensors->lock);
    sensors->sink = (struct kj_sink){0};
    pthread_mutex_unlock(&sensors->lock);
}
