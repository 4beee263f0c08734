/* Regions and efficiency, as parts of the table and of the JSON. */
#pragma once

#include "analysis/efficiency.h"
#include "report/figures.h"
#include "report/json_values.h"
#include "report/report.h"

void kj_print_regions(FILE *out, const struct kj_result *result,
                      const struct kj_report_options *options);
void kj_json_add_regions(json_t *regions, const struct kj_result *result);

void kj_print_efficiency(FILE *out, const struct kj_result *result,
                         const struct kj_report_options *options);
/* Sets KEY, KEY_low and KEY_high. */
void kj_json_set_estimate(json_t *object, const char *key, struct kj_estimate estimate,
                          double scale);
/* Sets the field `work`, to null where none was declared. */
void kj_json_set_work(json_t *object, const struct kj_tally *tally, struct kj_work work);

/* Lines of a name and some figures, printed in columns. The first line is the heading. */
enum { KJ_GRID_CELLS = 7 };

struct kj_grid {
    struct kj_grid_line {
        char *name;
        struct kj_figure cells[KJ_GRID_CELLS];
    } * lines;
    size_t count;
};

/* Takes over the name. */
struct kj_grid_line *kj_grid_add(struct kj_grid *grid, char *name);
/* Leaves out columns that have only a heading, and empties the grid. */
void kj_grid_print(FILE *out, struct kj_grid *grid);
