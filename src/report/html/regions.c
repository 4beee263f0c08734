/* The regions that the program marked, and what its declared work cost. */
#include "analysis/regions/regions.h"
#include "analysis/efficiency.h"
#include "report/html/bars.h"

#include <math.h>

enum { MOST_ROWS = 40 };

static void put_label(FILE *out, const char *name)
{
    fputs("<span class=label>", out);
    kj_html_text(out, name, KJ_NAME_COLUMNS);
    fputs("</span>", out);
}

void kj_html_regions(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    const struct kj_regions *regions = result->regions;
    FILE *out = page->out;
    if (!regions->count)
        return;
    struct kj_bars table = {page, .by_time = isnan(regions->rows->tally.energy.joules)};
    table.whole = table.by_time ? result->duration_s : result->energy_j;
    for (size_t i = 0; i < regions->count; i++)
        kj_bars_admit(&table, &regions->rows[i].tally);
    fputs("<section id=regions><h2>Regions</h2><p class=note>A region lasts until the kernels that "
          "it launched have ended. Regions may lie inside each other.</p>\n",
          out);
    kj_bars_start(&table, "Region", "Times");
    for (size_t i = 0; i < regions->count && i < MOST_ROWS; i++) {
        const struct kj_region_row *row = &regions->rows[i];
        kj_bars_start_row(out, row->basis);
        put_label(out, row->name);
        kj_bars_end_name(out, row->basis);
        kj_bars_figures(&table, &row->tally, false, KJ_DARK_COLOUR, row->basis);
    }
    kj_html_more_rows(out, regions->count, MOST_ROWS);
    kj_html_end_table(out);
    fputs("</section>\n", out);
}

/* A figure whose interval has no end says too little to show. */
static struct kj_figure bounded(struct kj_estimate estimate, double scale, const char *unit)
{
    return kj_figure_with_interval(isinf(estimate.high) ? NAN : scale * estimate.value,
                                   scale * estimate.low, scale * estimate.high, unit);
}

static void put_work(FILE *out, size_t *rows, const char *name, enum kj_basis basis,
                     const struct kj_tally *tally, struct kj_work work)
{
    if (!kj_has_work(work) || ++*rows > MOST_ROWS)
        return;
    if (*rows == 1) {
        fputs("<section id=efficiency><h2>Work per joule</h2>", out);
        kj_html_start_table(
            out, "figures",
            (const char *[]){"Work", "Speed", "Efficiency", "Traffic", "Per GB", "Per item", NULL});
    }
    struct kj_efficiency efficiency = kj_efficiency_of(tally, work);
    kj_bars_start_row(out, basis);
    put_label(out, name);
    kj_bars_end_name(out, basis);
    kj_html_cell(out, kj_figure(efficiency.flops_per_s, "FLOP/s"));
    kj_html_cell(out, bounded(efficiency.flops_per_j, 1, "FLOPS/W"));
    kj_html_cell(out, kj_figure(efficiency.bytes_per_s, "B/s"));
    kj_html_cell(out, bounded(efficiency.j_per_byte, 1e9, "J"));
    kj_html_cell(out, bounded(efficiency.j_per_item, 1, "J"));
}

void kj_html_efficiency(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    struct kj_tally total = kj_total_tally(result);
    size_t rows = 0;
    put_work(page->out, &rows, "The whole run", KJ_NO_BASIS, &total, result->work);
    for (size_t i = 0; i < result->regions->count; i++) {
        const struct kj_region_row *row = &result->regions->rows[i];
        put_work(page->out, &rows, row->name, row->basis, &row->tally, row->work);
    }
    for (size_t rank = 0; rank < result->kernel_count; rank++) {
        const struct kj_kernel_row *row = &result->kernels[result->ranking[rank]];
        put_work(page->out, &rows, row->short_name, row->basis, &row->tally, row->work);
    }
    if (!rows)
        return;
    kj_html_more_rows(page->out, rows, MOST_ROWS);
    kj_html_end_table(page->out);
    fputs("</section>\n", page->out);
}
