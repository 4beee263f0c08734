/* Which sensors measure which device, and so which are counted. */
#include "analysis/steps.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

typedef bool sensor_test(const struct kj_result *, const struct kj_device_info *, uint32_t sensor);

static bool both_state(const char *a, const char *b)
{
    return *a && *b;
}

bool kj_same_hardware(const struct kj_hardware_id *a, const struct kj_hardware_id *b)
{
    return (*a->uuid && strcmp(a->uuid, b->uuid) == 0) || (*a->pci && strcmp(a->pci, b->pci) == 0);
}

bool kj_other_hardware(const struct kj_hardware_id *a, const struct kj_hardware_id *b)
{
    return !kj_same_hardware(a, b) && (both_state(a->uuid, b->uuid) || both_state(a->pci, b->pci));
}

static bool is_identified(const struct kj_hardware_id *id)
{
    return *id->uuid || *id->pci;
}

bool kj_measures_device(const struct kj_device_row *device, uint32_t sensor)
{
    for (size_t i = 0; i < device->sensor_count; i++)
        if (device->sensors[i] == sensor)
            return true;
    return false;
}

static const struct kj_sensor_info *info_of(const struct kj_result *result, uint32_t sensor)
{
    return result->uses[sensor].info;
}

static uint32_t outermost(const struct kj_result *result, uint32_t sensor)
{
    for (size_t depth = 0; depth < result->sensor_count; depth++) {
        const struct kj_sensor_use *use = &result->uses[sensor];
        if (use->verdict != KJ_INSIDE && use->verdict != KJ_REPEATS)
            break;
        sensor = (uint32_t)use->other;
    }
    return sensor;
}

static bool is_on_gpu(const struct kj_result *result, const struct kj_hardware_id *hardware)
{
    for (uint32_t i = 0; i < result->sensor_count; i++)
        if (info_of(result, i)->scope == KJ_SCOPE_GPU &&
            kj_same_hardware(&info_of(result, i)->hardware, hardware))
            return true;
    return false;
}

static bool by_address(const struct kj_result *result, const struct kj_device_info *device,
                       uint32_t sensor)
{
    return kj_same_hardware(&info_of(result, sensor)->hardware, &device->hardware);
}

static bool built_in_gpu(const struct kj_result *result, const struct kj_device_info *device,
                         uint32_t sensor)
{
    const struct kj_sensor_info *info = info_of(result, sensor);
    return device->type == KJ_DEVICE_GPU && device->integrated && info->scope == KJ_SCOPE_GPU &&
           !is_identified(&info->hardware);
}

static bool own_package(const struct kj_result *result, const struct kj_device_info *device,
                        uint32_t sensor)
{
    return info_of(result, sensor)->scope == KJ_SCOPE_PACKAGE &&
           (device->type == KJ_DEVICE_CPU || (device->type == KJ_DEVICE_GPU && device->integrated));
}

static bool own_cores(const struct kj_result *result, const struct kj_device_info *device,
                      uint32_t sensor)
{
    return device->type == KJ_DEVICE_CPU && info_of(result, sensor)->scope == KJ_SCOPE_CPU;
}

/* A board that nothing rules out. Nothing rules out a meter that the user attached. */
static bool possible_board(const struct kj_result *result, const struct kj_device_info *device,
                           uint32_t sensor)
{
    const struct kj_sensor_info *info = info_of(result, sensor);
    if (kj_other_hardware(&info->hardware, &device->hardware))
        return false;
    if (info->scope == KJ_SCOPE_GPU)
        return device->type == KJ_DEVICE_UNKNOWN ||
               (device->type == KJ_DEVICE_GPU && !device->integrated && !*info->parent);
    if (info->scope != KJ_SCOPE_BOARD || !is_identified(&info->hardware))
        return info->scope == KJ_SCOPE_BOARD;
    if (device->type == KJ_DEVICE_ACCELERATOR)
        return !is_on_gpu(result, &info->hardware);
    return device->type != KJ_DEVICE_CPU && !device->integrated;
}

static bool unstated_scope(const struct kj_result *result,
                           __attribute__((unused)) const struct kj_device_info *device,
                           uint32_t sensor)
{
    return info_of(result, sensor)->scope == KJ_SCOPE_UNKNOWN;
}

