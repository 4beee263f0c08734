/* The CPU's busy time and clocks. */
#include "sensors/linux/probe.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A few cores stand for their cluster, so that the cost does not grow with the machine. */
enum { CORES_READ = 4, MOST_CLUSTERS = 4, CORES_PER_TICK = 8 };

static const struct kj_sensor_info cpu = {.name = "cpu", .label = "CPU", .scope = KJ_SCOPE_CPU};

static bool decode_busy(struct kj_attribute *files, size_t count, int64_t *raw)
{
    enum { USER, NICE, SYSTEM, IDLE, WAITING, INTERRUPTS, SOFT_INTERRUPTS, COLUMNS };
    (void)count;
    char text[256];
    int64_t ticks[COLUMNS];
    kj_attribute_text(files, text, sizeof text);
    text[strcspn(text, "\n")] = '\0';
    if (strncmp(text, "cpu ", 4) != 0 || kj_parse_numbers(text, ticks, COLUMNS) != COLUMNS)
        return false;
    ticks[IDLE] = ticks[WAITING] = *raw = 0;
    for (size_t i = 0; i < COLUMNS; i++)
        if (__builtin_add_overflow(*raw, ticks[i], raw))
            return false;
    return true;
}

static int64_t count_cores(const struct kj_path *proc)
{
    FILE *file = fopen(kj_join(proc, "stat").text, "re");
    int64_t cores = 0;
    for (char line[512]; file && fgets(line, sizeof line, file) && strstr(line, "cpu");)
        cores += kj_matches("cpu[0-9]*", line);
    if (file)
        fclose(file);
    return cores ? cores : 1;
}

/* Only then is busy time needed finely, to tell the CPU's power from a kernel's. */
static bool is_cpu_measured(const struct kj_sensors *sensors)
{
    static const enum kj_scope scopes[] = {KJ_SCOPE_PACKAGE, KJ_SCOPE_SYSTEM, KJ_SCOPE_CPU,
                                           KJ_SCOPE_UNKNOWN};
    for (size_t i = 0; i < KJ_COUNT(scopes); i++)
        if (kj_readable_sensor(sensors, scopes[i]))
            return true;
    return false;
}

static void add_busy_time(struct kj_sensors *sensors, const char *sysroot)
{
    struct kj_path proc = kj_path("%s/proc", sysroot);
    kj_fact_from_file(sensors, "Linux", "kernel", &proc, "sys/kernel/osrelease");
    if (!kj_sysfs_has(&proc, "stat"))
        proc = kj_path("/proc");
    int64_t cores = count_cores(&proc);
    struct kj_sensor_info info =
        kj_series_of(&cpu, "busy", KJ_BUSY_TIME, 1 / (double)(sysconf(_SC_CLK_TCK) * cores));
    /* The kernel writes out every core's line for each read. */
    int64_t ticks = is_cpu_measured(sensors) ? 2 : 16;
    while (ticks * CORES_PER_TICK < cores && ticks < 32)
        ticks *= 2;
    kj_probe_series(sensors, info,
                    (struct kj_probe){&proc, .files = {"stat"}, .decode = decode_busy,
                                      .rates = {.interval_ns = ticks * KJ_TICK,
                                                .slowest_ns = 4 * ticks * KJ_TICK}});
}

struct cluster {
    int64_t top_khz;
    size_t fastest, count;
    size_t policies[1024];
};

static void add_cluster(struct kj_sensors *sensors, const struct kj_path *policies,
                        const struct cluster *cluster, struct kj_sensor_info subject,
                        const struct kj_path *folder)
{
    struct kj_probe probe = {folder, .decode = kj_decode_highest,
                             .rates = {.interval_ns = 4 * KJ_TICK, .slowest_ns = 32 * KJ_TICK}};
    struct kj_path files[CORES_READ];
    size_t count = cluster->count < CORES_READ ? cluster->count : CORES_READ;
    for (size_t i = 0; i < count; i++) {
        files[i] = kj_path("%s/scaling_cur_freq",
                           kj_path_name(&policies[cluster->policies[i * cluster->count / count]]));
        probe.files[i] = files[i].text;
    }
    kj_probe_series(sensors, kj_series_of(&subject, "clock", KJ_CLOCK, 1e3), probe);
    const struct kj_path *fastest = &policies[cluster->fastest];
    kj_probe_series(
        sensors, kj_series_of(&subject, "clock-limit", KJ_CLOCK_LIMIT, 1e3),
        (struct kj_probe){fastest, .files = {"scaling_max_freq"}, .rates = {KJ_SETTING_RATE}});
    if (cluster->top_khz)
        kj_constant_add(sensors, kj_series_of(&subject, "clock-maximum", KJ_CLOCK_MAXIMUM, 1e3),
                        cluster->top_khz);
    kj_fact_from_file(sensors, subject.name, "governor", fastest, "scaling_governor");
    kj_fact_from_file(sensors, subject.name, "driver", fastest, "scaling_driver");
    kj_fact_from_file(sensors, subject.name, "energy preference", fastest,
                      "energy_performance_preference");
}

/* Favoured cores have a slightly higher top clock than their kind; other kinds differ by more. */
static size_t sort_into_clusters(const struct kj_path *policies, size_t count,
                                 struct cluster *clusters)
{
    size_t found = 0;
    for (size_t i = 0; i < count && i < KJ_COUNT(clusters->policies); i++) {
        int64_t top_khz = kj_sysfs_number(&policies[i], "cpuinfo_max_freq", 0);
        if (top_khz < 0)
            continue;
        size_t at = 0;
        while (at < found && llabs(clusters[at].top_khz - top_khz) > top_khz / 8)
            at++;
        if (at == MOST_CLUSTERS)
            continue;
        struct cluster *cluster = &clusters[at];
        if (at == found || top_khz > cluster->top_khz) {
            cluster->top_khz = top_khz;
            cluster->fastest = i;
        }
        cluster->policies[cluster->count++] = i;
        found += at == found;
    }
    return found;
}

static void add_clocks(struct kj_sensors *sensors, const char *sysroot)
{
    size_t count;
    struct kj_path folder = kj_path("%s/sys/devices/system/cpu/cpufreq", sysroot);
    struct kj_path *policies = kj_sysfs_list(folder, "policy+([0-9])", &count);
    struct cluster *clusters = calloc(MOST_CLUSTERS, sizeof *clusters);
    size_t cluster_count = clusters ? sort_into_clusters(policies, count, clusters) : 0;
    for (size_t i = 0; i < cluster_count; i++) {
        struct kj_sensor_info subject = cpu;
        if (cluster_count > 1)
            snprintf(subject.name, sizeof subject.name, "cpu%s",
                     kj_path_name(&policies[clusters[i].policies[0]]) + strlen("policy"));
        add_cluster(sensors, policies, &clusters[i], subject, &folder);
    }
    free(clusters);
    free(policies);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    add_clocks(sensors, options->sysroot);
    add_busy_time(sensors, options->sysroot);
    struct kj_path firmware = kj_path("%s/sys/firmware/acpi", options->sysroot);
    kj_fact_from_file(sensors, "power", "plan", &firmware, "platform_profile");
    return true;
}

const struct kj_backend kj_cpu_backend = {discover};
