/* A table with one row for each launch. */
#include "import/hardware.h"
#include "import/import.h"
#include "import/time_column.h"
#include "os/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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

/* The first with one of the names, but for its unit and the words that say little. */
static size_t find_column(const struct kj_table *table, const char *names, const char *dropped)
{
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (kj_is_one_of(kj_other_words(&words, dropped).text, names))
            return i;
    }
    return KJ_NO_COLUMN;
}

static size_t find_either(const struct kj_table *table, const char *names, const char *vaguer)
{
    size_t column = find_column(table, names, "time|timestamp|ts|t|at");
    if (column == KJ_NO_COLUMN)
        column = find_column(table, names,
                             "time|timestamp|ts|t|at|kernel|gpu|device|cl|profiling|command");
    return column == KJ_NO_COLUMN ? find_column(table, vaguer, "") : column;
}

/* In "start_ms,end" the one unit serves both. A duration is often in another, so that is told. */
static bool init_times(struct reader *reader, size_t start, size_t end, const char *unit)
{
    struct kj_table *table = &reader->table;
    if (!kj_time_column_init(&reader->start, table, start, unit, false, reader->recording))
        return false;
    if (unit || !kj_lacks_time_unit(table, end) || kj_lacks_time_unit(table, start) ||
        !(reader->start.unit_s > 0))
        return kj_time_column_init(&reader->end, table, end, unit, false, reader->recording);
    reader->end = reader->start;
    reader->end.column = end;
    if (reader->has_durations)
        kj_recording_add_note(reader->recording,
                              kj_format("%s: \"%s\" states no unit and was read in that of \"%s\"; "
                                        "if that is wrong, give --time-unit.",
                                        table->lines->path, table->names[end],
                                        table->names[start]));
    return true;
}

static bool choose_columns(struct reader *reader, const struct kj_import_options *options)
{
    struct kj_table *table = &reader->table;
    size_t start = find_either(table, "start|begin|started", "from|t0|ts"),
           end = find_either(table, "end|stop|finish|ended|finished", "to|t1");
    reader->name_column = find_column(table, "name|kernel name|function name|op name", "");
    if (reader->name_column == KJ_NO_COLUMN)
        reader->name_column = find_column(
            table, "kernel|symbol|function|label|op|operation|task|phase|region|event", "");
    reader->device_column = find_column(table, "device|device id|device name|gpu|gpu id", "");
    if ((reader->has_durations = end == KJ_NO_COLUMN))
        end = find_either(table, "duration|dur", "elapsed|elapsed time|runtime|time");
    if (reader->name_column == KJ_NO_COLUMN || start == KJ_NO_COLUMN || end == KJ_NO_COLUMN) {
        kj_table_refuse(table,
                        reader->name_column == KJ_NO_COLUMN ? "no column is called name"
                        : start == KJ_NO_COLUMN             ? "no column is called start_s"
                                                            : "no column is called end_s",
                        "A kernels file starts with the header name,start_s,end_s");
        return false;
    }
    return kj_stamps_init(&reader->stamps, table->lines, reader->recording, options->date_order) &&
           init_times(reader, start, end, options->time_unit);
}

static int open_brackets(const char *text)
{
    int depth = 0;
    for (; *text; text++)
        depth += (strchr("<([", *text) != NULL) - (strchr(">)]", *text) != NULL);
    return depth;
}

/* printf("%s,%f,%f") leaves the commas of gemm<float, 32>(int, int) without quotes. They come
 * back as a comma and a space, which is how demanglers write them. Blanks between cells cut a name
 * likewise. Release with free. */
static char *rejoin_name(const struct reader *reader, struct kj_row *row)
{
    size_t first = reader->name_column, width = reader->table.width;
    char separator = reader->table.rows.separator;
    if (row->count <= width || *row->cells[0] == '#' ||
        (separator == ' ' ? kj_is_value(row->cells[first + 1])
                          : separator != ',' || open_brackets(row->cells[first]) <= 0))
        return NULL;
    size_t extra = row->count - width, size = 1, length = 0;
    for (size_t i = first; i <= first + extra; i++)
        size += strlen(row->cells[i]) + 2;
    char *name = kj_allocate(size, 1);
    for (size_t i = first; i <= first + extra; i++)
        length += snprintf(name + length, size - length, "%s%s",
                           i == first         ? ""
                           : separator == ' ' ? " "
                                              : ", ",
                           row->cells[i]);
    if (open_brackets(name) == 0 &&
        (separator == ' ' || strpbrk(row->cells[first + extra], ">)]"))) {
        row->cells[first] = name;
        memmove(row->cells + first + 1, row->cells + first + 1 + extra,
                (width - first - 1) * sizeof *row->cells);
        row->count = width;
    }
    return name;
}

