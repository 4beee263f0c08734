#include "report/comparison.h"

#include "os/memory.h"
#include "report/regions.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 10, JSON_VERSION = 1 };

static const char *unit_name(const struct kj_compared_row *row)
{
    static const char *const names[KJ_UNITS] = {"item", "GFLOP", "GB", "launch", "run"};
    return row->unit == KJ_PER_INSTANCE && row->type == KJ_ROW_REGION ? "pass" : names[row->unit];
}

static const char *difference_name(enum kj_difference difference)
{
    static const char *const names[] = {
        [KJ_UNCLEAR] = "unclear", [KJ_LESS] = "less", [KJ_MORE] = "more"};
    return names[difference];
}

static struct kj_figure figure_of_ratio(struct kj_ratio ratio)
{
    struct kj_figure figure = {""};
    struct kj_estimate is = ratio.estimate;
    if (ratio.difference == KJ_INCOMPARABLE)
        return figure;
    int decimals = (int)fmax(0, fmin(6, 1 - floor(log10(is.value)) + (is.value >= 1)));
    double digit = pow(10, -decimals);
    if (is.high < 1.25 * is.value)
        snprintf(figure.text, sizeof figure.text, "%.*f ± %.*f", decimals, is.value, decimals,
                 ceil((is.high - is.value) / digit) * digit);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f to %.*f", decimals, is.low, decimals,
                 is.high);
    return figure;
}

static void fill_line(struct kj_figure *cells, const struct kj_cell *cell)
{
    if (!cell->sample_count) {
        KJ_SET_TEXT(cells[2].text, "absent");
        return;
    }
    struct kj_estimate energy = cell->energy_j;
    cells[2] = kj_figure(cell->time_s.value, "s");
    snprintf(cells[3].text, sizeof cells[3].text, "%s%s", cell->estimated ? "est. " : "",
             kj_figure_with_interval(energy.value, energy.low, energy.high, "J").text);
    if (!isnan(cell->gflops_per_w.value))
        snprintf(cells[4].text, sizeof cells[4].text, "%.3g", cell->gflops_per_w.value);
    cells[5] = figure_of_ratio(cell->time);
    if (cell->energy.difference != KJ_INCOMPARABLE)
        snprintf(cells[6].text, sizeof cells[6].text, "%s %7s", figure_of_ratio(cell->energy).text,
                 cell->regressed ? "FAILS" : difference_name(cell->energy.difference));
}

static bool has_regressed(const struct kj_comparison *comparison, const struct kj_compared_row *row)
{
    for (size_t i = 0; i < comparison->side_count; i++)
        if (row->cells[i].regressed)
            return true;
    return false;
}

static void print_rows(FILE *out, const struct kj_comparison *comparison, enum kj_row_type type,
                       bool all)
{
    static const char *const headings[] = {"total", "region", "kernel"};
    struct kj_grid grid = {0};
    *KJ_APPEND(grid.lines, grid.count) = (struct kj_grid_line){
        kj_copy_text(headings[type]),
        {{""}, {"times"}, {"time"}, {"energy"}, {"GFLOPS/W"}, {"time ratio"}, {"energy ratio"}}};
    size_t seen = 0, left_out = 0;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct kj_compared_row *row = &comparison->rows[i];
        if (row->type != type)
            continue;
        if (seen++ >= MOST_ROWS && !all && !has_regressed(comparison, row)) {
            left_out++;
            continue;
        }
        for (size_t side = 0; side < comparison->side_count; side++) {
            char *name = side == 1 ? kj_format("  per %s", unit_name(row))
                                   : kj_copy_text(side ? "" : row->name);
            struct kj_figure *cells = kj_grid_add(&grid, name)->cells;
            cells[0].text[0] = (char)('A' + side);
            if (type != KJ_ROW_TOTAL && row->cells[side].sample_count)
                snprintf(cells[1].text, sizeof cells[1].text, "%.0f", row->cells[side].instances);
            fill_line(cells, &row->cells[side]);
        }
    }
    if (left_out)
        kj_grid_add(&grid, kj_format("%zu more (--all)", left_out));
    kj_grid_print(out, &grid);
}

static void print_sides(FILE *out, const struct kj_comparison *comparison)
{
    for (size_t i = 0; i < comparison->side_count; i++) {
        const struct kj_side *side = &comparison->sides[i];
        char lead[] = {(char)('A' + i), ' ', ' ', 0};
        char *text =
            kj_format("%s: %zu run%s, counting %s", side->label, side->run_count,
                      side->run_count > 1 ? "s" : "", side->coverage ? side->coverage : "nothing");
        kj_print_paragraph(out, lead, text);
        free(text);
    }
    fputc('\n', out);
}

