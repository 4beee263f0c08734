/* Reads the rows of any power log that is a table. */
#include "import/hardware.h"
#include "import/layout.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct kj_layout layout;
    struct kj_stamps counted; /* those of the time column, where the log's are the anchor's */
    struct source {
        char *key;
        uint32_t device, first_track;
        size_t row_count;
    } * sources;
    size_t source_count, latest_source;
    size_t untimed, untimed_line, other_header_line;
};

static bool has_column(const struct kj_table *table, const char *phrases)
{
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (kj_has_words(&words, phrases))
            return true;
    }
    return false;
}

static bool has_nvidia_smi_stamp(const struct kj_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (strlen(row->cells[i]) == 23 && row->cells[i][4] == '/' && row->cells[i][19] == '.')
            return true;
    return false;
}

static enum kj_log_format format_of(const struct kj_table *table)
{
    if (has_column(table, "rdtsc|cumulative processor energy"))
        return KJ_POWER_GADGET;
    if (has_column(table, "proc energy"))
        return KJ_PCM;
    if (has_column(
            table,
            "yes no|virtual memory committed|virtual memory commited|core vids|core clocks avg"))
        return KJ_HWINFO;
    if (!table->header && has_column(table, "watts") && has_column(table, "pf"))
        return KJ_PTDAEMON;
    for (size_t i = 0; i < table->width; i++)
        if (strcasestr(table->names[i], "power.draw") || strcasestr(table->names[i], ".gpu"))
            return KJ_NVIDIA_SMI;
    if (has_column(table, "gtemp") || (!table->header && has_nvidia_smi_stamp(table->sample)))
        return KJ_NVIDIA_SMI;
    return KJ_ANY_TABLE;
}

static void describe_device(struct reader *reader, const struct kj_row *row, const char *key)
{
    struct kj_log *log = reader->layout.log;
    struct kj_log_device *device = &log->devices[log->device_count - 1];
    kj_label_device(key, device->label);
    size_t column = reader->layout.key_column;
    struct kj_words kind =
        kj_split_words(column == KJ_NO_COLUMN ? "" : reader->layout.table->names[column]);
    kind = kj_other_words(&kind, "id|idx|index|number|no");
    if (strcmp(key, device->label) != 0 &&
        kj_is_one_of(kind.text, "socket|package|cpu|node|host|channel|zone|domain|rail|sensor"))
        snprintf(device->label, KJ_NAME_SIZE, "%.20s %.100s", kind.text, key);
    for (size_t i = 0; i < row->count; i++)
        kj_read_hardware_id(row->cells[i], &device->hardware);
}

/* HWiNFO's GPUs stand side by side, so all their rows are those of the first device. */
static uint32_t device_of_section(struct kj_log *log, uint32_t section)
{
    while (log->device_count <= section) {
        uint32_t device = kj_log_add_device(log);
        if (device == KJ_NONE)
            return KJ_NONE;
        snprintf(log->devices[device].label, KJ_NAME_SIZE, "GPU %u", device - 1);
    }
    return section;
}

static bool add_source(struct reader *reader, const struct kj_row *row, const char *key)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    uint32_t device = kj_log_add_device(log), first = (uint32_t)log->track_count;
    if (device == KJ_NONE)
        return false;
    describe_device(reader, row, key);
    *KJ_APPEND(reader->sources, reader->source_count) =
        (struct source){kj_copy_text(key), device, first, 0};
    for (const struct kj_value_column *value = layout->values;
         value < layout->values + layout->value_count; value++) {
        if (first + value->track < log->track_count)
            continue;
        uint32_t own = value->section ? device_of_section(log, value->section) : device;
        if (own == KJ_NONE ||
            kj_log_add_track(log, layout->table->names[value->column], value->meaning.quantity,
                             value->meaning.scope, own) == KJ_NONE)
            return false;
    }
    return true;
}

static struct source *source_of(struct reader *reader, const struct kj_row *row)
{
    const struct kj_layout *layout = &reader->layout;
    char made[2 * KJ_NAME_SIZE];
    const char *key = kj_cell(row, layout->key_column);
    if (layout->devices_in_turn > 1) {
        snprintf(made, sizeof made, "%zu", layout->log->row_count % layout->devices_in_turn);
        key = made;
    } else if (layout->second_key_column != KJ_NO_COLUMN) {
        snprintf(made, sizeof made, "%s %s", kj_cell(row, layout->second_key_column), key);
        key = made;
    }
    for (size_t tried = 0; tried < reader->source_count; tried++) {
        if (++reader->latest_source >= reader->source_count)
            reader->latest_source = 0;
        if (strcmp(reader->sources[reader->latest_source].key, key) == 0)
            return &reader->sources[reader->latest_source];
    }
    return add_source(reader, row, key) ? &reader->sources[reader->source_count - 1] : NULL;
}

