/* For the heaviest kernels, a dot for each launch: its duration against the clock, or against time
 * where the clock did not change. */
#include "os/memory.h"
#include "report/findings.h"
#include "report/html/page.h"
#include "report/html/plot.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CHARTS = 6, MOST_DOTS = 500, FEWEST_DOTS = 5 };

struct dot {
    double time_s, duration_s, clock_hz;
    bool warming_up;
};

struct chart {
    uint32_t kernel;
    const struct kj_spread *spread;
    int64_t seen;
    struct dot dots[MOST_DOTS];
    size_t count;
};

/* Keeps an even share of the launches. Steps of the golden ratio fall in time with no loop. */
static void offer(const struct kj_page *page, struct chart *chart, const struct kj_launch *launch)
{
    double kept =
        0.98 * MOST_DOTS / (double)(chart->spread->launches + chart->spread->warm_up_launches);
    if (fmod(0.6180339887498949 * (double)chart->seen++, 1) >= kept || chart->count == MOST_DOTS)
        return;
    struct kj_conditions conditions =
        kj_conditions_during(page->diagnosis, page->result->kernels[chart->kernel].device,
                             launch->start_s, launch->end_s);
    chart->dots[chart->count++] =
        (struct dot){launch->start_s - page->result->window.from_s, launch->end_s - launch->start_s,
                     conditions.clock_hz, chart->seen <= chart->spread->warm_up_launches};
}

static void collect_dots(const struct kj_page *page, struct chart *charts, size_t count)
{
    const struct kj_result *result = page->result;
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        uint32_t kernel = result->sizes[result->size_of_kind[launch->kind]].kernel;
        for (size_t j = 0; j < count; j++)
            if (charts[j].kernel == kernel &&
                charts[j].spread->size == result->recording->kinds[launch->kind].size)
                offer(page, &charts[j], launch);
    }
}

static bool clock_changes(const struct chart *chart)
{
    return chart->spread->clock_p90_hz > 1.01 * chart->spread->clock_p10_hz;
}

static void put_caption(const struct kj_page *page, const struct chart *chart)
{
    const struct kj_spread *spread = chart->spread;
    FILE *out = page->out;
    fputs("<figcaption>", out);
    kj_html_kernel(page, chart->kernel, KJ_ROW_COLUMNS);
    fprintf(out, "<small>median %s", kj_figure(spread->median_s, "s").text);
    if (kj_work_varies(spread)) {
        fputs(", in a pattern that repeats", out);
    } else if (clock_changes(chart) && !isnan(spread->clock_share)) {
        fputs("; clock explains ", out);
        kj_html_text(out, kj_figure_of_clock_share(spread).text, KJ_NAME_COLUMNS);
    } else if (!isnan(spread->clock_p10_hz)) {
        fprintf(out, ", at %s", kj_figure_of_clock(spread->clock_p90_hz).text);
    }
    fputs("</small></figcaption>", out);
}

static struct kj_plot plot_for(FILE *out, const struct chart *chart)
{
    const struct kj_spread *spread = chart->spread;
    bool by_clock = clock_changes(chart);
    double left = NAN, right = NAN, shortest_s = 0.99 * spread->median_s;
    for (size_t i = 0; i < chart->count; i++) {
        double x = by_clock ? chart->dots[i].clock_hz : chart->dots[i].time_s;
        left = fmin(left, x);
        right = fmax(right, x);
        shortest_s = fmin(shortest_s, chart->dots[i].duration_s);
    }
    double longest_s =
        fmax(1.01 * spread->median_s, fmin(spread->p99_s, 2 * spread->p90_s - spread->p10_s));
    double margin = by_clock ? 0.02 * (right - left) : 0;
    return (struct kj_plot){out,
                            kj_axis_around(left - margin, right + margin, 4, by_clock ? "Hz" : "s"),
                            kj_axis_around(shortest_s, longest_s, 4, "s"), 110};
}

static void put_chart(const struct kj_page *page, const struct chart *chart)
{
    FILE *out = page->out;
    bool by_clock = clock_changes(chart);
    struct kj_plot plot = plot_for(out, chart);
    fprintf(out, "<figure class=\"k%d%s\">", page->colours[chart->kernel],
            chart->count < MOST_DOTS / 3 ? " sparse" : "");
    put_caption(page, chart);
    kj_plot_start(&plot, by_clock ? "Duration against clock" : "Duration over time");
    for (size_t i = 0; i < chart->count; i++) {
        const struct dot *dot = &chart->dots[i];
        double x = by_clock ? dot->clock_hz : dot->time_s;
        if (!isnan(x))
            fprintf(out, "<circle%s cx=\"%.1f%%\" cy=%.1f r=\"2.3\"/>",
                    dot->warming_up || dot->duration_s > plot.y.high ? " class=apart" : "",
                    kj_plot_x(&plot, x), kj_plot_y(&plot, dot->duration_s));
    }
    kj_plot_end(&plot);
    kj_plot_label_x(out, &plot.x);
    fputs("</figure>\n", out);
}

static bool is_charted(const struct chart *charts, size_t count, uint32_t kernel)
{
    for (size_t i = 0; i < count; i++)
        if (charts[i].kernel == kernel)
            return true;
    return false;
}

/* Those that a finding names come first. */
static size_t choose_kernels(const struct kj_page *page, struct chart *charts)
{
    const struct kj_diagnosis *diagnosis = page->diagnosis;
    size_t count = 0, named = diagnosis->finding_count;
    for (size_t i = 0; i < named + page->result->kernel_count && count < MOST_CHARTS; i++) {
        uint32_t kernel =
            i < named ? diagnosis->findings[i].kernel : page->result->ranking[i - named];
        if (kernel == KJ_NONE || is_charted(charts, count, kernel) ||
            diagnosis->timings[kernel].spread->launches < FEWEST_DOTS)
            continue;
        charts[count].kernel = kernel;
        charts[count++].spread = diagnosis->timings[kernel].spread;
    }
    return count;
}

void kj_html_durations(const struct kj_page *page)
{
    struct chart *charts = KJ_NEW(struct chart, MOST_CHARTS);
    size_t count = choose_kernels(page, charts), by_clock = 0;
    collect_dots(page, charts, count);
    for (size_t i = 0; i < count; i++)
        by_clock += clock_changes(&charts[i]);
    if (count)
        fprintf(page->out,
                "<section id=durations><h2>Duration %s</h2><p class=note>Each dot is a launch of "
                "the size that took the kernel the most time; rings are warm-up or off the "
                "scale.%s</p><div class=charts>\n",
                by_clock ? "against clock" : "over time",
                by_clock && by_clock < count
                    ? " Where the clock did not change, time runs along the bottom instead."
                    : "");
    for (size_t i = 0; i < count; i++)
        put_chart(page, &charts[i]);
    if (count)
        fputs("</div></section>\n", page->out);
    free(charts);
}
