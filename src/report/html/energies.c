/* Tables of energy, each row with a bar and its interval. */
#include "os/memory.h"
#include "report/html/page.h"

#include <math.h>
#include <stdlib.h>

enum { OPEN_ROWS = 12, MOST_ROWS = 400, MOST_GROUPS = 20, MOST_MEMBERS = 4 };

struct table {
    const struct kj_page *page;
    bool by_time; /* no row has an energy */
    double longest_bar, whole;
};

static double size_of(const struct table *table, const struct kj_tally *tally)
{
    return table->by_time ? tally->time_s : tally->energy.joules;
}

static void put_bar(const struct table *table, const struct kj_tally *tally, int colour,
                    enum kj_basis basis)
{
    FILE *out = table->page->out;
    double per_cent = 100 / table->longest_bar, length = size_of(table, tally) * per_cent;
    fputs("<td class=bar>", out);
    if (!isfinite(length))
        return;
    fprintf(out,
            "<svg class=\"k%d %s\" height=14 aria-hidden=true><rect y=2 height=10 rx=1.5 "
            "width=\"%.2f%%\"/>",
            colour, basis ? kj_basis_name(basis) : "", fmax(0.2, fmin(100, length)));
    double low = fmax(0, tally->energy.low_j * per_cent), high = tally->energy.high_j * per_cent;
    if (isfinite(high)) {
        fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=7 y2=\"7\"/>", low, fmin(100, high));
        for (int end = 0; end < (high <= 100.01 ? 2 : 1); end++)
            fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=4 y2=\"10\"/>", end ? high : low,
                    end ? high : low);
    }
    fputs("</svg>", out);
}

static void put_energy(FILE *out, struct kj_figure figure, enum kj_basis basis)
{
    struct kj_figure marked;
    snprintf(marked.text, sizeof marked.text, "≈ %s", figure.text);
    kj_html_cell(out, basis == KJ_ESTIMATED && *figure.text != '-' ? marked : figure);
}

/* Follows the name. A sum of different kernels has no figure per launch. */
static void put_figures(const struct table *table, const struct kj_tally *tally, bool is_sum,
                        int colour, enum kj_basis basis)
{
    FILE *out = table->page->out;
    kj_html_cell(out, kj_figure_of_count(tally->launches));
    kj_html_cell(out, kj_figure(tally->time_s, "s"));
    if (!table->by_time) {
        put_energy(out, kj_figure(is_sum ? NAN : kj_energy_per_launch(tally), "J"), basis);
        put_energy(out, kj_figure_of_energy(tally->energy, tally->known_s, "W"), basis);
        put_energy(out, kj_figure_of_energy(tally->energy, 1, "J"), basis);
    }
    put_bar(table, tally, colour, basis);
    kj_html_cell(out, kj_figure_of_share(size_of(table, tally) / table->whole));
    fputc('\n', out);
}

static void start_table(const struct table *table, const char *what, const char *count)
{
    if (table->by_time)
        kj_html_start_table(table->page->out, "energy by-time",
                            (const char *[]){what, count, "Time", "", "Share", NULL});
    else
        kj_html_start_table(table->page->out, "energy",
                            (const char *[]){what, count, "Time", "Each", "Power", "Energy",
                                             "with its 95 % interval", "Share", NULL});
}

static void put_kernels(const struct table *table, const uint32_t *kernels, size_t count)
{
    const struct kj_page *page = table->page;
    for (size_t i = 0; i < count; i++) {
        const struct kj_kernel_row *kernel = &page->result->kernels[kernels[i]];
        const char *basis = kernel->basis ? kj_basis_name(kernel->basis) : "";
        fprintf(page->out, "<tr class=\"%s\"><td><div>", basis);
        bool tagged = kernel->basis != KJ_NO_BASIS && kernel->basis != KJ_FITTED;
        kj_html_kernel(page, kernels[i], tagged ? KJ_KEY_COLUMNS + 4 : KJ_ROW_COLUMNS);
        if (tagged)
            fprintf(page->out, "<span class=\"tag %s\">%s</span>", basis, basis);
        fputs("</div>", page->out);
        put_figures(table, &kernel->tally, false, page->colours[kernels[i]], kernel->basis);
    }
}

