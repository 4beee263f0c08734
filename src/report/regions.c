#include "report/regions.h"

#include "analysis/regions/regions.h"
#include "os/memory.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_LINES = 20 };

static void add_line(struct kj_grid *grid, const struct kj_region_row *row)
{
    struct kj_figure *cells =
        kj_grid_add(grid, kj_format("%s%s%s", row->name, row->queued ? " (queued)" : "",
                                    row->basis == KJ_SHARED ? " (shared)" : ""))
            ->cells;
    snprintf(cells[0].text, sizeof cells[0].text, "%" PRId64, row->tally.launches);
    cells[1] = kj_figure(row->tally.time_s, "s");
    cells[2] = kj_figure(kj_energy_per_launch(&row->tally), "J");
    cells[3] = kj_figure_of_energy(row->tally.energy, row->tally.known_s, "W");
    cells[4] = kj_figure_of_energy(row->tally.energy, 1, "J");
    if (row->kernel_count)
        snprintf(cells[5].text, sizeof cells[5].text, "%s%s", row->has_estimates ? "est. " : "",
                 kj_figure_of_energy(row->launched.energy, 1, "J").text);
}

void kj_print_regions(FILE *out, const struct kj_result *result,
                      const struct kj_report_options *options)
{
    const struct kj_regions *regions = result->regions;
    struct kj_grid grid = {0};
    *KJ_APPEND(grid.lines, grid.count) = (struct kj_grid_line){
        kj_copy_text("region"),
        {{"times"}, {"time"}, {"each"}, {"power"}, {"energy"}, {"its kernels"}}};
    size_t shown = options->all || regions->count <= MOST_LINES + 1 ? regions->count : MOST_LINES;
    bool any_shared = false, any_queued = false;
    for (size_t i = 0; i < shown; i++) {
        add_line(&grid, &regions->rows[i]);
        any_queued |= regions->rows[i].queued;
        any_shared |= regions->rows[i].basis == KJ_SHARED;
    }
    if (shown < regions->count)
        kj_grid_add(&grid, kj_format("%zu more (--all lists them)", regions->count - shown));
    kj_grid_print(out, &grid);
    if (any_queued)
        kj_print_paragraph(
            out, "  ",
            "A queued region also spans kernels that others launched, so go by its kernels.");
    if (any_shared)
        kj_print_paragraph(out, "  ",
                           "A shared region is too short for the sensor to tell it from what ran "
                           "around it. To measure one, repeat it with kj_measure.");
    if (any_queued || any_shared)
        fputc('\n', out);
}

static void add_kernels(json_t *object, const struct kj_result *result,
                        const struct kj_region_row *row)
{
    json_object_set_new(object, "queued", json_boolean(row->queued));
    json_t *launched = kj_json_add_object(object, "launched");
    kj_json_set_tally(launched, &row->launched);
    kj_json_set_work(launched, &row->launched, row->kernel_count ? row->work : (struct kj_work){0});
    json_object_set_new(launched, "estimated", json_boolean(row->has_estimates));
    json_t *kernels = kj_json_add_array(object, "kernels");
    for (size_t i = 0; i < row->kernel_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[row->kernels[i].kernel];
        json_t *entry = kj_json_append_object(kernels);
        kj_json_set_text(entry, "name", kernel->name);
        kj_json_set_text(entry, "symbol", kernel->symbol);
        kj_json_set_text(entry, "device", result->devices[kernel->device].name);
        kj_json_set_tally(entry, &row->kernels[i].tally);
        json_object_set_new(entry, "estimated", json_boolean(kernel->basis == KJ_ESTIMATED));
    }
}

void kj_json_add_regions(json_t *regions, const struct kj_result *result)
{
    for (size_t i = 0; i < result->regions->count; i++) {
        const struct kj_region_row *row = &result->regions->rows[i];
        json_t *object = kj_json_append_object(regions);
        kj_json_set_text(object, "name", row->name);
        kj_json_set_text(object, "symbol", row->name);
        kj_json_set_text(object, "device",
                         row->device == KJ_NONE ? NULL : result->devices[row->device].name);
        kj_json_set_tally(object, &row->tally);
        kj_json_set_text(object, "basis", kj_basis_name(row->basis));
        kj_json_set_work(object, &row->tally, row->work);
        add_kernels(object, result, row);
    }
}
