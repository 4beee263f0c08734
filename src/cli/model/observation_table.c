#include "cli/model/observation_table.h"

#include "import/meaning.h"
#include "import/table.h"
#include "os/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The columns: a model's inputs, and these. */
enum { POWER = KJ_MODEL_INPUTS, UNITS, WORKLOAD, COLUMNS };

static const struct {
    const char *words;
    int quantity;
    double scale; /* of the unit that it is kept in, which a column that states none has too */
} kinds[COLUMNS] = {
    [KJ_MHZ] = {"clock|frequency|freq|sclk", KJ_CLOCK, 1e6},
    [KJ_VOLTS] = {"voltage", KJ_VOLTAGE, 1},
    [KJ_CELSIUS] = {"temperature|temp", KJ_TEMPERATURE, 1},
    [KJ_BUSY] = {"busy|load|utilization|utilisation|util", KJ_LOAD, 1},
    [POWER] = {"power", KJ_POWER, 1},
    [UNITS] = {"units|cores", KJ_NO_QUANTITY, 1},
    [WORKLOAD] = {"workload|benchmark|kernel|program|name", KJ_NO_QUANTITY, 1},
};

struct reader {
    struct kj_table table;
    size_t columns[COLUMNS];
    const struct kj_unit *units[COLUMNS];
    size_t skipped;
};

/* 0 if the column is not of that kind, and 1 if it is but may be about another part. */
static int fitness(const char *name, size_t kind)
{
    struct kj_words words = kj_split_words(name);
    const struct kj_unit *unit = kj_unit_of_name(name);
    if (!kj_has_words(&words, kinds[kind].words) &&
        !(unit && unit->quantity == kinds[kind].quantity))
        return 0;
    struct kj_words rest = kj_other_words(&words, kinds[kind].words);
    return !*rest.text || kj_is_one_of(rest.text, KJ_GPU_WORDS "|core|compute") ? 2 : 1;
}

static bool choose_column(struct reader *reader, size_t kind)
{
    struct kj_table *table = &reader->table;
    size_t column = KJ_NO_COLUMN, rival = KJ_NO_COLUMN;
    int best = 0;
    for (size_t i = 0; i < table->width; i++) {
        int own = fitness(table->names[i], kind);
        rival = own > best ? KJ_NO_COLUMN : own && own == best ? i : rival;
        column = own > best ? i : column;
        best = own > best ? own : best;
    }
    reader->columns[kind] = column;
    if (rival != KJ_NO_COLUMN && kind != WORKLOAD)
        return KJ_REFUSE(table->lines, 0,
                         "\"%.60s\" and \"%.60s\" seem to hold the same thing; remove one",
                         table->names[column], table->names[rival]);
    if (column != KJ_NO_COLUMN)
        reader->units[kind] = kj_unit_of_name(table->names[column]);
    else if (kind == KJ_MHZ || kind == POWER)
        kj_table_refuse(
            table, kind == POWER ? "no column is called power_w" : "no column is called clock_mhz",
            "A model's table has the header "
            "workload,clock_mhz,voltage_v,temperature_c,power_w,busy");
    return !table->lines->failed;
}

/* An empty cell is NAN. */
static bool read_cell(struct reader *reader, const struct kj_row *row, size_t kind, double *value)
{
    size_t column = reader->columns[kind];
    const char *cell = kj_cell(row, column);
    *value = NAN;
    if (kj_is_placeholder(cell))
        return true;
    struct kj_number number;
    bool is_number = kj_table_number(&reader->table, row, column, &number);
    const struct kj_unit *unit =
        is_number && *number.suffix ? kj_find_unit(number.suffix) : reader->units[kind];
    if (!is_number || (unit ? unit->quantity != kinds[kind].quantity : *number.suffix))
        return KJ_REFUSE(reader->table.lines, row->line,
                         "\"%.40s\" in \"%.60s\" is not a number in a fitting unit; correct it or "
                         "remove the row",
                         cell, reader->table.names[column]);
    *value = number.value * (unit ? unit->scale / kinds[kind].scale : 1);
    return true;
}