/* For a kernels file, or where the user named the sensors. */
static bool whatever_counts(const struct kj_result *result, const struct kj_device_info *device,
                            uint32_t sensor)
{
    const struct kj_sensor_use *use = &result->uses[sensor];
    bool chosen = kj_recording_fact(result->recording, KJ_CHOSEN_FACT) &&
                  !kj_other_hardware(&use->info->hardware, &device->hardware);
    return (device->type == KJ_DEVICE_UNKNOWN || chosen) && use->verdict == KJ_COUNTED;
}

static bool whole_system(const struct kj_result *result,
                         __attribute__((unused)) const struct kj_device_info *device,
                         uint32_t sensor)
{
    return info_of(result, sensor)->scope == KJ_SCOPE_SYSTEM;
}

/* Adds the sensors that pass, each by the best of its repeats, without those inside others. */
static void attach(struct kj_result *result, struct kj_device_row *device, sensor_test *passes)
{
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_use *use = &result->uses[i];
        if (!use->readable || use->info->node != device->info->node ||
            !passes(result, device->info, i))
            continue;
        uint32_t best = use->verdict == KJ_REPEATS ? (uint32_t)use->other : i;
        const struct kj_sensor_use *chosen = &result->uses[best];
        bool inside =
            chosen->verdict == KJ_INSIDE && passes(result, device->info, (uint32_t)chosen->other);
        if (!inside && !kj_measures_device(device, best))
            *KJ_APPEND(device->sensors, device->sensor_count) = best;
    }
}

/* "GPU 1" is also "gpu1" and "cuda:1". */
static bool same_index(const char *label, const char *name)
{
    const char *index = name + strcspn(name, "0123456789");
    return *index && strncmp(label, "GPU ", 4) == 0 && strcmp(label + 4, index) == 0;
}

/* A kernels file may name its devices as the log does. */
static void prefer_namesakes(const struct kj_result *result, struct kj_device_row *device)
{
    size_t kept = 0;
    for (size_t i = 0; *device->info->name && i < device->sensor_count; i++) {
        const struct kj_sensor_info *info = info_of(result, device->sensors[i]);
        if (strcmp(info->name, device->info->name) == 0 ||
            strcmp(info->label, device->info->name) == 0 ||
            same_index(info->label, device->info->name))
            device->sensors[kept++] = device->sensors[i];
    }
    device->sensor_count = kept ? kept : device->sensor_count;
}

static bool is_one_board(const struct kj_result *result, const struct kj_device_row *device)
{
    for (size_t i = 1; i < device->sensor_count; i++) {
        const struct kj_sensor_info *first = info_of(result, device->sensors[0]);
        const struct kj_sensor_info *other = info_of(result, device->sensors[i]);
        if (kj_other_hardware(&first->hardware, &other->hardware) ||
            strcmp(first->label, other->label) != 0)
            return false;
    }
    return true;
}

static void match_device(struct kj_result *result, struct kj_device_row *device)
{
    static sensor_test *const best_first[] = {by_address,      built_in_gpu,   own_package,
                                              own_cores,       possible_board, unstated_scope,
                                              whatever_counts, whole_system};
    for (size_t i = 0; i < KJ_COUNT(best_first) && !device->sensor_count; i++) {
        attach(result, device, best_first[i]);
        if (best_first[i] != possible_board && best_first[i] != unstated_scope)
            continue;
        prefer_namesakes(result, device);
        if (best_first[i] == possible_board && !is_one_board(result, device)) {
            kj_warn(result,
                    "Nothing says whether %s or %s measures the kernels, so they have no energy. "
                    "Choose the right one with --sensor, or give a kernels file a device column.",
                    info_of(result, device->sensors[0])->name,
                    info_of(result, device->sensors[device->sensor_count - 1])->name);
            device->sensor_count = 0;
            device->ambiguous = true;
            return;
        }
    }
}

static bool is_accelerator(const struct kj_sensor_info *info)
{
    return info->scope == KJ_SCOPE_BOARD || info->scope == KJ_SCOPE_GPU ||
           info->scope == KJ_SCOPE_UNKNOWN ||
           (info->scope != KJ_SCOPE_PACKAGE && is_identified(&info->hardware));
}

