#include "analysis/efficiency.h"

#include "analysis/regions/regions.h"
#include "os/memory.h"
#include "report/regions.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LINES = 20 };

static struct kj_figure figure_of(struct kj_estimate estimate, const char *unit)
{
    if (isinf(estimate.high) && isfinite(estimate.low)) {
        struct kj_figure figure;
        snprintf(figure.text, sizeof figure.text, "over %s", kj_figure(estimate.low, unit).text);
        return figure;
    }
    return kj_figure_with_interval(estimate.value, estimate.low, estimate.high, unit);
}

static void add_line(struct kj_grid *grid, const char *name, const struct kj_tally *tally,
                     struct kj_work work)
{
    if (!kj_has_work(work))
        return;
    struct kj_efficiency efficiency = kj_efficiency_of(tally, work);
    struct kj_figure *cells = kj_grid_add(grid, kj_copy_text(name))->cells;
    if (work.flops > 0) {
        cells[0] = kj_figure(efficiency.flops_per_s, "FLOP/s");
        cells[1] = figure_of(efficiency.flops_per_j, "FLOPS/W");
    }
    if (work.bytes > 0) {
        struct kj_estimate cost = efficiency.j_per_byte;
        cells[2] = kj_figure(efficiency.bytes_per_s, "B/s");
        cells[3] =
            figure_of((struct kj_estimate){1e9 * cost.value, 1e9 * cost.low, 1e9 * cost.high}, "J");
    }
    if (work.items > 0)
        cells[4] = figure_of(efficiency.j_per_item, "J");
}

void kj_print_efficiency(FILE *out, const struct kj_result *result,
                         const struct kj_report_options *options)
{
    struct kj_grid grid = {0};
    *KJ_APPEND(grid.lines, grid.count) = (struct kj_grid_line){
        kj_copy_text("work"), {{"speed"}, {"efficiency"}, {"traffic"}, {"per GB"}, {"per item"}}};
    for (size_t i = 0; i < result->kernel_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[result->ranking[i]];
        char *name = kj_format("%s%s", kernel->short_name,
                               kernel->basis == KJ_ESTIMATED ? " (estimated)" : "");
        add_line(&grid, name, &kernel->tally, kernel->work);
        free(name);
    }
    for (size_t i = 0; i < result->regions->count && (options->all || i < MOST_LINES); i++) {
        const struct kj_region_row *row = &result->regions->rows[i];
        char *name = kj_format("%s%s%s", row->name, row->queued ? " (its kernels)" : "",
                               row->queued && row->has_estimates ? " (estimated)" : "");
        add_line(&grid, name, row->queued ? &row->launched : &row->tally, row->work);
        free(name);
    }
    struct kj_tally total = kj_total_tally(result);
    add_line(&grid, "the whole run", &total, result->work);
    kj_grid_print(out, &grid);
}

void kj_json_set_estimate(json_t *object, const char *key, struct kj_estimate estimate,
                          double scale)
{
    const struct {
        const char *suffix;
        double value;
    } fields[] = {{"", estimate.value}, {"_low", estimate.low}, {"_high", estimate.high}};
    for (size_t i = 0; i < KJ_COUNT(fields); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s%s", key, fields[i].suffix);
        kj_json_set_number(object, name, scale * fields[i].value);
    }
}

void kj_json_set_work(json_t *object, const struct kj_tally *tally, struct kj_work work)
{
    if (!kj_has_work(work)) {
        json_object_set_new(object, "work", json_null());
        return;
    }
    json_t *fields = kj_json_add_object(object, "work");
    struct kj_efficiency efficiency = kj_efficiency_of(tally, work);
    kj_json_set_number(fields, "flops", work.flops > 0 ? work.flops : NAN);
    kj_json_set_number(fields, "bytes", work.bytes > 0 ? work.bytes : NAN);
    kj_json_set_number(fields, "items", work.items > 0 ? work.items : NAN);
    kj_json_set_number(fields, "gflops_per_s", efficiency.flops_per_s / 1e9);
    kj_json_set_number(fields, "bytes_per_s", efficiency.bytes_per_s);
    kj_json_set_number(fields, "items_per_s", efficiency.items_per_s);
    kj_json_set_estimate(fields, "gflops_per_w", efficiency.flops_per_j, 1e-9);
    kj_json_set_estimate(fields, "j_per_byte", efficiency.j_per_byte, 1);
    kj_json_set_estimate(fields, "j_per_item", efficiency.j_per_item, 1);
}