static double read_value(struct kj_layout *layout, const struct kj_row *row,
                         struct kj_value_column *value)
{
    const char *cell = kj_cell(row, value->column);
    int quantity = value->meaning.quantity;
    if (quantity == KJ_THROTTLE)
        return kj_throttle_value(cell, &value->meaning);
    struct kj_number number;
    if (kj_table_number(layout->table, row, value->column, &number)) {
        if (layout->log->format == KJ_PTDAEMON && number.value < 0)
            return NAN; /* its error codes */
        if (!*number.suffix)
            return number.value * value->scale;
        if (strcmp(value->suffix, number.suffix) != 0) {
            KJ_SET_TEXT(value->suffix,
                        strlen(number.suffix) < sizeof value->suffix ? number.suffix : "");
            value->suffix_unit = kj_find_unit(number.suffix);
        }
        const struct kj_unit *unit = value->suffix_unit;
        if (unit && (unit->quantity == quantity || quantity > KJ_CURRENT))
            return number.value * unit->scale;
    }
    if (quantity <= KJ_CURRENT && !kj_is_placeholder(cell) && !value->garbled++) {
        value->garbled_line = row->line;
        KJ_SET_TEXT(value->garbled_text, cell);
    }
    return NAN;
}

/* NAN unless it is a share or a percentage. */
static double power_factor(const char *cell)
{
    struct kj_number number;
    if (!kj_parse_number(cell, 0, &number) || fabs(number.value) > 100)
        return NAN;
    return fabs(number.value) / (fabs(number.value) > 1.5 ? 100 : 1);
}

static bool read_values(struct reader *reader, const struct kj_row *row,
                        const struct source *source, double time_s)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    kj_log_start_row(log, source->device, time_s);
    for (struct kj_value_column *value = layout->values;
         value < layout->values + layout->value_count; value++) {
        uint32_t index = source->first_track + (uint32_t)value->track;
        struct kj_track *track = &log->tracks[index];
        double read = read_value(layout, row, value);
        if ((track->has_power_factor = value->factor_column != KJ_NO_COLUMN))
            read *= power_factor(kj_cell(row, value->factor_column));
        if (track->row != log->row_count) {
            if (!kj_log_add_reading(log, index, time_s, read))
                return false;
        } else if (!isnan(read)) { /* one more throttle flag */
            double *flags = &track->readings[track->count - 1].value;
            *flags = isnan(*flags) ? read : (unsigned)*flags | (unsigned)read;
        }
    }
    return !log->lines->failed;
}

static bool has_reading(const struct kj_layout *layout, const struct kj_row *row)
{
    for (size_t i = 0; i < layout->value_count; i++)
        if (layout->values[i].meaning.quantity <= KJ_CURRENT &&
            kj_is_value(kj_cell(row, layout->values[i].column)))
            return true;
    return false;
}

/* Comments, marks, footers and the header again are harmless; these two are not. */
static void pass_over(struct reader *reader, const struct kj_row *row)
{
    const struct kj_layout *layout = &reader->layout;
    const struct kj_row *header = layout->table->header;
    const char *stamp = kj_cell(row, layout->time.column);
    struct kj_words words = kj_split_words(stamp);
    if (header && *stamp && strcasecmp(stamp, kj_cell(header, layout->time.column)) == 0) {
        for (size_t i = 0; i < layout->value_count; i++)
            if (strcasecmp(kj_cell(row, layout->values[i].column),
                           kj_cell(header, layout->values[i].column)) != 0)
                reader->other_header_line = row->line;
    } else if (has_reading(layout, row) &&
               !kj_has_words(&words, "m|total|sum|average|avg|mean|min|max") &&
               !reader->untimed++) {
        reader->untimed_line = row->line;
    }
}

static bool read_anchor(struct reader *reader, const struct kj_row *row, double time_s)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    double anchor_s;
    if (kj_read_time(&layout->anchor, layout->table, row, &log->stamps, &anchor_s)) {
        log->shift_s = anchor_s - time_s;
        log->from_zero = true;
    }
    return !log->lines->failed;
}

/* False if the row measures something else than its column is read for. */
static bool take_unit_of_row(struct kj_layout *layout, const struct kj_row *row)
{
    for (size_t i = 0; layout->labelled_unit && i < layout->value_count; i++) {
        if (layout->values[i].column != layout->labelled_column)
            continue;
        const struct kj_unit *unit = kj_labelled_unit(layout, row);
        if (!unit || unit->quantity != layout->labelled_unit->quantity)
            return false;
        if (!layout->log->options->unit || layout->log->options->shared)
            layout->values[i].scale = unit->scale;
    }
    return true;
}

