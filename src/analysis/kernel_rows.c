/* Merges what each process saw into one row per device, kernel and size. */
#include "analysis/names.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 8192, MOST_ROWS = 500000 };

struct kind_key {
    const struct kj_kind *kind;
    uint32_t index, device;
};

static bool same_device(const struct kj_device_info *a, const struct kj_device_info *b)
{
    if (a->node != b->node)
        return false;
    if (kj_same_hardware(&a->hardware, &b->hardware))
        return a->partition == b->partition &&
               (a->partition || !a->integrated || a->compute_units == b->compute_units);
    return strcmp(a->hardware.uuid, b->hardware.uuid) == 0 &&
           strcmp(a->hardware.pci, b->hardware.pci) == 0 && strcmp(a->name, b->name) == 0 &&
           a->compute_units == b->compute_units;
}

static uint32_t device_row(struct kj_result *result, const struct kj_device *device)
{
    uint32_t row = 0;
    while (row < result->device_count && !same_device(result->devices[row].info, &device->info))
        row++;
    if (row == result->device_count)
        *KJ_APPEND(result->devices, result->device_count) =
            (struct kj_device_row){.info = &device->info, .opened_s = NAN, .closed_s = NAN};
    struct kj_device_row *merged = &result->devices[row];
    merged->opened_s = fmin(merged->opened_s, device->opened_s);
    if (device->process != KJ_NONE) {
        double end_s = result->recording->processes[device->process].end_s;
        merged->closed_s = fmax(merged->closed_s, isnan(end_s) ? result->window.to_s : end_s);
    }
    return row;
}

static char *unique_name(const struct kj_result *result, uint32_t row)
{
    const struct kj_device_info *info = result->devices[row].info;
    size_t namesakes = 0, before = 0, at_same_address = 0;
    for (uint32_t i = 0; i < result->device_count; i++) {
        const struct kj_device_info *other = result->devices[i].info;
        if (strcmp(other->name, info->name) != 0)
            continue;
        namesakes++;
        before += i < row;
        at_same_address += strcmp(other->hardware.pci, info->hardware.pci) == 0;
    }
    if (namesakes == 1)
        return kj_copy_text(info->name);
    return *info->hardware.pci && at_same_address == 1
               ? kj_format("%s (%s)", info->name, info->hardware.pci)
               : kj_format("%s #%zu", info->name, before + 1);
}

/* Sizes within a factor of four or so draw about the same power. */
static int size_class(int64_t size)
{
    return size > 0 ? ilogb((double)size) / 2 : -1;
}

static int by_kernel(const struct kind_key *a, const struct kind_key *b)
{
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return strcmp(a->kind->symbol, b->kind->symbol);
}

static int by_kernel_and_size(const void *first, const void *second)
{
    const struct kind_key *a = first, *b = second;
    int order = by_kernel(a, b);
    return order ? order : (a->kind->size > b->kind->size) - (a->kind->size < b->kind->size);
}

static void add_kind(struct kj_result *result, const struct kind_key *key,
                     const struct kind_key *previous)
{
    const struct kj_kind *kind = key->kind;
    bool new_kernel = !previous || by_kernel(previous, key) != 0;
    if (new_kernel)
        *KJ_APPEND(result->kernels, result->kernel_count) =
            (struct kj_kernel_row){.symbol = kind->symbol,
                                   .name = kj_demangle(kind->symbol),
                                   .device = key->device,
                                   .activity = kind->activity,
                                   .group = KJ_NONE,
                                   .first_size = (uint32_t)result->size_count};
    if (new_kernel || size_class(previous->kind->size) != size_class(kind->size)) {
        *KJ_APPEND(result->sizes, result->size_count) = (struct kj_size_row){
            .kernel = (uint32_t)result->kernel_count - 1, .smallest = kind->size};
        result->kernels[result->kernel_count - 1].size_count++;
    }
    result->sizes[result->size_count - 1].largest = kind->size;
    result->size_of_kind[key->index] = (uint32_t)result->size_count - 1;
    result->devices[key->device].used = true;
}

static bool *find_selected_kinds(const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    bool *selected = KJ_NEW(bool, recording->kind_count);
    for (size_t i = 0; i < recording->launch_count; i++)
        selected[recording->launches[i].kind] |= kj_is_selected(result, &recording->launches[i]);
    return selected;
}

bool kj_list_kernels(struct kj_result *result, struct kj_error *error)
{
    const struct kj_recording *recording = result->recording;
    result->device_of = KJ_NEW(uint32_t, recording->device_count);
    for (size_t i = 0; i < recording->device_count; i++) {
        result->device_of[i] = device_row(result, &recording->devices[i]);
        if (result->device_count > MOST_DEVICES)
            return KJ_FAIL(error, "a report covers at most %d devices; report on fewer ranks",
                           MOST_DEVICES);
    }
    for (uint32_t i = 0; i < result->device_count; i++)
        result->devices[i].name = unique_name(result, i);

    bool *selected = find_selected_kinds(result);
    struct kind_key *keys = KJ_NEW(struct kind_key, recording->kind_count);
    size_t count = 0;
    result->size_of_kind = KJ_NEW(uint32_t, recording->kind_count);
    for (uint32_t i = 0; i < recording->kind_count; i++) {
        const struct kj_kind *kind = &recording->kinds[i];
        result->size_of_kind[i] = KJ_NONE;
        if (selected[i])
            keys[count++] = (struct kind_key){kind, i, result->device_of[kind->device]};
    }
    qsort(keys, count, sizeof *keys, by_kernel_and_size);
    for (size_t i = 0; i < count && result->size_count <= MOST_ROWS; i++)
        add_kind(result, &keys[i], i ? &keys[i - 1] : NULL);
    free(keys);
    free(selected);
    if (result->size_count > MOST_ROWS)
        return KJ_FAIL(error,
                       "a report has at most %d rows, one for each kernel, size and device; report "
                       "on a part with --skip and --duration",
                       MOST_ROWS);
    kj_shorten_names(result->kernels, result->kernel_count);
    return true;
}
