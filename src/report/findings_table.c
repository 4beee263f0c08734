#include "report/findings.h"
#include "report/text.h"

enum { MOST_KERNELS = 5, NAME_WIDTH = 31, CELLS = 6 };

static void print_row(FILE *out, const char *name, const char *const cells[CELLS])
{
    static const int widths[CELLS] = {10, 10, 10, 10, 11, 16};
    fputs("  ", out);
    kj_print_cell(out, name, -NAME_WIDTH);
    for (int i = 0; i < CELLS; i++)
        kj_print_cell(out, cells[i], widths[i]);
    fputc('\n', out);
}

static struct kj_figure explanation(const struct kj_spread *spread)
{
    if (spread->p90_s - spread->p10_s < 0.02 * spread->median_s)
        return (struct kj_figure){"(even)"};
    return kj_work_varies(spread) ? (struct kj_figure){"(loop pattern)"}
                                  : kj_figure_of_clock_share(spread);
}

static void print_spread(FILE *out, const char *name, const struct kj_kernel_timing *timing)
{
    const struct kj_spread *spread = timing->spread;
    print_row(out, name,
              (const char *[]){
                  kj_figure(spread->first_s, "s").text, kj_figure(spread->p10_s, "s").text,
                  kj_figure(spread->median_s, "s").text, kj_figure(spread->p90_s, "s").text,
                  kj_figure_of_clock(timing->conditions.clock_hz).text, explanation(spread).text});
}

/* The heavy kernels whose durations vary, or whose clock was held down. */
static void print_spreads(FILE *out, const struct kj_result *result,
                          const struct kj_diagnosis *diagnosis)
{
    double total_s = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        total_s += result->kernels[i].tally.time_s;
    size_t shown = 0;
    for (size_t rank = 0; rank < result->kernel_count && shown < MOST_KERNELS; rank++) {
        const struct kj_kernel_row *kernel = &result->kernels[result->ranking[rank]];
        const struct kj_kernel_timing *timing = &diagnosis->timings[result->ranking[rank]];
        bool matters = kj_is_uneven(timing->spread);
        for (size_t i = 0; i < diagnosis->finding_count; i++)
            matters |= diagnosis->findings[i].chip == kernel->device &&
                       diagnosis->findings[i].cause < KJ_CAUSE_CLOCK_JITTER;
        if (!matters || kernel->activity != KJ_KERNEL || timing->spread->time_s < 0.05 * total_s)
            continue;
        if (!shown++)
            print_row(
                out, "duration of a launch",
                (const char *[]){"first", "10 %", "median", "90 %", "clock", "clock explains"});
        print_spread(out, kernel->short_name, timing);
    }
    if (shown)
        fputc('\n', out);
}

void kj_print_diagnosis(FILE *out, const struct kj_result *result,
                        const struct kj_diagnosis *diagnosis)
{
    print_spreads(out, result, diagnosis);
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        struct kj_wording wording = kj_word_finding(result, diagnosis, &diagnosis->findings[i]);
        kj_print_paragraph(out, "  * ", wording.summary);
        kj_print_paragraph(out, "    ", wording.evidence);
        kj_print_paragraph(out, "    Next: ", wording.next_step);
        fputc('\n', out);
        kj_wording_free(&wording);
    }
}