static bool is_cut(const struct reader *reader, const struct kj_row *row)
{
    const struct kj_layout *layout = &reader->layout;
    if (row->cut || layout->second_key_column != KJ_NO_COLUMN ||
        !kj_table_may_end_in(layout->table, row, layout->key_column))
        return row->cut;
    const char *key = kj_cell(row, layout->key_column);
    bool cut = false;
    for (size_t i = 0; i < reader->source_count; i++) {
        if (strcmp(key, reader->sources[i].key) == 0)
            return false;
        cut |= kj_is_start_of(key, reader->sources[i].key);
    }
    return cut;
}

static bool read_row(struct reader *reader, const struct kj_row *row)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    struct kj_table *table = layout->table;
    bool timed = layout->time.column != KJ_NO_COLUMN,
         anchored = layout->anchor.column != KJ_NO_COLUMN;
    double time_s = NAN;
    bool pmt_mark = layout->time.column <= 1 && !table->header && strcmp(row->cells[0], "M") == 0;
    if (*row->cells[0] == '#' || pmt_mark)
        return true;
    if (is_cut(reader, row)) {
        if (kj_is_digit(*row->cells[0]) || kj_is_digit(*kj_cell(row, layout->time.column)))
            kj_note_cut_line(log->lines, log->recording); /* else it is a footer */
        return true;
    }
    if (timed ? !kj_read_time(&layout->time, table, row, anchored ? &reader->counted : &log->stamps,
                              &time_s)
              : !kj_is_value(row->cells[0]) && !has_reading(layout, row) &&
                    row->count < table->width) {
        pass_over(reader, row);
        return !log->lines->failed;
    }
    if (reader->other_header_line)
        return KJ_REFUSE(log->lines, reader->other_header_line,
                         "a header with other columns starts here; split the file at this line");
    if (!kj_table_check_width(table, row) ||
        (anchored && !log->from_zero && !read_anchor(reader, row, time_s)))
        return false;
    if (!take_unit_of_row(layout, row))
        return true;
    struct source *source = source_of(reader, row);
    if (!source)
        return false;
    if (!timed)
        time_s = (double)source->row_count++ * log->options->interval_s;
    if (log->format == KJ_POWER_GADGET && !log->row_count && timed && layout->time.unit_s > 0)
        log->first_interval_s = time_s;
    return read_values(reader, row, source, time_s);
}

/* A serial line garbles a value now and then. More than that is a misread column. */
static bool report_losses(struct reader *reader)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    for (const struct kj_value_column *value = layout->values;
         value < layout->values + layout->value_count; value++) {
        const char *name = layout->table->names[value->column];
        if (20 * value->garbled > log->row_count)
            return KJ_REFUSE(log->lines, value->garbled_line,
                             "\"%s\" is not a reading of \"%.60s\"; correct it, or pick another "
                             "column with --column",
                             value->garbled_text, name);
        if (value->garbled)
            kj_log_note(log,
                        "%zu value(s) of \"%s\" are not numbers and count as missing, first \"%s\" "
                        "on line %zu; correct them to use them.",
                        value->garbled, name, value->garbled_text, value->garbled_line);
    }
    if (reader->untimed && log->row_count)
        kj_log_note(log,
                    "%zu row(s) have a reading but no time and were left out, first line %zu; give "
                    "them a time to use them.",
                    reader->untimed, reader->untimed_line);
    if (!log->row_count)
        kj_table_refuse(layout->table, "no row has a time",
                        "Pick the column of times with --time-column");
    return log->row_count;
}

static bool read_table(struct reader *reader)
{
    struct kj_layout *layout = &reader->layout;
    struct kj_log *log = layout->log;
    log->format = format_of(layout->table);
    log->columns = kj_list_names(layout->table->names, layout->table->width);
    if (!kj_choose_time(layout))
        return false;
    kj_choose_devices(layout);
    kj_find_labelled_column(layout);
    if (!kj_choose_values(layout))
        return false;
    if (!layout->value_count)
        return true;
    log->stamps.usually_month_first = log->format == KJ_PTDAEMON;
    reader->counted = log->stamps;
    for (const struct kj_row *row; (row = kj_table_next(layout->table));)
        if (!read_row(reader, row))
            return false;
    for (size_t i = 1; log->format == KJ_HWINFO && i < log->device_count; i++) {
        struct kj_log_device ordered = log->devices[0];
        KJ_SET_TEXT(ordered.label, log->devices[i].label);
        log->devices[i] = ordered;
    }
    return !log->lines->failed && report_losses(reader);
}

bool kj_read_power_table(struct kj_log *log)
{
    struct kj_table table;
    struct reader reader = {.layout = {.log = log, .table = &table}};
    bool read = kj_table_open(&table, log->lines) && read_table(&reader);
    for (size_t i = 0; i < reader.source_count; i++)
        free(reader.sources[i].key);
    free(reader.sources);
    free(reader.layout.values);
    kj_table_close(&table);
    return read;
}
