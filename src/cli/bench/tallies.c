#include "cli/bench/tallies.h"

#include "analysis/names.h"
#include "os/memory.h"
#include "os/os.h"

#include <math.h>
#include <stdlib.h>

enum { ATTEMPTS = 5 };

struct kj_choice *kj_choice_new(const struct kj_texts *patterns, int top, struct kj_error *error)
{
    struct kj_choice *choice = KJ_NEW(struct kj_choice, 1);
    *choice = (struct kj_choice){.patterns = KJ_NEW(struct kj_pattern, patterns->count),
                                 .top = top,
                                 .start_ns = kj_now_ns()};
    for (; choice->pattern_count < patterns->count; choice->pattern_count++) {
        struct kj_pattern *pattern = &choice->patterns[choice->pattern_count];
        pattern->text = patterns->items[choice->pattern_count];
        int status = regcomp(&pattern->compiled, pattern->text, REG_EXTENDED | REG_NOSUB);
        if (status == 0)
            continue;
        char cause[KJ_NAME_SIZE];
        regerror(status, &pattern->compiled, cause, sizeof cause);
        kj_set_error(error,
                     "--kernel '%s' is not a regular expression: %s. Put \\ before any of "
                     "( ) [ ] * + ? that is part of a name",
                     pattern->text, cause);
        kj_choice_free(choice);
        return NULL;
    }
    return choice;
}

void kj_choice_free(struct kj_choice *choice)
{
    for (struct kj_tallied_device *device = choice->devices; device; device = device->hh.next) {
        for (struct kj_tallied_kernel *kernel = device->kernels; kernel; kernel = kernel->hh.next) {
            KJ_FREE_TABLE(kernel->sizes);
            free(kernel->symbol);
            free(kernel->refusal);
        }
        KJ_FREE_TABLE(device->kernels);
        free(device->key);
    }
    KJ_FREE_TABLE(choice->devices);
    for (size_t i = 0; i < choice->pattern_count; i++)
        regfree(&choice->patterns[i].compiled);
    free(choice->patterns);
    free(choice->of_kind);
    free(choice);
}

static struct kj_tallied_device *device_for(struct kj_choice *choice,
                                            const struct kj_device_info *info)
{
    char *key = kj_format("%s %s %s %u", info->name, info->hardware.uuid, info->hardware.pci,
                          (unsigned)info->compute_units);
    struct kj_tallied_device *device;
    HASH_FIND_STR(choice->devices, key, device);
    if (device) {
        free(key);
        return device;
    }
    device = KJ_NEW(struct kj_tallied_device, 1);
    device->key = key;
    HASH_ADD_KEYPTR(hh, choice->devices, key, strlen(key), device);
    return device;
}

/* A name pasted from a report is rarely a regular expression for itself, so text counts too. */
static bool is_named(struct kj_choice *choice, const char *symbol)
{
    char *name = kj_demangle(symbol);
    bool named = false;
    for (struct kj_pattern *pattern = choice->patterns;
         pattern < choice->patterns + choice->pattern_count; pattern++)
        if (regexec(&pattern->compiled, symbol, 0, NULL, 0) == 0 ||
            regexec(&pattern->compiled, name, 0, NULL, 0) == 0 || strstr(name, pattern->text))
            named = pattern->matched = true;
    free(name);
    return named;
}

static struct kj_tallied_kernel *kernel_for(struct kj_choice *choice,
                                            struct kj_tallied_device *device, const char *symbol)
{
    struct kj_tallied_kernel *kernel;
    HASH_FIND_STR(device->kernels, symbol, kernel);
    if (kernel)
        return kernel;
    kernel = KJ_NEW(struct kj_tallied_kernel, 1);
    *kernel = (struct kj_tallied_kernel){.symbol = kj_copy_text(symbol),
                                         .device = device,
                                         .named = is_named(choice, symbol),
                                         .budget.replays_left = INFINITY,
                                         .attempts_left = ATTEMPTS};
    HASH_ADD_KEYPTR(hh, device->kernels, kernel->symbol, strlen(symbol), kernel);
    return kernel;
}

struct kj_candidate *kj_candidate_for(struct kj_choice *choice, const struct kj_device_info *device,
                                      const char *symbol, int64_t size)
{
    struct kj_tallied_kernel *kernel = kernel_for(choice, device_for(choice, device), symbol);
    struct kj_candidate *candidate;
    HASH_FIND(hh, kernel->sizes, &size, sizeof size, candidate);
    if (candidate)
        return candidate;
    candidate = KJ_NEW(struct kj_candidate, 1);
    *candidate = (struct kj_candidate){.size = size, .kernel = kernel};
    HASH_ADD(hh, kernel->sizes, size, sizeof size, candidate);
    return candidate;
}

static double epoch_time_s(const struct kj_tallied_kernel *kernel)
{
    return kernel->epoch == kernel->device->epoch ? kernel->epoch_s : 0;
}

static void add_launch(struct kj_candidate *candidate, double time_s)
{
    struct kj_tallied_kernel *kernel = candidate->kernel;
    struct kj_tallied_device *device = kernel->device;
    if (!kernel->launched) {
        kernel->launched = true;
        device->epoch++;
        device->epoch_s = 0;
    }
    candidate->shortest_s = candidate->launches++ ? fmin(candidate->shortest_s, time_s) : time_s;
    candidate->longest_s = fmax(candidate->longest_s, time_s);
    candidate->squared_s2 += time_s * time_s;
    candidate->time_s += time_s;
    kernel->time_s += time_s;
    kernel->heaviest_size_s = fmax(kernel->heaviest_size_s, candidate->time_s);
    kernel->epoch_s = epoch_time_s(kernel) + time_s;
    kernel->epoch = device->epoch;
    device->time_s += time_s;
    device->epoch_s += time_s;
}

void kj_choice_take_launches(struct kj_choice *choice, struct kj_recording *recording)
{
    while (choice->kind_count < recording->kind_count) {
        const struct kj_kind *kind = &recording->kinds[choice->kind_count];
        const struct kj_device *device = &recording->devices[kind->device];
        bool is_ours = device->process == KJ_NONE;
        *KJ_APPEND(choice->of_kind, choice->kind_count) =
            kind->activity == KJ_KERNEL && !is_ours
                ? kj_candidate_for(choice, &device->info, kind->symbol, kind->size)
                : NULL;
    }
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (choice->of_kind[launch->kind])
            add_launch(choice->of_kind[launch->kind], launch->end_s - launch->start_s);
    }
    recording->launch_count = recording->region_count = 0;
}

int kj_rank_of(const struct kj_tallied_kernel *kernel, bool in_epoch)
{
    int rank = 0;
    for (const struct kj_tallied_kernel *other = kernel->device->kernels; other;
         other = other->hh.next)
        rank +=
            in_epoch ? epoch_time_s(other) > epoch_time_s(kernel) : other->time_s > kernel->time_s;
    return rank;
}
