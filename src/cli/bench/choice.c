#include "analysis/names.h"
#include "cli/bench/tallies.h"
#include "os/memory.h"
#include "os/os.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

/* A program may launch a kernel only once, so its first few are taken on sight. */
enum { TAKEN_ON_SIGHT = 4 };
enum { FEWEST_TO_COMPARE = 10 };
static const double NEGLIGIBLE_SHARE = 0.01;
/* So much work without a new kernel shows what the program's loop consists of. */
static const double SETTLED_S = 0.1;

#define NEVER_NS (86400 * KJ_SECOND)

/* Its launches come round without any new kernel between them. */
static void note_offer(struct kj_tallied_kernel *kernel)
{
    struct kj_tallied_device *device = kernel->device;
    device->offered_kernels += !kernel->offered;
    kernel->offered = true;
    bool quiet = kernel->known_at_last_offer == device->offered_kernels;
    kernel->quiet_offers = quiet ? kernel->quiet_offers + 1 : 0;
    kernel->known_at_last_offer = device->offered_kernels;
}

static bool matters(const struct kj_choice *choice, struct kj_tallied_kernel *kernel)
{
    struct kj_tallied_device *device = kernel->device;
    if (kernel->launched && kernel->time_s < NEGLIGIBLE_SHARE * device->time_s)
        return false;
    if (device->offered_kernels <= choice->top)
        return (device->offered_kernels <= TAKEN_ON_SIGHT && choice->top > TAKEN_ON_SIGHT) ||
               kernel->quiet_offers >= 2;
    bool heavy = kernel->launched && device->epoch_s >= fmin(SETTLED_S, device->time_s / 2) &&
                 device->ranked_picks < 2 * choice->top && kernel->epoch == device->epoch &&
                 kj_rank_of(kernel, true) < choice->top;
    device->ranked_picks += heavy;
    return heavy;
}

static bool is_spent(const struct kj_choice *choice, const struct kj_candidate *candidate)
{
    const struct kj_tallied_kernel *kernel = candidate->kernel;
    return (choice->pattern_count && !kernel->named) || candidate->replayed ||
           kernel->attempts_left <= 0 || kernel->budget.replays_left < 1;
}

/* A long time limit has room for lesser sizes too. */
static bool is_main_size(const struct kj_candidate *candidate)
{
    const struct kj_tallied_kernel *kernel = candidate->kernel;
    if (!kernel->replayed)
        return candidate->time_s >= kernel->heaviest_size_s / 3;
    return candidate->time_s > kernel->heaviest_size_s / fmax(3, 1.5 * kernel->budget.replays_left);
}

struct kj_candidate *kj_choice_consider(struct kj_choice *choice,
                                        const struct kj_replay_kernel *offer, int64_t *again_ns)
{
    struct kj_candidate *candidate =
        kj_candidate_for(choice, &offer->device, offer->symbol, offer->size);
    struct kj_tallied_kernel *kernel = candidate->kernel;
    candidate->offers++;
    note_offer(kernel);
    if (offer->only_if_named && !choice->pattern_count)
        kj_candidate_refused(
            candidate, (struct kj_replay_refusal){"the host cannot see an FPGA's channels, so only "
                                                  "kernels named with --kernel are replayed there",
                                                  false});
    *again_ns = NEVER_NS;
    if (is_spent(choice, candidate))
        return NULL;
    int64_t now_ns = kj_now_ns();
    *again_ns = kernel->quiet_offers < 2 && kernel->device->offered_kernels <= choice->top
                    ? 0
                    : 10 * KJ_MILLISECOND + (now_ns - choice->start_ns) / 1000;
    kernel->chosen = kernel->chosen || kernel->named || matters(choice, kernel);
    /* The launch right after an untypical one is likely to be its twin. */
    bool skipped = candidate->skips_next;
    candidate->skips_next = false;
    return !skipped && kernel->chosen && is_main_size(candidate) && now_ns >= kernel->retry_ns
               ? candidate
               : NULL;
}

struct kj_budget *kj_candidate_budget(struct kj_candidate *candidate)
{
    return &candidate->kernel->budget;
}

bool kj_candidate_is_new(const struct kj_candidate *candidate)
{
    return candidate->offers == 1;
}

bool kj_candidate_has_rivals(const struct kj_candidate *candidate)
{
    return candidate->time_s < 0.75 * candidate->kernel->time_s;
}

double kj_candidate_typical_s(const struct kj_candidate *candidate)
{
    bool varies = candidate->longest_s > 2 * candidate->shortest_s;
    bool can_wait = candidate->kernel->budget.replays_left > 1.5;
    return candidate->launches >= FEWEST_TO_COMPARE && varies && can_wait
               ? candidate->squared_s2 / candidate->time_s
               : 0;
}

void kj_candidate_was_untypical(struct kj_candidate *candidate)
{
    candidate->skips_next = true;
}

void kj_candidate_replayed(struct kj_candidate *candidate, bool for_good)
{
    candidate->replayed = for_good;
    candidate->kernel->replayed = true;
}

void kj_candidate_refused(struct kj_candidate *candidate, struct kj_replay_refusal refusal)
{
    struct kj_tallied_kernel *kernel = candidate->kernel;
    free(kernel->refusal);
    kernel->refusal = kj_copy_text(refusal.reason);
    kernel->attempts_left = refusal.passing ? kernel->attempts_left - 1 : 0;
    kernel->retry_ns = kj_now_ns() + 100 * KJ_MILLISECOND;
}

static void put_note(const struct kj_sink *sink, char *text)
{
    kj_put(sink, KJ_RECORD_NOTE, &(struct kj_note_record){text});
    free(text);
}

/* NULL if nothing needs saying. */
static const char *why_not(const struct kj_choice *choice, const struct kj_tallied_kernel *kernel)
{
    bool heavy = kernel->time_s >= 5 * NEGLIGIBLE_SHARE * kernel->device->time_s &&
                 kernel->launched && kj_rank_of(kernel, false) < choice->top;
    if (kernel->replayed || !(choice->pattern_count ? kernel->named : heavy || kernel->chosen))
        return NULL;
    if (kernel->refusal)
        return kernel->refusal;
    if (!kernel->offered)
        return "it ran only inside a graph or a command buffer";
    return kernel->chosen ? "the program did not launch it again at one of its main sizes"
                          : "its launches were over before it proved heavy; --kernel takes it on "
                            "sight";
}

void kj_choice_explain(struct kj_choice *choice, const struct kj_sink *sink)
{
    for (struct kj_tallied_device *device = choice->devices; device; device = device->hh.next) {
        for (struct kj_tallied_kernel *kernel = device->kernels; kernel; kernel = kernel->hh.next) {
            const char *reason = why_not(choice, kernel);
            if (!reason)
                continue;
            char *name = kj_demangle(kernel->symbol), *brief = kj_fitted_text(name, 80);
            put_note(sink, kj_format("%s was not replayed: %s. Its figures come from the program's "
                                     "own launches.",
                                     brief, reason));
            free(brief);
            free(name);
        }
    }
    for (size_t i = 0; i < choice->pattern_count; i++)
        if (!choice->patterns[i].matched)
            put_note(sink, kj_format("No kernel matches --kernel '%s'. See their names with "
                                     "`kerjoule report --format csv`.",
                                     choice->patterns[i].text));
}
