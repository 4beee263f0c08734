/* The Energy Meter Interface, through which Windows 11 gives RAPL's counters to any user. */
#include "os/windows/native.h"
#include "sensors/emi/channels.h"
#include "sensors/rapl.h"

#include <cfgmgr32.h>
#include <winioctl.h>

#define REQUEST(number) CTL_CODE(FILE_DEVICE_UNKNOWN, number, METHOD_BUFFERED, FILE_READ_ACCESS)
enum { VERSION = REQUEST(0), METADATA_SIZE = REQUEST(1), METADATA = REQUEST(2) };
enum { MEASUREMENT = REQUEST(3), MOST_CHANNELS = 512 };

/* Longer than Windows' tick. A meter that has nothing new after this is taken for a slow one. */
#define QUICK_NS (20 * KJ_MILLISECOND)
#define SLOW_SETTLE_NS (2 * KJ_SECOND)

struct channel {
    struct kj_sensor_info info;
    struct kj_emi_measurement first, second; /* at discovery */
    uint64_t sent_time;
};

struct meter {
    struct meter *next;
    HANDLE device;
    bool slow;
    size_t count;
    struct channel channels[];
};

static bool ask(HANDLE device, DWORD request, void *answer, size_t size)
{
    DWORD given;
    return DeviceIoControl(device, request, NULL, 0, answer, (DWORD)size, &given, NULL) &&
           (given == size || request == METADATA);
}

static bool measure(const struct meter *meter, struct kj_emi_measurement *measurements)
{
    return ask(meter->device, MEASUREMENT, measurements, meter->count * sizeof *measurements);
}

static void read_meter(struct kj_sensors *sensors, void *state, KJ_UNUSED bool fresh)
{
    struct meter *meter = state;
    struct kj_emi_measurement now[MOST_CHANNELS];
    int64_t before_ns = kj_now_ns();
    bool measured = measure(meter, now);
    int64_t time_ns = before_ns + (kj_now_ns() - before_ns) / 2;
    for (size_t i = 0; i < meter->count; i++) {
        struct channel *channel = &meter->channels[i];
        uint32_t id = *channel->info.problem ? 0 : channel->info.id;
        if (!measured) {
            kj_emit_failure(sensors, id, time_ns);
        } else if (now[i].time != channel->sent_time) {
            channel->sent_time = now[i].time;
            kj_emit_reading(sensors, id, time_ns, (int64_t)now[i].picowatt_hours);
        }
    }
}

static void close_meter(void *meter)
{
    CloseHandle(((struct meter *)meter)->device);
}

static size_t list_channels(HANDLE device, struct kj_emi_channel *channels)
{
    uint16_t version;
    uint32_t size;
    if (!ask(device, VERSION, &version, sizeof version) ||
        !ask(device, METADATA_SIZE, &size, sizeof size))
        return 0;
    uint8_t *metadata = calloc(1, size);
    size_t count = metadata && ask(device, METADATA, metadata, size)
                       ? kj_emi_parse(version, metadata, size, channels, MOST_CHANNELS)
                       : 0;
    free(metadata);
    return count;
}

static void add_unreadable(struct kj_sensors *sensors, const char *problem)
{
    struct kj_sensor_info info = {.name = "emi", .label = "energy meter", .quantity = KJ_ENERGY};
    KJ_SET_TEXT(info.problem, problem);
    kj_sensor_add(sensors, &info);
}

/* NULL if it has nothing for us. Channels that are left out have no name. */
static struct meter *open_meter(struct kj_sensors *sensors, const wchar_t *path)
{
    HANDLE device = CreateFileW(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                OPEN_EXISTING, 0, NULL);
    if (device == INVALID_HANDLE_VALUE) {
        add_unreadable(sensors, "Windows does not let it be opened; try an elevated prompt");
        return NULL;
    }
    struct kj_emi_channel channels[MOST_CHANNELS];
    size_t count = list_channels(device, channels), wanted = 0;
    if (!count)
        add_unreadable(sensors, "its driver's list of channels cannot be read; update the driver");
    struct meter *meter =
        kj_sensors_allocate(sensors, sizeof *meter + count * sizeof *meter->channels);
    for (size_t i = 0; meter && i < count; i++)
        wanted += kj_emi_describe(&channels[i], &meter->channels[i].info);
    if (!wanted) {
        CloseHandle(device);
        return NULL;
    }
    meter->device = device;
    meter->count = count;
    return meter;
}

