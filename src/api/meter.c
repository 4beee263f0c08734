#include "api/meter.h"

#include "os/memory.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Thread_local struct kj_error kj_thread_error;

const char *kj_last_error(void)
{
    return kj_thread_error.text;
}

/* Beside the folder of the library, or else where it was built to be installed. */
static void find_data_folder(char folder[PATH_MAX])
{
    static const char anchor;
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(&anchor, &library) && realpath(library.dli_fname, path)) {
        snprintf(folder, PATH_MAX, "%s/share/kerjoule", dirname(dirname(path)));
        if (access(folder, F_OK) == 0)
            return;
    }
    snprintf(folder, PATH_MAX, "%s", KJ_PREFIX "/share/kerjoule");
}

static bool open_sensors(struct kj_meter *meter, struct kj_meter_options options)
{
    char data_folder[PATH_MAX];
    find_data_folder(data_folder);
    struct kj_sensor_options chosen = {.sysroot = options.sysroot,
                                       .data_folder = data_folder,
                                       .names = {(const char **)options.sensors, 0},
                                       .boards = {&options.board, options.board != NULL}};
    while (options.sensors && options.sensors[chosen.names.count])
        chosen.names.count++;
    meter->chosen = chosen.names.count;
    meter->sensors = kj_sensors_open(&chosen, &kj_thread_error);
    return meter->sensors;
}

static bool add_probes(struct kj_meter *meter)
{
    size_t count = 1;
    for (size_t i = 0; i < kj_sensors_count(meter->sensors); i++)
        count += kj_measures_energy(kj_sensors_info(meter->sensors, i));
    meter->probes = calloc(count, sizeof *meter->probes);
    meter->uses = calloc(count, sizeof *meter->uses);
    meter->energies = calloc(count, sizeof *meter->energies);
    if (!meter->probes || !meter->uses || !meter->energies)
        return KJ_FAIL(&kj_thread_error, "out of memory");
    for (size_t i = 0; i < kj_sensors_count(meter->sensors); i++) {
        const struct kj_sensor_info *info = kj_sensors_info(meter->sensors, i);
        if (!kj_measures_energy(info))
            continue;
        struct kj_channel *channel = &meter->probes[meter->count].channel;
        kj_channel_init(channel, info);
        meter->uses[meter->count++] =
            (struct kj_sensor_use){.info = &channel->info, .readable = !*info->problem};
    }
    kj_choose_counted(meter->uses, meter->count);
    return true;
}

static bool has_sensor(const struct kj_meter *meter)
{
    bool any = false;
    for (size_t i = 0; i < meter->count; i++)
        any |= meter->uses[i].verdict == KJ_COUNTED;
    if (!meter->count)
        return KJ_FAIL(&kj_thread_error,
                       "this machine has no sensor of energy; `kerjoule sensors` says what to try");
    return any || KJ_FAIL(&kj_thread_error, "no sensor can be read, such as %s: %s",
                          meter->uses[0].info->name, meter->uses[0].info->problem);
}

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct kj_meter *meter = context;
    const struct kj_reading_record *reading = record;
    const struct kj_gap_record *gap = record;
    pthread_mutex_lock(&meter->lock);
    for (size_t i = 0; i < meter->count; i++) {
        struct kj_channel *channel = &meter->probes[i].channel;
        if (type == KJ_RECORD_READING && reading->sensor == channel->info.id) {
            kj_channel_add(channel,
                           (struct kj_reading){
                               kj_meter_time_s(meter, reading->time_ns),
                               reading->failed ? NAN : (double)reading->raw * channel->info.scale});
        } else if (type == KJ_RECORD_GAP && (!gap->sensor || gap->sensor == channel->info.id)) {
            channel->newest.unknown_s += (double)(gap->to_ns - gap->from_ns) / 1e9;
            KJ_SET_TEXT(channel->cause, gap->cause);
        }
    }
    kj_saving_put(meter, type, record);
    pthread_mutex_unlock(&meter->lock);
}

static void release(struct kj_meter *meter)
{
    kj_sensors_close(meter->sensors);
    pthread_mutex_destroy(&meter->lock);
    free(meter->probes);
    free(meter->uses);
    free(meter->energies);
    free(meter->path);
    free(meter);
}

struct kj_meter *kj_meter_open(const struct kj_meter_options *options)
{
    struct kj_meter_options given = options ? *options : (struct kj_meter_options){0};
    struct kj_meter *meter = calloc(1, sizeof *meter);
    if (!meter) {
        kj_set_error(&kj_thread_error, "out of memory");
        return NULL;
    }
    meter->process = kj_process_id();
    meter->origin_ns = kj_now_ns();
    pthread_mutex_init(&meter->lock, NULL);
    if (open_sensors(meter, given) && add_probes(meter) && has_sensor(meter) &&
        (!given.recording || kj_saving_open(meter, given.recording)) &&
        kj_sampler_start(meter->sensors, (struct kj_sink){put, meter}, &kj_thread_error)) {
        kj_plan_rests(meter);
        kj_saving_start(meter);
        return meter;
    }
    if (meter->file)
        fclose(meter->file);
    release(meter);
    return NULL;
}

int kj_meter_close(struct kj_meter *meter)
{
    /* In the child of a fork, the threads are gone and the file is the parent's. */
    if (!meter || meter->process != kj_process_id())
        return 0;
    if (meter->in_window)
        kj_end();
    kj_saving_end(meter);
    kj_sampler_stop(meter->sensors);
    bool saved = kj_saving_close(meter);
    release(meter);
    return saved ? 0 : -1;
}
