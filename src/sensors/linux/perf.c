/* RAPL through perf_event, which some machines allow where powercap's files are root's alone. */
#include "sensors/linux/sysfs.h"
#include "sensors/rapl.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_PLACES = 64 };

struct counter {
    uint32_t id;
    int handle;
};

/* One CPU that stands for a package or a die. */
struct place {
    int64_t cpu, package;
    char name[48];
    const struct place *first_die; /* set if that one has the same counters */
};

static const struct event {
    const char *name, *domain;
} events[] = {{"energy-pkg", "package"},
              {"energy-cores", "core"},
              {"energy-gpu", "uncore"},
              {"energy-ram", "dram"},
              {"energy-psys", "psys"}};

static void read_counter(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    const struct counter *counter = state;
    struct kj_reading_record reading = {.sensor = counter->id};
    reading.failed = read(counter->handle, &reading.raw, sizeof reading.raw) != sizeof reading.raw;
    reading.time_ns = kj_now_ns();
    kj_emit(sensors, KJ_RECORD_READING, &reading);
}

static void close_counter(void *state)
{
    close(((const struct counter *)state)->handle);
}

/* AMD and Hygon count by the package, yet some kernels before 6.12 offer that count on every die.
 */
static bool dies_share_counters(void)
{
    char model[64];
    struct kj_path cpus = kj_path("/sys/devices/system/cpu");
    return KJ_SYSFS_TEXT(&cpus, "modalias", model) && kj_matches("cpu:type:x86,ven000[29]*", model);
}

/* The mask is a list such as "0,24" or "0-1". */
static size_t find_places(const struct kj_path *unit, struct place *places)
{
    char mask[512], *end;
    size_t count = 0;
    KJ_SYSFS_TEXT(unit, "cpumask", mask);
    for (const char *at = mask; (at = strpbrk(at, "0123456789")); at = end) {
        long cpu = strtol(at, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : cpu;
        for (; cpu <= last && count < MOST_PLACES; cpu++, count++) {
            struct kj_path topology = kj_path("/sys/devices/system/cpu/cpu%ld/topology", cpu);
            places[count].cpu = cpu;
            places[count].package =
                kj_sysfs_number(&topology, "physical_package_id", (int64_t)count);
        }
    }
    bool shared = dies_share_counters();
    for (size_t i = 0; i < count; i++) {
        int die = 0, dies = 0;
        places[i].first_die = NULL;
        for (size_t j = 0; j < count; j++) {
            if (places[j].package != places[i].package)
                continue;
            if (shared && !dies && j < i)
                places[i].first_die = &places[j];
            dies++;
            die += j < i;
        }
        int length = snprintf(places[i].name, sizeof places[i].name, "%d", (int)places[i].package);
        if (dies > 1)
            snprintf(places[i].name + length, sizeof places[i].name - (size_t)length, "-die-%d",
                     die);
    }
    return count;
}

/* The program that we are loaded into may have set a locale with decimal commas. */
static double read_scale(const struct kj_path *unit, const struct event *event)
{
    char text[64];
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return 0;
    KJ_SYSFS_TEXT(unit, kj_path("events/%s.scale", event->name).text, text);
    double scale = strtod_l(text, NULL, plain);
    freelocale(plain);
    return scale;
}

static void explain(struct kj_sensor_info *info, int cause)
{
    if (cause == EACCES || cause == EPERM)
        KJ_SET_TEXT(info->problem,
                    "no permission to open RAPL's perf event; run kerjoule with sudo (the "
                    "program still runs as you), or allow it with `sudo sysctl "
                    "kernel.perf_event_paranoid=0`");
    else
        snprintf(info->problem, sizeof info->problem,
                 "cannot open RAPL's perf event: %s; try `sudo modprobe intel_rapl_msr`",
                 strerror(cause));
}

/* Virtual machines offer events that never count. */
static bool starts_counting(int handle)
{
    uint64_t count = 0;
    for (int tries = 0; read(handle, &count, sizeof count) > 0 && !count && tries < 8; tries++)
        kj_sleep_until(kj_now_ns() + 2 * KJ_MILLISECOND);
    return count > 0;
}

static void add_event(struct kj_sensors *sensors, const struct kj_path *unit,
                      const struct event *event, const struct place *place)
{
    char text[64];
    KJ_SYSFS_TEXT(unit, kj_path("events/%s", event->name).text, text);
    const char *config = strstr(text, "event=");
    struct kj_sensor_info info = kj_rapl_describe(event->domain, place->name);
    info.scale = read_scale(unit, event);
    if (place->first_die) {
        struct kj_sensor_info first = kj_rapl_describe(event->domain, place->first_die->name);
        KJ_SET_TEXT(info.repeats, first.name);
    }
    /* Powercap has the same counters. It may name dies where this names only packages. */
    const struct kj_sensor_info *same = kj_sensor_named(sensors, info.name);
    const struct kj_sensor_info *covered =
        same ? same : kj_sensor_named(sensors, kj_path("%s-die-0", info.name).text);
    struct counter *counter = kj_sensors_allocate(sensors, sizeof *counter);
    if (!config || !(info.scale > 0) || (covered && !*covered->problem) || !counter)
        return;
    struct perf_event_attr request = {.type = (uint32_t)kj_sysfs_number(unit, "type", -1),
                                      .size = sizeof request,
                                      .config = strtoull(config + strlen("event="), NULL, 0)};
    counter->handle =
        (int)syscall(SYS_perf_event_open, &request, -1, (int)place->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (counter->handle < 0) {
        explain(&info, errno);
        if (!covered)
            kj_sensor_add(sensors, &info);
        return;
    }
    if (info.scope != KJ_SCOPE_GPU && !starts_counting(counter->handle)) {
        close(counter->handle);
        return;
    }
    counter->id = info.id = same ? same->id : kj_sensor_add(sensors, &info);
    kj_sensor_update(sensors, &info);
    kj_source_add(sensors, &(struct kj_source){.read = counter->id ? read_counter : NULL,
                                               .close = close_counter,
                                               .state = counter,
                                               KJ_RAPL_RATES});
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct kj_path unit = kj_path("/sys/bus/event_source/devices/power");
    struct place places[MOST_PLACES];
    size_t count = *options->sysroot ? 0 : find_places(&unit, places);
    for (const struct event *event = events; count && event < events + KJ_COUNT(events); event++) {
        /* Every package offers the platform's one counter. */
        if (!strcmp(event->domain, "psys"))
            add_event(sensors, &unit, event, &(struct place){.cpu = places[0].cpu});
        else
            for (size_t i = 0; i < count; i++)
                add_event(sensors, &unit, event, &places[i]);
    }
    return true;
}

const struct kj_backend kj_perf_backend = {discover};
