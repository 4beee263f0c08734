/* A table with one row for each launch. */
#include "import/hardware.h"
#include "import/import.h"
#include "import/time_column.h"
#include "os/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { MOST_LAUNCHES = 50000000, MOST_DEVICES = 256 };

struct entry {
    uint32_t index;
    struct entry *kinds; /* of a device */
    UT_hash_handle hh;
    char name[];
};

struct reader {
    struct kj_table table;
    struct kj_recording *recording;
    struct kj_stamps stamps;
    size_t name_column, device_column;
    struct kj_time_column start, end;
    bool has_durations; /* in place of ends */
    struct entry *devices;
};

static struct entry *add_entry(struct entry **entries, const char *name, size_t index)
{
    size_t length = strlen(name);
    struct entry *entry = kj_allocate(1, sizeof *entry + length + 1);
    entry->index = (uint32_t)index;
    memcpy(entry->name, name, length);
    HASH_ADD_KEYPTR(hh, *entries, entry->name, length, entry);
    return entry;
}

static struct entry *find_entry(struct entry *entries, const char *name)
{
    struct entry *entry;
    HASH_FIND_STR(entries, name, entry);
    return entry;
}

static void free_entries(struct entry *entries)
{
    struct entry *entry = entries;
    HASH_CLEAR(hh, entries);
    while (entry) {
        struct entry *next = entry->hh.next;
        free_entries(entry->kinds);
        free(entry);
        entry = next;
    }
}

static uint32_t kind_of(struct reader *reader, const char *symbol, const char *device_name)
{
    struct kj_recording *recording = reader->recording;
    struct entry *device = find_entry(reader->devices, device_name);
    if (!device) {
        if (HASH_COUNT(reader->devices) == MOST_DEVICES) {
            kj_lines_refuse(reader->table.lines, reader->table.lines->number,
                            "the file is past the limit of %d devices; split it", MOST_DEVICES);
            return KJ_NONE;
        }
        device = add_entry(&reader->devices, device_name, recording->device_count);
        struct kj_device *added = KJ_APPEND(recording->devices, recording->device_count);
        *added = (struct kj_device){.process = KJ_NONE, .clock = KJ_NONE, .opened_s = NAN};
        kj_label_device(device_name, added->info.name);
        kj_read_hardware_id(device_name, &added->info.hardware);
    }
    struct entry *kind = find_entry(device->kinds, symbol);
    if (!kind) {
        kind = add_entry(&device->kinds, symbol, recording->kind_count);
        *KJ_APPEND(recording->kinds, recording->kind_count) =
            (struct kj_kind){.symbol = kj_copy_text(symbol), .device = device->index};
    }
    return kind->index;
}

static size_t find_column(const struct kj_table *table, const char *names)
{
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (kj_is_one_of(kj_other_words(&words, "time|timestamp|ts|t|at").text, names))
            return i;
    }
    return KJ_NO_COLUMN;
}

static bool choose_columns(struct reader *reader, const struct kj_import_options *options)
{
    struct kj_table *table = &reader->table;
    size_t start = find_column(table, "start|begin|started|kernel start"),
           end = find_column(table, "end|stop|finish|ended|kernel end");
    reader->name_column = find_column(table, "name|kernel|kernel name|symbol|function|label");
    reader->device_column = find_column(table, "device|device id|device name|gpu|gpu id");
    if ((reader->has_durations = end == KJ_NO_COLUMN))
        end = find_column(table, "duration|dur");
    if (reader->name_column == KJ_NO_COLUMN || start == KJ_NO_COLUMN || end == KJ_NO_COLUMN) {
        kj_table_refuse(table,
                        reader->name_column == KJ_NO_COLUMN ? "no column is called name"
                        : start == KJ_NO_COLUMN             ? "no column is called start_s"
                                                            : "no column is called end_s",
                        "A kernels file starts with the header name,start_s,end_s");
        return false;
    }
    return kj_stamps_init(&reader->stamps, table->lines, reader->recording, options->date_order) &&
           kj_time_column_init(&reader->start, table, start, options->time_unit, false,
                               reader->recording) &&
           kj_time_column_init(&reader->end, table, end, options->time_unit, false,
                               reader->recording);
}

