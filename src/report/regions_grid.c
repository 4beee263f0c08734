#include "os/memory.h"
#include "report/regions.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

enum { NARROWEST_NAME = 17, MARGIN = 2 };

struct kj_grid_line *kj_grid_add(struct kj_grid *grid, char *name)
{
    struct kj_grid_line *line = KJ_APPEND(grid->lines, grid->count);
    line->name = name;
    return line;
}

static int column_width(const struct kj_grid *grid, int column)
{
    int width = 0;
    for (size_t i = 1; i < grid->count; i++)
        width = (int)fmax(width, kj_text_width(grid->lines[i].cells[column].text));
    return width ? MARGIN + (int)fmax(width, kj_text_width(grid->lines[0].cells[column].text)) : 0;
}

static void print_lines(FILE *out, const struct kj_grid *grid)
{
    int widths[KJ_GRID_CELLS], room = KJ_TABLE_WIDTH - MARGIN, longest_name = 0;
    for (int j = 0; j < KJ_GRID_CELLS; j++)
        room -= widths[j] = column_width(grid, j);
    for (size_t i = 0; i < grid->count; i++) {
        char *name = kj_printable_text(grid->lines[i].name);
        longest_name = (int)fmax(longest_name, kj_text_width(name));
        free(name);
    }
    for (size_t i = 0; i < grid->count; i++) {
        int end = KJ_GRID_CELLS;
        while (end && !(widths[end - 1] && *grid->lines[i].cells[end - 1].text))
            end--;
        fprintf(out, "%*s", MARGIN, "");
        kj_print_cell(out, grid->lines[i].name,
                      -(int)fmax(NARROWEST_NAME, fmin(longest_name, room)));
        for (int j = 0; j < end; j++)
            if (widths[j])
                kj_print_cell(out, grid->lines[i].cells[j].text, widths[j]);
        fputc('\n', out);
    }
    fputc('\n', out);
}

void kj_grid_print(FILE *out, struct kj_grid *grid)
{
    if (grid->count > 1)
        print_lines(out, grid);
    for (size_t i = 0; i < grid->count; i++)
        free(grid->lines[i].name);
    free(grid->lines);
    *grid = (struct kj_grid){0};
}
