/* The list of sensors and sources. */
#include "sensors/registry.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool append(struct kj_sensors *sensors, struct kj_pointers *list, void *item)
{
    void **items = item ? realloc(list->items, (list->count + 1) * sizeof *items) : NULL;
    if (!items) {
        sensors->out_of_memory = true;
        return false;
    }
    list->items = items;
    items[list->count++] = item;
    return true;
}

static void *append_new(struct kj_sensors *sensors, struct kj_pointers *list, size_t size)
{
    void *item = calloc(1, size);
    if (append(sensors, list, item))
        return item;
    free(item);
    return NULL;
}

static void append_text(struct kj_sensors *sensors, struct kj_pointers *list, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = append_new(sensors, list, size);
    if (copy)
        memcpy(copy, text, size);
}

static void free_all(struct kj_pointers *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void *kj_sensors_allocate(struct kj_sensors *sensors, size_t size)
{
    pthread_mutex_lock(&sensors->lock);
    void *memory = append_new(sensors, &sensors->allocations, size);
    pthread_mutex_unlock(&sensors->lock);
    return memory;
}

size_t kj_sensors_count(const struct kj_sensors *sensors)
{
    return sensors->sensors.count;
}

const struct kj_sensor_info *kj_sensors_info(const struct kj_sensors *sensors, size_t index)
{
    return &((const struct kj_sensor *)sensors->sensors.items[index])->info;
}

const struct kj_sensor_info *kj_sensor_named(const struct kj_sensors *sensors, const char *name)
{
    for (size_t i = 0; i < kj_sensors_count(sensors); i++)
        if (!strcmp(kj_sensors_info(sensors, i)->name, name))
            return kj_sensors_info(sensors, i);
    return NULL;
}

static bool is_taken(const struct kj_sensors *sensors, const char *name)
{
    for (size_t i = 0; i < sensors->left_out.count; i++)
        if (!strcmp(sensors->left_out.items[i], name))
            return true;
    return kj_sensor_named(sensors, name) != NULL;
}

static bool matches(const char *pattern, const char *name)
{
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool is_wanted(const struct kj_sensors *sensors, const struct kj_sensor_info *info)
{
    for (size_t i = 0; i < sensors->patterns.count; i++)
        if (matches(sensors->patterns.items[i], info->name))
            return true;
    return !sensors->patterns.count || !kj_measures_energy(info);
}

static void describe(struct kj_sensors *sensors, const struct kj_sensor_info *info)
{
    ((struct kj_sensor *)sensors->sensors.items[info->id - 1])->info = *info;
    if (sensors->sink.put)
        kj_put(&sensors->sink, KJ_RECORD_SENSOR, info);
}

uint32_t kj_sensor_add(struct kj_sensors *sensors, struct kj_sensor_info *info)
{
    char stem[KJ_NAME_SIZE - 12];
    KJ_SET_TEXT(stem, info->name);
    pthread_mutex_lock(&sensors->lock);
    for (unsigned copy = 2; is_taken(sensors, info->name); copy++)
        snprintf(info->name, sizeof info->name, "%s.%u", stem, copy);
    info->id = 0;
    if (!is_wanted(sensors, info)) {
        append_text(sensors, &sensors->left_out, info->name);
    } else if (append_new(sensors, &sensors->sensors, sizeof(struct kj_sensor))) {
        info->id = (uint32_t)sensors->sensors.count;
        describe(sensors, info);
    }
    pthread_mutex_unlock(&sensors->lock);
    return info->id;
}

void kj_sensor_update(struct kj_sensors *sensors, const struct kj_sensor_info *info)
{
    pthread_mutex_lock(&sensors->lock);
    if (info->id)
        describe(sensors, info);
    pthread_mutex_unlock(&sensors->lock);
}

void kj_source_add(struct kj_sensors *sensors, const struct kj_source *source)
{
    struct kj_source *copy = append_new(sensors, &sensors->sources, sizeof *copy);
    if (copy)
        *copy = *source;
    else if (source->close)
        source->close(source->state);
}

uint32_t kj_clock_add(struct kj_sensors *sensors)
{
    pthread_mutex_lock(&sensors->lock);
    uint32_t id = ++sensors->clocks;
    pthread_mutex_unlock(&sensors->lock);
    return id;
}

void kj_fact_add(struct kj_sensors *sensors, const char *key, const char *value)
{
    pthread_mutex_lock(&sensors->lock);
    struct kj_kept_fact *fact = append_new(sensors, &sensors->facts, sizeof *fact);
    if (fact) {
        KJ_SET_TEXT(fact->key, key);
        KJ_SET_TEXT(fact->value, value);
    }
    pthread_mutex_unlock(&sensors->lock);
}

int64_t kj_sensors_settle_ns(const struct kj_sensors *sensors)
{
    int64_t longest_ns = 0;
    for (size_t i = 0; i < sensors->sources.count; i++) {
        const struct kj_source *source = sensors->sources.items[i];
        if (source->settle_ns > longest_ns)
            longest_ns = source->settle_ns;
    }
    return longest_ns;
}

static bool check_choice(const struct kj_sensors *sensors, const char *pattern,
                         struct kj_error *error)
{
    for (size_t i = 0; i < kj_sensors_count(sensors); i++) {
        const struct kj_sensor_info *info = kj_sensors_info(sensors, i);
        if (kj_measures_energy(info) && matches(pattern, info->name))
            return true;
    }
    return KJ_FAIL(error, "no sensor of energy is named '%s'; `kerjoule sensors` lists the names",
                   pattern);
}

bool kj_check_sysroot(const char *sysroot, struct kj_error *error)
{
    struct stat status;
    if (!*sysroot)
        return true;
    if (stat(sysroot, &status))
        return KJ_FAIL(error, "--sysroot %s: %s; give the folder that holds sys/", sysroot,
                       strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return KJ_FAIL(error,
                       "--sysroot %s is not a folder; if it is a capture, unpack it with `tar -xf` "
                       "and give the folder that holds sys/",
                       sysroot);
    return true;
}

static bool discover(struct kj_sensors *sensors, struct kj_sensor_options options,
                     struct kj_error *error)
{
    if (!options.sysroot || !strcmp(options.sysroot, "/"))
        options.sysroot = "";
    if (!kj_check_sysroot(options.sysroot, error))
        return false;
    for (size_t i = 0; i < options.names.count; i++)
        append_text(sensors, &sensors->patterns, options.names.items[i]);
    for (const struct kj_backend *const *backend = kj_backends; *backend; backend++)
        if (!(*backend)->discover(sensors, &options, error))
            return false;
    if (sensors->out_of_memory)
        return KJ_FAIL(error, "out of memory while looking for sensors");
    for (size_t i = 0; i < options.names.count; i++)
        if (!check_choice(sensors, options.names.items[i], error))
            return false;
    return true;
}

struct kj_sensors *kj_sensors_open(const struct kj_sensor_options *options, struct kj_error *error)
{
    struct kj_sensors *sensors = calloc(1, sizeof *sensors);
    if (!sensors) {
        kj_set_error(error, "out of memory while looking for sensors");
        return NULL;
    }
    pthread_mutex_init(&sensors->lock, NULL);
    if (discover(sensors, *options, error))
        return sensors;
    kj_sensors_close(sensors);
    return NULL;
}

void kj_sensors_close(struct kj_sensors *sensors)
{
    if (!sensors)
        return;
    kj_sampler_stop(sensors);
    for (size_t i = sensors->sources.count; i--;) {
        const struct kj_source *source = sensors->sources.items[i];
        if (source->close)
            source->close(source->state);
    }
    free_all(&sensors->sensors);
    free_all(&sensors->sources);
    free_all(&sensors->facts);
    free_all(&sensors->allocations);
    free_all(&sensors->left_out);
    free_all(&sensors->patterns);
    pthread_mutex_destroy(&sensors->lock);
    free(sensors);
}
