#include "cli/progress.h"

#include "os/file.h"
#include "os/os.h"

#include <math.h>

#define ERASE_LINE "\r\033[K"

struct kj_progress kj_progress_start(const char *task)
{
    return (struct kj_progress){task, kj_is_terminal(stderr) ? kj_now_ns() + KJ_SECOND : INT64_MAX,
                                false};
}

void kj_progress_show(struct kj_progress *progress, double done)
{
    if (kj_now_ns() < progress->next_ns)
        return;
    progress->next_ns = kj_now_ns() + 100 * KJ_MILLISECOND;
    progress->shown = true;
    fprintf(stderr, isnan(done) ? ERASE_LINE "kerjoule: %s" : ERASE_LINE "kerjoule: %s, %.0f %%",
            progress->task, 100 * done);
}

void kj_progress_end(struct kj_progress *progress)
{
    if (progress->shown)
        fputs(ERASE_LINE, stderr);
    progress->shown = false;
}