static struct meter *open_meters(struct kj_sensors *sensors)
{
    GUID kind = {0x45bd8344, 0x7ed6, 0x49cf, {0xa4, 0x40, 0xc2, 0x76, 0xc9, 0x33, 0xb0, 0x53}};
    const ULONG present = CM_GET_DEVICE_INTERFACE_LIST_PRESENT;
    ULONG length = 0;
    CM_Get_Device_Interface_List_SizeW(&length, &kind, NULL, present);
    wchar_t *paths = calloc(length + 1, sizeof *paths);
    if (paths && length)
        CM_Get_Device_Interface_ListW(&kind, NULL, paths, length, present);
    if (paths && !*paths)
        add_unreadable(sensors, "Windows offers none here. The CPU's counters need Windows 11, "
                                "outside a virtual machine");
    struct meter *meters = NULL, **last = &meters;
    for (const wchar_t *path = paths; path && *path; path += wcslen(path) + 1)
        if ((*last = open_meter(sensors, path)))
            last = &(*last)->next;
    free(paths);
    return meters;
}

static void take_look(struct meter *meters, bool again)
{
    for (struct meter *meter = meters; meter; meter = meter->next) {
        struct kj_emi_measurement now[MOST_CHANNELS];
        bool measured = measure(meter, now);
        for (size_t i = 0; i < meter->count; i++) {
            struct channel *channel = &meter->channels[i];
            if (measured)
                *(again ? &channel->second : &channel->first) = now[i];
            else
                KJ_SET_TEXT(channel->info.problem, "its driver gives no readings; update it");
        }
    }
}

/* A processor of several dies shows one counter once for each, as one package or as several. */
static const struct channel *original_of(const struct meter *meters, const struct channel *channel)
{
    for (const struct meter *meter = meters; meter; meter = meter->next)
        for (const struct channel *other = meter->channels; other < meter->channels + meter->count;
             other++) {
            if (other == channel)
                return NULL;
            bool same_name = strcmp(other->info.name, channel->info.name) == 0;
            if (*other->info.name && other->info.scope == channel->info.scope &&
                ((same_name && *channel->info.response) ||
                 kj_emi_is_same_counter(other->first.picowatt_hours, channel->first.picowatt_hours,
                                        other->second.picowatt_hours)))
                return other;
        }
    return NULL;
}

static void add_meter(struct kj_sensors *sensors, const struct meter *meters, struct meter *meter)
{
    for (struct channel *channel = meter->channels; channel < meter->channels + meter->count;
         channel++) {
        struct kj_sensor_info *info = &channel->info;
        if (!*info->name)
            continue;
        const struct channel *original = original_of(meters, channel);
        if (original)
            KJ_SET_TEXT(info->repeats, original->info.name);
        if (*info->response && !*info->problem && !channel->second.picowatt_hours)
            KJ_SET_TEXT(info->problem, "it has never counted, so this processor lacks it");
        channel->sent_time = UINT64_MAX;
        if (meter->slow) {
            *info->response = '\0';
            info->period_s = 0;
        }
        kj_sensor_add(sensors, info);
    }
    struct kj_source source = {
        .read = read_meter, .close = close_meter, .state = meter, KJ_RAPL_RATES};
    if (meter->slow)
        source.settle_ns = SLOW_SETTLE_NS;
    kj_source_add(sensors, &source);
}

static bool is_slow(const struct meter *meter)
{
    struct kj_emi_measurement now[MOST_CHANNELS];
    if (!measure(meter, now))
        return false;
    for (size_t i = 0; i < meter->count; i++)
        if (now[i].time != meter->channels[i].second.time)
            return false;
    return true;
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     KJ_UNUSED struct kj_error *error)
{
    struct meter *meters = *options->sysroot ? NULL : open_meters(sensors);
    take_look(meters, false);
    take_look(meters, true);
    if (meters)
        kj_sleep_until(kj_now_ns() + QUICK_NS);
    for (struct meter *meter = meters; meter; meter = meter->next) {
        meter->slow = is_slow(meter);
        add_meter(sensors, meters, meter);
    }
    return true;
}

const struct kj_backend kj_emi_backend = {discover};