static void put_rest(const struct table *table, const uint32_t *kernels, size_t count)
{
    if (!count)
        return;
    const struct kj_result *result = table->page->result;
    struct kj_tally tally = kj_tally_of(result, kernels, count);
    fprintf(table->page->out,
            "<tr class=rest><td><div><span class=\"name k%d\">%s more</span></div>", KJ_COLOURS,
            kj_figure_of_count((int64_t)count).text);
    put_figures(table, &tally, true, KJ_COLOURS,
                result->kernels[*kernels].basis == KJ_ESTIMATED ? KJ_ESTIMATED : KJ_NO_BASIS);
}

static void put_group(const struct table *table, const struct kj_group_row *group)
{
    FILE *out = table->page->out;
    fputs("<tr><td><div class=members>", out);
    for (size_t i = 0; i < group->kernel_count && i < MOST_MEMBERS; i++)
        kj_html_kernel(table->page, group->kernels[i], KJ_KEY_COLUMNS);
    if (group->kernel_count > MOST_MEMBERS)
        fprintf(out, "<span>and %zu more</span>", group->kernel_count - MOST_MEMBERS);
    fputs("</div>", out);
    put_figures(table, &group->tally, true, KJ_COLOURS, KJ_NO_BASIS);
}

static void put_groups(struct table table, uint32_t device)
{
    const struct kj_result *result = table.page->result;
    const struct kj_group_row *groups[MOST_GROUPS];
    size_t count = 0;
    for (size_t i = 0; i < result->group_count && count < MOST_GROUPS; i++) {
        if (result->kernels[*result->groups[i].kernels].device != device)
            continue;
        groups[count++] = &result->groups[i];
        table.longest_bar = fmax(table.longest_bar, result->groups[i].tally.energy.high_j);
    }
    if (!count)
        return;
    fputs("<p class=note><b>Shared</b> kernels always run together, so the sensor knows their sum "
          "better than their parts. <code>kerjoule bench</code> measures each alone.</p>\n",
          table.page->out);
    start_table(&table, "Together", "Launches");
    for (size_t i = 0; i < count; i++)
        put_group(&table, groups[i]);
    kj_html_end_table(table.page->out);
}

static struct table table_for(const struct kj_page *page, uint32_t device, const uint32_t *kernels,
                              size_t count)
{
    const struct kj_result *result = page->result;
    struct table table = {page, .by_time = isnan(result->kernels[*kernels].tally.energy.joules)};
    for (size_t i = 0; i < count; i++) {
        const struct kj_tally *tally = &result->kernels[kernels[i]].tally;
        table.longest_bar =
            fmax(table.longest_bar, fmax(size_of(&table, tally), tally->energy.high_j));
        table.whole += fmax(0, size_of(&table, tally));
    }
    if (count > OPEN_ROWS + 1) {
        struct kj_tally rest = kj_tally_of(result, kernels + OPEN_ROWS, count - OPEN_ROWS);
        table.longest_bar =
            fmax(table.longest_bar, fmax(size_of(&table, &rest), rest.energy.high_j));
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
    struct table table = table_for(page, device, kernels, count);
    if (page->result->kernels[*kernels].basis == KJ_ESTIMATED)
        fputs("<p class=\"note estimated\"><b>Estimated, not measured.</b> No sensor covers this "
              "device, so these figures come from a power model.</p>\n",
              out);
    size_t open = count > OPEN_ROWS + 1 ? OPEN_ROWS : count;
    size_t listed = (size_t)fmax((double)open, fmin((double)count, (double)most_rows));
    start_table(&table, "Kernel", "Launches");
    put_kernels(&table, kernels, open);
    put_rest(&table, kernels + open, count - open);
    kj_html_end_table(out);
    if (listed > open) {
        fputs("<details><summary>The lighter kernels</summary>", out);
        start_table(&table, "Kernel", "Launches");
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
