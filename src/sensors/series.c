#include "sensors/series.h"

struct kj_sensor_info kj_series_of(const struct kj_sensor_info *device, const char *suffix,
                                   enum kj_quantity quantity, double scale)
{
    bool counts = quantity == KJ_ENERGY || quantity == KJ_BUSY_TIME || quantity == KJ_IDLE_TIME;
    struct kj_sensor_info info = {.quantity = quantity,
                                  .sampling = counts ? KJ_COUNTER : KJ_POINT,
                                  .scope = device->scope,
                                  .hardware = device->hardware,
                                  .scale = scale};
    snprintf(info.name, sizeof info.name, "%s-%s", device->name, suffix);
    KJ_SET_TEXT(info.label, device->label);
    return info;
}

const struct kj_sensor_info *kj_readable_sensor(const struct kj_sensors *sensors,
                                                enum kj_scope scope)
{
    for (size_t i = 0; i < kj_sensors_count(sensors); i++) {
        const struct kj_sensor_info *info = kj_sensors_info(sensors, i);
        if (kj_measures_energy(info) && info->scope == scope && !*info->problem)
            return info;
    }
    return NULL;
}

int64_t kj_last_resort_settle_ns(const struct kj_sensors *sensors, int64_t settle_ns)
{
    bool better = kj_readable_sensor(sensors, KJ_SCOPE_PACKAGE) ||
                  kj_readable_sensor(sensors, KJ_SCOPE_BOARD) ||
                  kj_readable_sensor(sensors, KJ_SCOPE_GPU);
    return better ? 0 : settle_ns;
}

struct constant {
    uint32_t id;
    int64_t raw;
};

static void read_constant(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    const struct constant *constant = state;
    kj_emit_reading(sensors, constant->id, kj_now_ns(), constant->raw);
}

void kj_constant_add(struct kj_sensors *sensors, struct kj_sensor_info info, int64_t raw)
{
    struct constant *constant = kj_sensors_allocate(sensors, sizeof *constant);
    if (!constant)
        return;
    *constant = (struct constant){kj_sensor_add(sensors, &info), raw};
    kj_source_add(sensors, &(struct kj_source){.read = read_constant,
                                               .state = constant,
                                               .interval_ns = 1024 * KJ_TICK});
}