/* Comments, units, the header again, and a spreadsheet's totals. */
static bool is_no_observation(const struct reader *reader, const struct kj_row *row)
{
    const char *clock = kj_cell(row, reader->columns[KJ_MHZ]);
    const char *power = kj_cell(row, reader->columns[POWER]);
    return (!kj_is_value(clock) && !kj_is_value(power)) ||
           (*row->cells[0] == '#' && !kj_is_value(clock)) ||
           kj_is_one_of(kj_split_words(row->cells[0]).text, "total|totals|sum|mean|average");
}

static bool check_values(struct reader *reader, const struct kj_row *row,
                         const struct kj_operating_point *point, double watts)
{
    size_t kind = kj_impossible_input(point);
    double least = 1e-6, most = 1e6;
    if (kind < KJ_MODEL_INPUTS) {
        least = kj_model_inputs[kind].least;
        most = kj_model_inputs[kind].most;
    } else if (point->units < 1 || point->units > KJ_MOST_UNITS) {
        kind = UNITS;
        least = 1;
    } else if (watts >= least && watts <= most) {
        return true;
    }
    return KJ_REFUSE(
        reader->table.lines, row->line,
        "\"%.40s\" in \"%.60s\" is not from %g to %g%s; correct it, or put its unit in "
        "the column's name, as in voltage_mv or busy_pct",
        kj_cell(row, reader->columns[kind]), reader->table.names[reader->columns[kind]], least,
        most,
        kind < KJ_MODEL_INPUTS ? kj_model_inputs[kind].unit
        : kind == POWER        ? " W"
                               : "");
}

static bool read_row(struct reader *reader, const struct kj_row *row,
                     struct kj_observations *observations)
{
    double values[WORKLOAD];
    if (!kj_table_check_width(&reader->table, row))
        return false;
    for (size_t kind = 0; kind < WORKLOAD; kind++)
        if (!read_cell(reader, row, kind, &values[kind]))
            return false;
    struct kj_operating_point point = {.units = values[UNITS]};
    memcpy(point.inputs, values, sizeof point.inputs);
    /* Nothing usual can stand in for a load. */
    if (isnan(values[KJ_MHZ] + values[POWER]) ||
        (isnan(values[KJ_BUSY]) && reader->columns[KJ_BUSY] != KJ_NO_COLUMN)) {
        reader->skipped++;
        return true;
    }
    if (observations->count >= KJ_MOST_OBSERVATIONS)
        return KJ_REFUSE(reader->table.lines, row->line,
                         "the table is past the limit of %d rows; average those of each workload "
                         "and clock",
                         KJ_MOST_OBSERVATIONS);
    if (!check_values(reader, row, &point, values[POWER]))
        return false;
    char *workload = kj_copy_text(reader->columns[WORKLOAD] == KJ_NO_COLUMN
                                      ? reader->table.lines->path
                                      : kj_cell(row, reader->columns[WORKLOAD]));
    for (char *at = workload; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    kj_observe(observations, workload, point, values[POWER]);
    free(workload);
    return true;
}

static bool read_table(struct reader *reader, struct kj_observations *observations)
{
    for (size_t kind = 0; kind < COLUMNS; kind++)
        if (!choose_column(reader, kind))
            return false;
    for (struct kj_row *row; (row = kj_table_next(&reader->table));)
        if (!is_no_observation(reader, row) && !read_row(reader, row, observations))
            return false;
    return !reader->table.lines->failed;
}

bool kj_read_observations(const char *path, struct kj_observations *observations, size_t *skipped,
                          struct kj_error *error)
{
    struct kj_lines lines;
    struct reader reader = {0};
    bool read = kj_lines_open(&lines, path, error);
    if (read) {
        read = kj_table_open(&reader.table, &lines) && read_table(&reader, observations);
        kj_table_close(&reader.table);
    }
    kj_lines_close(&lines);
    *skipped = reader.skipped;
    return read;
}