static bool is_summary(const char *name)
{
    return kj_is_one_of(kj_split_words(name).text, "total|totals|sum|average|avg|mean");
}

/* Comments, units, the header again, and a spreadsheet's totals. */
static bool is_no_launch(const struct reader *reader, const struct kj_row *row)
{
    const char *start = kj_cell(row, reader->start.column), *end = kj_cell(row, reader->end.column);
    if ((*row->cells[0] == '#' && !kj_is_value(start)) ||
        (!*start && is_summary(kj_cell(row, reader->name_column))))
        return true;
    /* Separators in a name push its times further along. */
    bool pushed = row->count > reader->table.width && kj_is_value(row->cells[row->count - 1]) &&
                  kj_is_value(row->cells[row->count - 2]);
    return !pushed && !strpbrk(start, "0123456789") && !strpbrk(end, "0123456789");
}

/* Files that were joined may differ in their columns or units. */
static bool check_header_again(const struct reader *reader, const struct kj_row *row)
{
    const struct kj_row *header = reader->table.header;
    bool shares_a_name = false, differs = false;
    for (size_t i = 0; i < row->count; i++)
        shares_a_name |= strcasecmp(row->cells[i], kj_cell(header, reader->name_column)) == 0;
    const size_t used[] = {reader->name_column, reader->start.column, reader->end.column};
    for (size_t i = 0; i < KJ_COUNT(used); i++)
        differs |= strcasecmp(kj_cell(row, used[i]), kj_cell(header, used[i])) != 0;
    return !shares_a_name || !differs || row->count < KJ_COUNT(used) ||
           KJ_REFUSE(reader->table.lines, row->line,
                     "a header with other columns starts here; split the file at this line");
}

/* nvprof puts each launch's number after its name: "gemm(int) [112]". */
static void drop_launch_number(const struct reader *reader, char *name)
{
    char *bracket = strncmp(reader->table.head->cells[0], "==", 2) == 0 ? strrchr(name, '[') : NULL;
    if (bracket && bracket > name && bracket[-1] == ' ' && kj_is_digit(bracket[1]))
        bracket[-1] = '\0';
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
        return !table->lines->failed && (!table->header || check_header_again(reader, row));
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
    if (reader->has_durations && launch.end_s < 0)
        return KJ_REFUSE(table->lines, row->line,
                         "the duration \"%.40s\" is negative; correct it or remove the row",
                         kj_cell(row, reader->end.column));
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
    drop_launch_number(reader, row->cells[reader->name_column]);
    if (recording->launch_count >= MOST_LAUNCHES)
        return KJ_REFUSE(table->lines, row->line,
                         "the file is past the limit of %d million launches; split it",
                         MOST_LAUNCHES / 1000000);
    if ((launch.kind = kind_of(reader, name, kj_cell(row, reader->device_column))) == KJ_NONE)
        return false;
    *KJ_APPEND(recording->launches, recording->launch_count) = launch;
    return true;
}

/* Whether the launch lasts as long as the others together, or starts and lasts as they do on
 * average. */
static bool sums_up(const struct kj_launch *launches, size_t count, const struct kj_launch *last)
{
    double sum_s = 0, mean_start_s = 0, length_s = last->end_s - last->start_s;
    for (const struct kj_launch *launch = launches; launch < launches + count; launch++) {
        sum_s += launch->end_s - launch->start_s;
        mean_start_s += launch->start_s / (double)count;
    }
    return fabs(length_s - sum_s) <= 1e-3 * sum_s ||
           (fabs(length_s * (double)count - sum_s) <= 1e-2 * sum_s &&
            fabs(last->start_s - mean_start_s) <= 1e-2 * length_s);
}

/* Last rows called Total or Average that hold just that. */
static void drop_summaries(struct kj_recording *recording, size_t first)
{
    size_t end = recording->launch_count, kinds = recording->kind_count;
    while (end - first > 2 && recording->launches[end - 1].kind + 1 == kinds &&
           is_summary(recording->kinds[kinds - 1].symbol)) {
        end--;
        kinds--;
    }
    for (size_t i = first; i < recording->launch_count; i++)
        if (i < end ? recording->launches[i].kind >= kinds
                    : !sums_up(recording->launches + first, end - first, &recording->launches[i]))
            return;
    while (recording->kind_count > kinds)
        free(recording->kinds[--recording->kind_count].symbol);
    recording->launch_count = end;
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
    drop_summaries(recording, first);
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