static int open_brackets(const char *text)
{
    int depth = 0;
    for (; *text; text++)
        depth += (*text == '<' || *text == '(') - (*text == '>' || *text == ')');
    return depth;
}

/* printf("%s,%f,%f") leaves the commas of gemm<float, 32>(int, int) without quotes. They come
 * back as a comma and a space, which is how demanglers write them. Release with free. */
static char *rejoin_name(const struct reader *reader, struct kj_row *row)
{
    size_t first = reader->name_column, width = reader->table.width;
    if (row->count <= width || reader->table.rows.separator != ',' ||
        open_brackets(row->cells[first]) <= 0)
        return NULL;
    size_t extra = row->count - width, size = 1, length = 0;
    for (size_t i = first; i <= first + extra; i++)
        size += strlen(row->cells[i]) + 2;
    char *name = kj_allocate(size, 1);
    for (size_t i = first; i <= first + extra; i++)
        length +=
            snprintf(name + length, size - length, "%s%s", i > first ? ", " : "", row->cells[i]);
    if (open_brackets(name) == 0 && strpbrk(row->cells[first + extra], ">)")) {
        row->cells[first] = name;
        memmove(row->cells + first + 1, row->cells + first + 1 + extra,
                (width - first - 1) * sizeof *row->cells);
        row->count = width;
    }
    return name;
}

/* Comments, units, the header again, and a spreadsheet's totals. */
static bool is_no_launch(const struct reader *reader, const struct kj_row *row)
{
    const char *start = kj_cell(row, reader->start.column), *end = kj_cell(row, reader->end.column);
    return (!strpbrk(start, "0123456789") && !strpbrk(end, "0123456789")) ||
           (*row->cells[0] == '#' && !kj_is_value(start));
}

/* Whether the name is new, and the start of a known one. "sum" after "sum_rows" may be whole. */
static bool is_cut_name(struct entry *entries, const char *name, bool words_are_whole)
{
    if (find_entry(entries, name))
        return false;
    size_t length = strlen(name);
    for (const struct entry *entry = entries; entry; entry = entry->hh.next)
        if (kj_is_start_of(name, entry->name) &&
            (!words_are_whole || !length || !isalnum((unsigned char)name[length - 1]) ||
             islower((unsigned char)entry->name[length])))
            return true;
    return false;
}

static bool is_cut(const struct reader *reader, const struct kj_row *row)
{
    const char *device_name = kj_cell(row, reader->device_column);
    if (row->cut || (kj_table_may_end_in(&reader->table, row, reader->device_column) &&
                     is_cut_name(reader->devices, device_name, false)))
        return true;
    if (!kj_table_may_end_in(&reader->table, row, reader->name_column))
        return false;
    const struct entry *device = find_entry(reader->devices, device_name);
    return device && is_cut_name(device->kinds, kj_cell(row, reader->name_column), true);
}

static bool leave_out(const struct reader *reader, const struct kj_row *row)
{
    if (!is_no_launch(reader, row))
        kj_note_cut_line(reader->table.lines, reader->recording);
    return true;
}

