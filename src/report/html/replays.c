/* What `bench` measured. */
#include "analysis/replays/replays.h"
#include "report/findings.h"
#include "report/html/page.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ROWS = 200 };

static void put_name(const struct kj_page *page, const struct kj_replay_row *row)
{
    FILE *out = page->out;
    fputs("<tr><td><div>", out);
    if (row->size == KJ_NONE)
        kj_html_text(out, row->name, KJ_ROW_COLUMNS);
    else
        kj_html_kernel(page, page->result->sizes[row->size].kernel, KJ_ROW_COLUMNS);
    if (row->units)
        fprintf(out, "<span class=tag>%" PRIu32 " unit%s</span>", row->units,
                row->units > 1 ? "s" : "");
    if (row->least_energy)
        fputs("<span class=tag>least energy</span>", out);
    fputs("</div>", out);
}

static void put_replay(const struct kj_page *page, const struct kj_replay_row *row)
{
    FILE *out = page->out;
    const struct kj_burst_power *power = &row->power;
    put_name(page, row);
    kj_html_cell(out, kj_figure_of_count(row->kind->size));
    kj_html_cell(out, kj_figure(row->launch_s, "s"));
    kj_html_cell(out, kj_figure(row->own_launch_s, "s"));
    kj_html_cell(out, kj_figure_of_clock(isnan(row->clock_hz) && row->held_hz > 0 ? row->held_hz
                                                                                  : row->clock_hz));
    kj_html_cell(out, kj_figure_of_clock(row->own_clock_hz));
    kj_html_cell(out, kj_figure_with_interval(power->watts, power->low_w, power->high_w, "W"));
    kj_html_cell(out, kj_figure_of_energy(kj_replay_launch_energy(row), 1, "J"));
}

void kj_html_replays(const struct kj_page *page)
{
    const struct kj_replays *replays = page->result->replays;
    if (!replays || !replays->count)
        return;
    fputs("<section id=replays><h2>Replayed in bursts</h2><p class=note>Caches are warm in a "
          "replay. The “own” columns are for the program’s launches of the same size.</p>\n",
          page->out);
    kj_html_start_table(page->out, "figures",
                        (const char *[]){"Kernel", "Size", "Time", "Own time", "Clock", "Own clock",
                                         "Power", "Each", NULL});
    for (size_t i = 0; i < replays->count && i < MOST_ROWS; i++)
        put_replay(page, &replays->rows[i]);
    kj_html_more_rows(page->out, replays->count, MOST_ROWS);
    kj_html_end_table(page->out);
    fputs("</section>\n", page->out);
}