void kj_write_comparison_table(FILE *out, const struct kj_comparison *comparison, bool all)
{
    print_sides(out, comparison);
    for (enum kj_row_type type = 0; type < KJ_ROW_TYPES; type++)
        print_rows(out, comparison, type, all);
    bool any_single = false;
    for (size_t i = 0; i < comparison->side_count; i++)
        any_single |= comparison->sides[i].run_count == 1;
    fputs("  Ratios are to A, with 95 % intervals.\n", out);
    if (any_single)
        fprintf(out,
                "  A single run is taken to vary by at least %.0f %%. To measure that, name "
                "several: a1.kj,a2.kj,a3.kj\n",
                100 * KJ_ASSUMED_SPREAD);
    for (size_t i = 0; i < comparison->warning_count; i++) {
        if (!i)
            fputc('\n', out);
        kj_print_paragraph(out, "  ! ", comparison->warnings[i]);
    }
    if (!isnan(comparison->tolerance))
        fprintf(out,
                comparison->regressed ? "\nEnergy rose by more than %g %% in each row that FAILS.\n"
                                      : "\nEnergy did not clearly rise by more than %g %%.\n",
                100 * comparison->tolerance);
}

static void add_cell(json_t *object, const struct kj_cell *cell)
{
    kj_json_set_number(object, "launches", cell->instances);
    kj_json_set_number(object, "time_s", cell->time_s.value);
    kj_json_set_number(object, "time_low_s", cell->time_s.low);
    kj_json_set_number(object, "time_high_s", cell->time_s.high);
    kj_json_set_energy(
        object, (struct kj_energy){cell->energy_j.value, cell->energy_j.low, cell->energy_j.high});
    kj_json_set_number(object, "whole_j", cell->whole_j);
    json_object_set_new(object, "estimated", json_boolean(cell->estimated));
    kj_json_set_estimate(object, "gflops_per_w", cell->gflops_per_w, 1);
    kj_json_set_estimate(object, "time_ratio", cell->time.estimate, 1);
    kj_json_set_text(object, "time_difference", difference_name(cell->time.difference));
    kj_json_set_estimate(object, "energy_ratio", cell->energy.estimate, 1);
    kj_json_set_text(object, "energy_difference", difference_name(cell->energy.difference));
    json_object_set_new(object, "regressed", json_boolean(cell->regressed));
}

static void add_row(json_t *object, const struct kj_compared_row *row, size_t side_count)
{
    kj_json_set_text(object, "name", row->name);
    kj_json_set_text(object, "symbol", row->type == KJ_ROW_TOTAL ? NULL : row->symbol);
    kj_json_set_text(object, "per", unit_name(row));
    json_t *sides = kj_json_add_array(object, "sides");
    for (size_t i = 0; i < side_count; i++) {
        if (row->cells[i].sample_count)
            add_cell(kj_json_append_object(sides), &row->cells[i]);
        else
            json_array_append_new(sides, json_null());
    }
}

void kj_write_comparison_json(FILE *out, const struct kj_comparison *comparison)
{
    static const char *const keys[] = {"totals", "regions", "kernels"};
    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(JSON_VERSION));
    json_t *sides = kj_json_add_array(root, "sides");
    for (size_t i = 0; i < comparison->side_count; i++) {
        json_t *side = kj_json_append_object(sides);
        kj_json_set_text(side, "name", comparison->sides[i].label);
        json_object_set_new(side, "runs", json_integer((json_int_t)comparison->sides[i].run_count));
        kj_json_set_text(side, "counts", comparison->sides[i].coverage);
    }
    for (enum kj_row_type type = 0; type < KJ_ROW_TYPES; type++) {
        json_t *rows = kj_json_add_array(root, keys[type]);
        for (size_t i = 0; i < comparison->row_count; i++)
            if (comparison->rows[i].type == type)
                add_row(kj_json_append_object(rows), &comparison->rows[i], comparison->side_count);
    }
    json_object_set_new(root, "regressed",
                        isnan(comparison->tolerance) ? json_null()
                                                     : json_boolean(comparison->regressed));
    json_t *warnings = kj_json_add_array(root, "warnings");
    for (size_t i = 0; i < comparison->warning_count; i++)
        json_array_append_new(warnings, kj_json_text(comparison->warnings[i]));
    kj_json_print(out, root);
}