static bool read_launch(struct reader *reader, const struct kj_row *row)
{
    struct kj_table *table = &reader->table;
    struct kj_recording *recording = reader->recording;
    struct kj_launch launch = {.issued_s = NAN, .lane = KJ_NONE};
    struct kj_stamps lengths = {
        .lines = table->lines, .recording = recording, .kind = KJ_STAMPS_RELATIVE};
    if (is_cut(reader, row))
        return leave_out(reader, row);
    const struct kj_time_column *unread = NULL;
    if (!kj_read_time(&reader->start, table, row, &reader->stamps, &launch.start_s))
        unread = &reader->start;
    else if (!kj_read_time(&reader->end, table, row,
                           reader->has_durations ? &lengths : &reader->stamps, &launch.end_s))
        unread = &reader->end;
    if (unread && is_no_launch(reader, row))
        return !table->lines->failed;
    if (!kj_table_check_width(table, row))
        return false;
    if (kj_table_may_end_in(table, row,
                            reader->start.column > reader->end.column ? reader->start.column
                                                                      : reader->end.column) &&
        (unread || (!reader->has_durations && launch.end_s < launch.start_s)))
        return leave_out(reader, row);
    if (unread)
        return KJ_REFUSE(table->lines, row->line,
                         "\"%.40s\" in \"%.60s\" is not a time; correct it or remove the row",
                         kj_cell(row, unread->column), table->names[unread->column]);
    if (reader->has_durations)
        launch.end_s += launch.start_s;
    if (launch.end_s < launch.start_s)
        return KJ_REFUSE(table->lines, row->line,
                         "the launch ends at \"%.40s\", before it starts at \"%.40s\"; correct it "
                         "or remove the row",
                         kj_cell(row, reader->end.column), kj_cell(row, reader->start.column));
    const char *name = kj_cell(row, reader->name_column);
    if (!*name)
        return KJ_REFUSE(table->lines, row->line,
                         "the launch has no name; give it one or remove the row");
    if (recording->launch_count >= MOST_LAUNCHES)
        return KJ_REFUSE(table->lines, row->line,
                         "the file is past the limit of %d million launches; split it",
                         MOST_LAUNCHES / 1000000);
    if ((launch.kind = kind_of(reader, name, kj_cell(row, reader->device_column))) == KJ_NONE)
        return false;
    *KJ_APPEND(recording->launches, recording->launch_count) = launch;
    return true;
}

/* A last row called Total that holds the sums of the times above it. */
static void drop_totals(struct kj_recording *recording, size_t first)
{
    const struct kj_launch *last = &recording->launches[recording->launch_count - 1];
    struct kj_kind *kind = &recording->kinds[last->kind];
    struct kj_words words = kj_split_words(kind->symbol);
    if (recording->launch_count - first < 3 || last->kind + 1 != recording->kind_count ||
        !kj_is_one_of(words.text, "total|totals|sum"))
        return;
    double sum_s = 0;
    for (const struct kj_launch *launch = recording->launches + first; launch < last; launch++) {
        if (launch->kind == last->kind)
            return;
        sum_s += launch->end_s - launch->start_s;
    }
    if (fabs(last->end_s - last->start_s - sum_s) > 1e-3 * sum_s)
        return;
    free(kind->symbol);
    recording->kind_count--;
    recording->launch_count--;
}

static bool read_launches(struct reader *reader)
{
    struct kj_recording *recording = reader->recording;
    size_t first = recording->launch_count;
    for (struct kj_row *row; (row = kj_table_next(&reader->table));) {
        char *name = rejoin_name(reader, row);
        bool read = read_launch(reader, row);
        free(name);
        if (!read)
            return false;
    }
    if (reader->table.lines->failed || recording->launch_count == first)
        return KJ_REFUSE(reader->table.lines, 0, "no row holds a launch");
    drop_totals(recording, first);
    double shift_s = kj_stamps_place(&reader->stamps);
    for (size_t i = first; shift_s != 0 && i < recording->launch_count; i++) {
        recording->launches[i].start_s += shift_s;
        recording->launches[i].end_s += shift_s;
    }
    return true;
}

bool kj_import_kernels(const char *path, const struct kj_import_options *options,
                       struct kj_recording *recording, struct kj_error *error)
{
    static const struct kj_import_options none;
    struct kj_lines lines;
    struct reader reader = {.recording = recording};
    bool imported = kj_lines_open(&lines, path, error);
    if (imported) {
        imported = kj_table_open(&reader.table, &lines) &&
                   choose_columns(&reader, options ? options : &none) && read_launches(&reader);
        kj_table_close(&reader.table);
    }
    free_entries(reader.devices);
    kj_lines_close(&lines);
    return imported;
}
