/* Warnings about the run itself: what was cut short, lost or never traced. */
#include "analysis/steps.h"
#include "os/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_hook(const struct kj_process *process)
{
    return strcmp(process->source, "library") != 0;
}

static void check_ending(struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    bool unfinished = !isnan(recording->start_s) && isnan(recording->end_s);
    result->partial = unfinished || recording->signal;
    if (unfinished)
        kj_warn(result, "This result is partial: the recording stops before the program's end, as "
                        "when kerjoule is killed or the disk fills. Record again for the rest.");
    else if (recording->signal)
        kj_warn(result,
                "This result is partial: signal %" PRIu32 " ended the program, and launches of its "
                "last half second may be missing. Let it finish for the whole run.",
                recording->signal);
    const struct kj_process *first = NULL;
    size_t silent = 0;
    for (size_t i = 0; i < recording->process_count; i++)
        if (isnan(recording->processes[i].end_s) && !silent++)
            first = &recording->processes[i];
    if (first && !result->partial)
        kj_warn(result,
                "Process %" PRIu32 " (%s)%s was killed, outlived the program or found kerjoule "
                "stopped, so its last records may be missing. Let it end normally, before the "
                "program does.",
                first->pid, first->program, silent > 1 ? ", like others," : "");
}

static void check_losses(struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    const struct kj_loss **causes = NULL;
    size_t cause_count = 0;
    enum { MOST_CAUSES = 8 };
    for (size_t i = 0; i < recording->loss_count && cause_count < MOST_CAUSES; i++) {
        size_t known = 0;
        while (known < cause_count && strcmp(causes[known]->cause, recording->losses[i].cause) != 0)
            known++;
        if (known == cause_count)
            *KJ_APPEND(causes, cause_count) = &recording->losses[i];
    }
    for (size_t i = 0; i < cause_count; i++) {
        double launches = 0;
        for (size_t j = 0; j < recording->loss_count; j++)
            if (strcmp(recording->losses[j].cause, causes[i]->cause) == 0)
                launches += (double)recording->losses[j].launches;
        kj_warn(result,
                "%.0f launches are missing because %s. Their energy is counted as spent outside "
                "kernels, so take the figures near them with care.",
                launches, causes[i]->cause);
    }
    free(causes);
}

static void check_tracing(struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    if (isnan(recording->end_s) || recording->launch_count || recording->region_count)
        return;
    for (size_t i = 0; i < recording->process_count; i++) {
        if (is_hook(&recording->processes[i])) {
            kj_warn(result, "Tracing started, but saw no kernel finish. Check that the program "
                            "found its device.");
            return;
        }
    }
    kj_warn(result,
            "No kernels were traced, because neither the OpenCL nor the CUDA hook started. If the "
            "program uses one of those, check that it is linked dynamically and keeps its "
            "environment. HIP, Level Zero and Metal are not traced.");
}

void kj_check_run(struct kj_result *result)
{
    for (size_t i = 0; i < result->recording->note_count; i++)
        kj_warn(result, "%s", result->recording->notes[i]);
    check_ending(result);
    check_losses(result);
    check_tracing(result);
    for (size_t i = 0; i < result->device_count; i++)
        if (result->devices[i].used && result->devices[i].info->partition)
            kj_warn(result,
                    "%s is one partition of a shared card, and the sensor covers the whole card. "
                    "Keep the other partitions idle while you measure.",
                    result->devices[i].name);
}
