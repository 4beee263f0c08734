/* The clocks and throttle reasons of Intel's GPUs, from Level Zero's Sysman. */
#include "os/windows/native.h"
#include "sensors/series.h"
#include "sensors/sysman/state.h"

enum { MOST = 16 };

/* Each gives 0 for success. */
static struct {
    int (*zesInit)(uint32_t flags);
    int (*zesDriverGet)(uint32_t *count, void **drivers);
    int (*zesDeviceGet)(void *driver, uint32_t *count, void **devices);
    int (*zesDevicePciGetProperties)(void *device, struct kj_zes_pci_properties *);
    int (*zesDeviceEnumFrequencyDomains)(void *device, uint32_t *count, void **domains);
    int (*zesFrequencyGetProperties)(void *domain, struct kj_zes_freq_properties *);
    int (*zesFrequencyGetRange)(void *domain, struct kj_zes_freq_range *);
    int (*zesFrequencyGetState)(void *domain, struct kj_zes_freq_state *);
} api;

#define BIND(name) (api.name = kj_library_symbol(library, #name))

static bool load(void)
{
    void *library = kj_library_open("ze_loader.dll");
    return library && BIND(zesInit) && BIND(zesDriverGet) && BIND(zesDeviceGet) &&
           BIND(zesDevicePciGetProperties) && BIND(zesDeviceEnumFrequencyDomains) &&
           BIND(zesFrequencyGetProperties) && BIND(zesFrequencyGetRange) &&
           BIND(zesFrequencyGetState) && api.zesInit(0) == 0;
}

struct gpu {
    void *domain;
    uint32_t granted, requested, throttle, limit;
};

static void emit_clock(struct kj_sensors *sensors, uint32_t id, int64_t time_ns, double megahertz)
{
    if (megahertz >= 0 && megahertz < 1e6)
        kj_emit_reading(sensors, id, time_ns, (int64_t)(megahertz + 0.5));
    else
        kj_emit_failure(sensors, id, time_ns);
}

static void read_state(struct kj_sensors *sensors, void *context, KJ_UNUSED bool fresh)
{
    const struct gpu *gpu = context;
    struct kj_zes_freq_state state = {.type = KJ_ZES_FREQ_STATE};
    bool known = api.zesFrequencyGetState(gpu->domain, &state) == 0;
    int64_t time_ns = kj_now_ns();
    emit_clock(sensors, gpu->granted, time_ns, known ? state.actual : -1);
    emit_clock(sensors, gpu->requested, time_ns, known ? state.requested : -1);
    if (known)
        kj_emit_reading(sensors, gpu->throttle, time_ns,
                        kj_sysman_throttle(state.throttle_reasons));
    else
        kj_emit_failure(sensors, gpu->throttle, time_ns);
}

static void read_limit(struct kj_sensors *sensors, void *context, KJ_UNUSED bool fresh)
{
    const struct gpu *gpu = context;
    struct kj_zes_freq_range range;
    bool known = api.zesFrequencyGetRange(gpu->domain, &range) == 0 && range.highest > 0;
    emit_clock(sensors, gpu->limit, kj_now_ns(), known ? range.highest : -1);
}

static uint32_t add_series(struct kj_sensors *sensors, const struct kj_sensor_info *gpu,
                           const char *suffix, enum kj_quantity quantity)
{
    struct kj_sensor_info info =
        kj_series_of(gpu, suffix, quantity, quantity == KJ_THROTTLE ? 1 : 1e6);
    return kj_sensor_add(sensors, &info);
}

static void add_domain(struct kj_sensors *sensors, struct kj_sensor_info info, void *domain,
                       double highest_mhz)
{
    struct gpu *gpu = kj_sensors_allocate(sensors, sizeof *gpu);
    if (!gpu)
        return;
    gpu->domain = domain;
    gpu->granted = add_series(sensors, &info, "clock", KJ_CLOCK);
    gpu->requested = add_series(sensors, &info, "clock-requested", KJ_CLOCK_REQUESTED);
    gpu->throttle = add_series(sensors, &info, "throttle", KJ_THROTTLE);
    gpu->limit = add_series(sensors, &info, "clock-limit", KJ_CLOCK_LIMIT);
    if (highest_mhz > 0)
        kj_constant_add(sensors, kj_series_of(&info, "clock-maximum", KJ_CLOCK_MAXIMUM, 1e6),
                        (int64_t)highest_mhz);
    kj_source_add(
        sensors,
        &(struct kj_source){.read = read_state, .state = gpu, .thread = "sysman", KJ_CLOCK_RATE});
    kj_source_add(
        sensors,
        &(struct kj_source){.read = read_limit, .state = gpu, .thread = "sysman", KJ_SETTING_RATE});
}

/* The first tile stands for a card that has several. */
static void add_device(struct kj_sensors *sensors, void *device)
{
    struct kj_zes_pci_properties pci = {.type = KJ_ZES_PCI_PROPERTIES};
    void *domains[MOST];
    uint32_t count = MOST;
    if (api.zesDevicePciGetProperties(device, &pci) ||
        api.zesDeviceEnumFrequencyDomains(device, &count, domains))
        return;
    for (uint32_t i = 0; i < count && i < MOST; i++) {
        struct kj_zes_freq_properties properties = {.type = KJ_ZES_FREQ_PROPERTIES};
        if (api.zesFrequencyGetProperties(domains[i], &properties) == 0 &&
            properties.domain == KJ_ZES_FREQ_DOMAIN_GPU) {
            add_domain(sensors, kj_sysman_describe(&pci), domains[i], properties.highest);
            return;
        }
    }
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     KJ_UNUSED struct kj_error *error)
{
    void *drivers[MOST], *devices[MOST];
    uint32_t driver_count = MOST;
    if (*options->sysroot || !load() || api.zesDriverGet(&driver_count, drivers))
        return true;
    for (uint32_t i = 0; i < driver_count && i < MOST; i++) {
        uint32_t count = MOST;
        if (api.zesDeviceGet(drivers[i], &count, devices))
            continue;
        for (uint32_t j = 0; j < count && j < MOST; j++)
            add_device(sensors, devices[j]);
    }
    return true;
}

const struct kj_backend kj_sysman_backend = {discover};
