/* The kernels of each device. */
#include "os/memory.h"
#include "report/html/bars.h"

#include <math.h>
#include <stdlib.h>

enum { OPEN_ROWS = 12, MOST_ROWS = 400, MOST_GROUPS = 20, MOST_MEMBERS = 3 };

static void put_kernels(const struct kj_bars *table, const uint32_t *kernels, size_t count)
{
    const struct kj_page *page = table->page;
    for (size_t i = 0; i < count; i++) {
        const struct kj_kernel_row *kernel = &page->result->kernels[kernels[i]];
        kj_bars_start_row(page->out, kernel->basis);
        kj_html_kernel(page, kernels[i], KJ_ROW_COLUMNS);
        kj_bars_end_name(page->out, kernel->basis);
        kj_bars_figures(table, &kernel->tally, false, page->colours[kernels[i]], kernel->basis);
    }
}

static void put_rest(const struct kj_bars *table, const uint32_t *kernels, size_t count)
{
    if (!count)
        return;
    const struct kj_result *result = table->page->result;
    struct kj_tally tally = kj_tally_of(result, kernels, count);
    fprintf(table->page->out,
            "<tr class=rest><td><div><span class=\"name k%d\">%s more</span></div>", KJ_COLOURS,
            kj_figure_of_count((int64_t)count).text);
    kj_bars_figures(table, &tally, true, KJ_COLOURS,
                    result->kernels[*kernels].basis == KJ_ESTIMATED ? KJ_ESTIMATED : KJ_NO_BASIS);
}

static void put_group(const struct kj_bars *table, const struct kj_group_row *group)
{
    FILE *out = table->page->out;
    fputs("<tr><td><div class=members>", out);
    for (size_t i = 0; i < group->kernel_count && i < MOST_MEMBERS; i++)
        kj_html_kernel(table->page, group->kernels[i], KJ_KEY_COLUMNS);
    if (group->kernel_count > MOST_MEMBERS)
        fprintf(out, "<span>and %zu more</span>", group->kernel_count - MOST_MEMBERS);
    fputs("</div>", out);
    kj_bars_figures(table, &group->tally, true, KJ_COLOURS, KJ_NO_BASIS);
}

static void put_groups(struct kj_bars table, uint32_t device)
{
    const struct kj_result *result = table.page->result;
    const struct kj_group_row *groups[MOST_GROUPS];
    size_t count = 0;
    for (size_t i = 0; i < result->group_count && count < MOST_GROUPS; i++) {
        if (result->kernels[*result->groups[i].kernels].device != device)
            continue;
        groups[count++] = &result->groups[i];
        kj_bars_admit(&table, &result->groups[i].tally);
    }
    if (!count)
        return;
    fputs("<p class=note><b>Shared</b> kernels run together, so the sensor knows their sum "
          "better than their parts. <code>kerjoule bench</code> measures each alone.</p>\n",
          table.page->out);
    kj_bars_start(&table, "Together", "Launches");
    for (size_t i = 0; i < count; i++)
        put_group(&table, groups[i]);
    kj_html_end_table(table.page->out);
}

static struct kj_bars table_for(const struct kj_page *page, uint32_t device,
                                const uint32_t *kernels, size_t count)
{
    const struct kj_result *result = page->result;
    struct kj_bars table = {page, .by_time = isnan(result->kernels[*kernels].tally.energy.joules)};
    for (size_t i = 0; i < count; i++) {
        const struct kj_tally *tally = &result->kernels[kernels[i]].tally;
        kj_bars_admit(&table, tally);
        table.whole += fmax(0, kj_bar_size(&table, tally));
    }
    if (count > OPEN_ROWS + 1) {
        struct kj_tally rest = kj_tally_of(result, kernels + OPEN_ROWS, count - OPEN_ROWS);
        kj_bars_admit(&table, &rest);
    }
    const struct kj_device_row *row = &result->devices[device];
    if (!table.by_time && row->sensor_count)
        table.whole = 0;
    for (size_t i = 0; !table.by_time && i < row->sensor_count; i++)
        table.whole += result->sensors[row->sensors[i]].accounted_j;
    return table;
}

static void put_device(const struct kj_page *page, uint32_t device, const uint32_t *kernels,
                       size_t count, size_t most_rows)
{
    FILE *out = page->out;
    struct kj_bars table = table_for(page, device, kernels, count);
    if (page->result->kernels[*kernels].basis == KJ_ESTIMATED)
        fputs("<p class=\"note estimated\"><b>Estimated, not measured.</b> No sensor covers this "
              "device, so these figures come from a power model.</p>\n",
              out);
    size_t open = count > OPEN_ROWS + 1 ? OPEN_ROWS : count;
    size_t listed = (size_t)fmax((double)open, fmin((double)count, (double)most_rows));
    kj_bars_start(&table, "Kernel", "Launches");
    put_kernels(&table, kernels, open);
    put_rest(&table, kernels + open, count - open);
    kj_html_end_table(out);
    if (listed > open) {
        fputs("<details><summary>The lighter kernels</summary>", out);
        kj_bars_start(&table, "Kernel", "Launches");
        put_kernels(&table, kernels + open, listed - open);
        put_rest(&table, kernels + listed, count - listed);
        kj_html_end_table(out);
        fputs("</details>\n", out);
    }
    put_groups(table, device);
}

void kj_html_energies(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    if (!result->kernel_count)
        return;
    size_t used = 0;
    for (size_t i = 0; i < result->device_count; i++)
        used += result->devices[i].used;
    fprintf(page->out, "<section id=kernels><h2>%s per kernel</h2>\n",
            isnan(result->kernels[*result->ranking].tally.energy.joules) ? "Time" : "Energy");
    uint32_t *kernels = KJ_NEW(uint32_t, result->kernel_count);
    for (uint32_t device = 0, shown = 0; device < result->device_count; device++) {
        size_t count = 0;
        for (size_t rank = 0; shown < KJ_MOST_DEVICES_DRAWN && rank < result->kernel_count; rank++)
            if (result->kernels[result->ranking[rank]].device == device)
                kernels[count++] = result->ranking[rank];
        if (!count)
            continue;
        if (used > 1) {
            fputs("<h3>", page->out);
            kj_html_text(page->out, result->devices[device].name, KJ_NAME_COLUMNS);
            fputs("</h3>", page->out);
        }
        put_device(page, device, kernels, count, MOST_ROWS / used);
        shown++;
    }
    if (used > KJ_MOST_DEVICES_DRAWN)
        fprintf(page->out, "<p class=note><code>--format json</code> lists all %zu devices.</p>",
                used);
    fputs("</section>\n", page->out);
    free(kernels);
}
