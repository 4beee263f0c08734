#include "report/split.h"

#include "os/memory.h"
#include "report/regions.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

#define GPU_PART "GPU plus memory"

const char kj_split_note[] =
    "These are fitted, not measured. The GPU's part includes the memory and interconnect that work "
    "with it, so the GPU alone drew less.";

static struct kj_figure figure_of(struct kj_energy energy, double divisor, const char *unit)
{
    if (!isnan(energy.joules) || isnan(energy.high_j))
        return kj_figure_of_energy(energy, divisor, unit);
    struct kj_figure range;
    snprintf(range.text, sizeof range.text, "%s to %s",
             kj_figure(energy.low_j / divisor, unit).text,
             kj_figure(energy.high_j / divisor, unit).text);
    return range;
}

struct kj_split_part kj_split_part(const struct kj_result *result, const struct kj_split *split,
                                   size_t index)
{
    static const char *const names[] = {GPU_PART, "CPU", "idle"};
    struct kj_energy energy = (struct kj_energy[]){split->gpu, split->cpu, split->idle}[index];
    struct kj_split_part part = {
        names[index],
        energy,
        {figure_of(energy, split->duration_s, "W"), figure_of(energy, 1, "J")}};
    if (split->separable)
        part.cells[2] =
            kj_figure_of_share(energy.joules / result->sensors[split->sensor].accounted_j);
    return part;
}

enum kj_basis kj_split_basis(const struct kj_split *split)
{
    return split->separable ? KJ_FITTED : KJ_SHARED;
}

static void print_split(FILE *out, const struct kj_result *result, const struct kj_split *split)
{
    char *name = kj_fitted_text(result->uses[split->sensor].info->name, 52);
    fprintf(out, "%s, split by the loads of CPU and GPU%s\n\n", name,
            split->separable ? "" : " (cannot tell)");
    free(name);
    struct kj_grid grid = {0};
    *KJ_APPEND(grid.lines, grid.count) =
        (struct kj_grid_line){kj_copy_text("part"), {{"mean power"}, {"energy"}, {"share"}}};
    for (size_t i = 0; i < KJ_SPLIT_PARTS; i++) {
        struct kj_split_part part = kj_split_part(result, split, i);
        memcpy(kj_grid_add(&grid, kj_copy_text(part.name))->cells, part.cells, sizeof part.cells);
    }
    kj_grid_print(out, &grid);
    if (!split->separable)
        return;
    kj_print_paragraph(out, "  ", kj_split_note);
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
        kj_json_set_text(object, "basis", kj_basis_name(kj_split_basis(split)));
        add_part(object, "idle", split->idle, split->duration_s);
        add_part(object, "cpu", split->cpu, split->duration_s);
        kj_json_set_text(add_part(object, "gpu", split->gpu, split->duration_s), "covers",
                         GPU_PART);
    }
}