/* The library says so of the accelerators that its measurements left out. */
static bool was_found_idle(const struct kj_result *result, uint32_t sensor)
{
    char key[2 * KJ_NAME_SIZE];
    snprintf(key, sizeof key, KJ_IDLE_FACT, info_of(result, sensor)->name);
    return kj_recording_fact(result->recording, key);
}

static void mark_unused(struct kj_result *result)
{
    bool unsure = false;
    for (uint32_t i = 0; i < result->sensor_count; i++)
        result->uses[i].unused = is_accelerator(info_of(result, i)) &&
                                 (result->kernel_count || was_found_idle(result, i));
    for (size_t i = 0; i < result->device_count; i++) {
        const struct kj_device_row *device = &result->devices[i];
        unsure |= device->ambiguous;
        for (size_t j = 0; j < device->sensor_count; j++) {
            struct kj_sensor_use *use = &result->uses[outermost(result, device->sensors[j])];
            use->unused = false;
            use->needed = true;
        }
    }
    for (uint32_t i = 0; unsure && i < result->sensor_count; i++)
        result->uses[i].unused = false;
}

/* Kernels that are measured on the whole system can add up only to the whole system. */
static void count_system_if_used(struct kj_result *result, uint32_t node)
{
    uint32_t system = KJ_NONE;
    for (size_t i = 0; i < result->device_count; i++) {
        const struct kj_device_row *device = &result->devices[i];
        for (size_t j = 0; device->info->node == node && j < device->sensor_count; j++) {
            if (info_of(result, device->sensors[j])->scope == KJ_SCOPE_SYSTEM) {
                system = device->sensors[j];
                result->uses[system].verdict = KJ_COUNTED;
            }
        }
    }
    for (uint32_t i = 0; system != KJ_NONE && i < result->sensor_count; i++) {
        struct kj_sensor_use *use = &result->uses[i];
        if (use->verdict == KJ_COUNTED && use->info->node == node &&
            use->info->scope != KJ_SCOPE_SYSTEM) {
            use->verdict = KJ_INSIDE;
            use->other = system;
        }
    }
}

static void choose_on_each_node(struct kj_result *result)
{
    for (uint32_t first = 0, end = 0; first < result->sensor_count; first = end) {
        uint32_t node = info_of(result, first)->node;
        while (end < result->sensor_count && info_of(result, end)->node == node)
            end++;
        kj_choose_counted(result->uses + first, end - first);
        for (uint32_t i = first; i < end; i++)
            result->uses[i].other += first;
        count_system_if_used(result, node);
    }
}

void kj_match_sensors(struct kj_result *result)
{
    choose_on_each_node(result);
    for (size_t i = 0; i < result->device_count; i++)
        if (result->devices[i].used)
            match_device(result, &result->devices[i]);
    mark_unused(result);
    choose_on_each_node(result);
}

bool kj_describes_device(const struct kj_result *result, const struct kj_sensor_info *series,
                         uint32_t index)
{
    const struct kj_device_row *device = &result->devices[index];
    if (series->node != device->info->node)
        return false;
    if (is_identified(&series->hardware)) {
        for (size_t i = 0; i < device->sensor_count; i++)
            if (kj_same_hardware(&series->hardware, &info_of(result, device->sensors[i])->hardware))
                return true;
        if (kj_same_hardware(&series->hardware, &device->info->hardware))
            return true;
        /* An older driver of a built-in GPU gives no address; it is not the card with a sensor. */
        bool has_own_sensor = false;
        for (uint32_t i = 0; i < result->sensor_count; i++)
            has_own_sensor |= kj_measures_energy(info_of(result, i)) &&
                              kj_same_hardware(&series->hardware, &info_of(result, i)->hardware);
        return device->info->type == KJ_DEVICE_GPU && !has_own_sensor &&
               !kj_other_hardware(&series->hardware, &device->info->hardware);
    }
    if (device->info->type == KJ_DEVICE_CPU)
        return series->scope == KJ_SCOPE_CPU || series->scope == KJ_SCOPE_PACKAGE;
    /* A GPU without an address is a built-in one, so it is not a card. */
    if (series->scope == KJ_SCOPE_GPU)
        return device->info->type == KJ_DEVICE_UNKNOWN ||
               (device->info->type == KJ_DEVICE_GPU && device->info->integrated);
    return series->scope == KJ_SCOPE_BOARD || series->scope == KJ_SCOPE_UNKNOWN;
}
