#include "report/split.h"

#include "analysis/split/split.h"
#include "os/memory.h"
#include "report/regions.h"
#include "report/text.h"

#include <stdlib.h>

#define GPU_PART "GPU plus memory"

static struct kj_figure figure_of(struct kj_energy energy, double divisor, const char *unit)
{
    if (!isnan(energy.joules))
        return kj_figure_of_energy(energy, divisor, unit);
    struct kj_figure range;
    snprintf(range.text, sizeof range.text, "%s to %s",
             kj_figure(energy.low_j / divisor, unit).text,
             kj_figure(energy.high_j / divisor, unit).text);
    return range;
}

static void print_split(FILE *out, const struct kj_result *result, const struct kj_split *split)
{
    const char *const names[] = {GPU_PART, "CPU", "idle"};
    const struct kj_energy parts[] = {split->gpu, split->cpu, split->idle};
    char *name = kj_fitted_text(result->uses[split->sensor].info->name, 52);
    fprintf(out, "%s, split by the loads of CPU and GPU%s\n\n", name,
            split->separable ? "" : " (cannot tell)");
    free(name);
    struct kj_grid grid = {0};
    *KJ_APPEND(grid.lines, grid.count) =
        (struct kj_grid_line){kj_copy_text("part"), {{"mean power"}, {"energy"}, {"share"}}};
    for (size_t i = 0; i < KJ_COUNT(parts); i++) {
        struct kj_figure *cells = kj_grid_add(&grid, kj_copy_text(names[i]))->cells;
        cells[0] = figure_of(parts[i], split->duration_s, "W");
        cells[1] = figure_of(parts[i], 1, "J");
        if (split->separable)
            cells[2] =
                kj_figure_of_share(parts[i].joules / result->sensors[split->sensor].accounted_j);
    }
    kj_grid_print(out, &grid);
    if (!split->separable)
        return;
    kj_print_paragraph(out, "  ",
                       "These are fitted, not measured. The GPU's part includes the memory and "
                       "interconnect that work with it, so the GPU alone drew less.");
    fputc('\n', out);
}

void kj_print_splits(FILE *out, const struct kj_result *result)
{
    for (size_t i = 0; i < result->split_count; i++)
        if (!result->splits[i].by_kernels)
            print_split(out, result, &result->splits[i]);
}

static json_t *add_part(json_t *object, const char *key, struct kj_energy energy, double duration_s)
{
    json_t *part = kj_json_add_object(object, key);
    kj_json_set_energy(part, energy);
    kj_json_set_number(part, "power_w", energy.joules / duration_s);
    kj_json_set_number(part, "power_low_w", energy.low_j / duration_s);
    kj_json_set_number(part, "power_high_w", energy.high_j / duration_s);
    return part;
}

void kj_json_add_splits(json_t *root, const struct kj_result *result)
{
    json_t *splits = kj_json_add_array(root, "splits");
    for (size_t i = 0; i < result->split_count; i++) {
        const struct kj_split *split = &result->splits[i];
        json_t *object = kj_json_append_object(splits);
        kj_json_set_text(object, "sensor", result->uses[split->sensor].info->name);
        kj_json_set_text(object, "by", split->by_kernels ? "kernels" : "load");
        kj_json_set_text(object, "basis", kj_basis_name(split->separable ? KJ_FITTED : KJ_SHARED));
        add_part(object, "idle", split->idle, split->duration_s);
        add_part(object, "cpu", split->cpu, split->duration_s);
        kj_json_set_text(add_part(object, "gpu", split->gpu, split->duration_s), "covers",
                         GPU_PART);
    }
}
