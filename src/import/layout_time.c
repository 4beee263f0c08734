/* Which column of a power table is its time, and which tells its devices apart. */
#include "import/hardware.h"
#include "import/layout.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE_WORDS                                                                               \
    "device|dev|card|sensor|channel|rail|domain|zone|entity|host|hostname|node|serial"
#define VAGUE_DEVICE_WORDS                                                                         \
    "gpu|id|name|socket|source|component|metric|uuid|pci|idx|rank|local rank|package"

/* From first to last sampled value, or NAN unless they mostly move one way. */
static double steady_span(const struct kj_table *table, size_t column)
{
    size_t rises = 0, falls = 0, count = 0;
    double first = NAN, last = NAN;
    for (size_t i = 0; i < table->sample_count; i++) {
        struct kj_number number;
        if (!kj_parse_number(kj_cell(&table->sample[i], column), table->decimal[column], &number))
            continue;
        rises += number.value > last;
        falls += number.value < last;
        last = number.value;
        first = count++ ? first : last;
    }
    bool steady = 2 * count >= table->sample_count && (rises > 4 * falls || !rises || !falls);
    return steady ? last - first : NAN;
}

/* 0 for a column that is not a count of time; higher is surer. */
static int rate_numeric_time(const struct kj_table *table, size_t column, bool wants_date)
{
    struct kj_number number;
    if (!kj_parse_number(kj_cell(table->typical, column), '.', &number))
        return 0;
    struct kj_words words = kj_split_words(table->names[column]);
    const struct kj_unit *unit =
        *number.suffix ? kj_find_unit(number.suffix) : kj_unit_of_name(table->names[column]);
    bool timed = unit && unit->quantity == KJ_TIME, named = kj_has_words(&words, KJ_TIME_WORDS);
    double span = steady_span(table, column);
    bool moves = fabs(span) > 0;
    if ((unit && !timed) || kj_has_words(&words, "delta|dt|interval|period|duration|step|rdtsc"))
        return 0;
    bool epoch = kj_epoch_unit(number.value) > 0;
    bool plain = !*kj_other_words(&words, KJ_TIME_WORDS "|unix|utc|wall|rel|relative").text;
    if (named)
        return 2 + 2 * moves + timed + 2 * plain + 2 * (epoch && wants_date);
    if (moves && (timed || epoch))
        return 3;
    /* Without a header: the first column, or the second after PMT's "S". */
    return !table->header && !isnan(span) && column == (strcmp(table->sample->cells[0], "S") == 0);
}

static double calendar_span(const struct kj_table *table, size_t column)
{
    double first_s = NAN, last_s = NAN;
    for (size_t i = 0; i < table->sample_count; i++) {
        struct kj_calendar_time time = {0};
        if (kj_parse_calendar(kj_cell(&table->sample[i], column), &time)) {
            last_s = time.second + time.fraction;
            first_s = isnan(first_s) ? last_s : first_s;
        }
    }
    return fmod(last_s - first_s + 86400, 86400);
}

/* A count of elapsed time is finer and steadier than the date beside it. */
static bool keeps_pace(const struct kj_table *table, size_t counted, size_t dated)
{
    const struct kj_unit *unit = kj_unit_of_name(table->names[counted]);
    double span_s =
        unit && unit->quantity == KJ_TIME ? steady_span(table, counted) * unit->scale : NAN;
    return span_s > 0 && fabs(span_s - calendar_span(table, dated)) <= 1 + span_s / 100;
}

static bool is_constant(const struct kj_table *table, size_t column)
{
    for (size_t i = 1; i < table->sample_count; i++)
        if (strcmp(kj_cell(&table->sample[i], column), kj_cell(table->sample, column)) != 0)
            return false;
    return true;
}

bool kj_choose_time(struct kj_layout *layout)
{
    struct kj_table *table = layout->table;
    struct kj_log *log = layout->log;
    const struct kj_import_options *options = log->options;
    layout->time = layout->anchor = (struct kj_time_column){KJ_NO_COLUMN, KJ_NO_COLUMN, 0, false};
    size_t column = options->time_column
                        ? kj_find_column(table->names, table->width, options->time_column)
                        : KJ_NO_COLUMN;
    if (column != KJ_NO_COLUMN)
        return kj_time_column_init(&layout->time, table, column, options->time_unit, true,
                                   log->recording);
    if (options->time_column && !options->shared) {
        kj_table_refuse(table, "--time-column matches none of the columns, or several",
                        "Give a whole name, or a number from 1");
        return false;
    }
    if (options->interval_s > 0 && !options->shared)
        return true;

    size_t dated = KJ_NO_COLUMN;
    int best = 0;
    for (size_t i = 0; i < table->width; i++) {
        int rating = rate_numeric_time(table, i, !isnan(log->recording->wall_s));
        if (kj_holds_time_of_day(table, i)) {
            /* One that never changes says when the run began. */
            if (dated == KJ_NO_COLUMN || (is_constant(table, dated) && !is_constant(table, i)))
                dated = i;
        } else if (rating > best) {
            best = rating;
            column = i;
        }
    }
    if (dated != KJ_NO_COLUMN && column != KJ_NO_COLUMN && keeps_pace(table, column, dated))
        kj_time_column_init(&layout->anchor, table, dated, "min", false, log->recording);
    else if (dated != KJ_NO_COLUMN &&
             (column == KJ_NO_COLUMN || !is_constant(table, dated) || is_constant(table, column)))
        column = dated;
    if (column != KJ_NO_COLUMN)
        return kj_time_column_init(&layout->time, table, column, options->time_unit,
                                   !options->shared, log->recording);
    if (!(options->interval_s > 0))
        kj_table_refuse(
            table, "no column holds the time",
            "Pick one with --time-column, or give the seconds between rows with --interval");
    return options->interval_s > 0;
}

/* After how many rows the column's values come round again, or 0 if they do not. */
static size_t cycle_of(const struct kj_table *table, size_t column)
{
    size_t cycle = 1, repeats = 0;
    while (cycle < table->sample_count &&
           strcmp(kj_cell(table->sample, column), kj_cell(&table->sample[cycle], column)) != 0)
        cycle++;
    for (size_t i = cycle; i < table->sample_count; i++)
        for (size_t back = 1; back <= cycle && repeats <= i - cycle; back++)
            repeats += strcmp(kj_cell(&table->sample[i], column),
                              kj_cell(&table->sample[i - back], column)) == 0;
    return repeats && *kj_cell(table->sample, column) && 2 * repeats >= table->sample_count - cycle
               ? cycle
               : 0;
}

/* Whether the values take strict turns, as no load or phase does. */
static bool alternates(const struct kj_table *table, size_t column)
{
    size_t cycle = cycle_of(table, column), regular = 0;
    for (size_t i = cycle; cycle > 1 && i < table->sample_count; i++) {
        const char *cell = kj_cell(&table->sample[i], column);
        regular += strcmp(cell, kj_cell(&table->sample[i - cycle], column)) == 0 &&
                   strcmp(cell, kj_cell(&table->sample[i - 1], column)) != 0;
    }
    return regular >= cycle && 10 * regular >= 9 * (table->sample_count - cycle);
}

static bool holds_readings(const struct kj_table *table, size_t column)
{
    struct kj_number number;
    const char *cell = kj_cell(table->typical, column);
    return kj_unit_of_name(table->names[column]) || kj_table_value_unit(table, column) ||
           (kj_parse_number(cell, '.', &number) && !*number.suffix && strpbrk(cell, ".,"));
}

/* Whether each time stamp has a row for every value of the column, which counts no samples. */
static bool divides_stamps(const struct kj_layout *layout, size_t column,
                           const struct kj_words *words)
{
    const struct kj_table *table = layout->table;
    if (!table->header || layout->time.column == KJ_NO_COLUMN || !alternates(table, column) ||
        kj_quantity_of_words(words) != KJ_NO_QUANTITY ||
        kj_has_words(words, "sample|samples|reading|tick|seq|sequence|count|counter|n|i|step|frame|"
                            "ms|msec|fraction|" KJ_TIME_WORDS))
        return false;
    size_t cycle = cycle_of(table, column), regular = 0;
    for (size_t i = 1; i < table->sample_count; i++)
        regular +=
            (strcmp(kj_cell(&table->sample[i], layout->time.column),
                    kj_cell(&table->sample[i - 1], layout->time.column)) != 0) == (i % cycle == 0);
    return 10 * regular >= 9 * (table->sample_count - 1);
}

static int rate_key(const struct kj_layout *layout, size_t column)
{
    const struct kj_table *table = layout->table;
    if (holds_readings(table, column))
        return 0;
    struct kj_words words = kj_split_words(table->names[column]);
    struct kj_words name = kj_other_words(&words, "id|idx|index|name|number|no");
    if (kj_read_hardware_id(kj_cell(table->sample, column), &(struct kj_hardware_id){0}))
        return cycle_of(table, column) ? 2 : 0;
    if (kj_is_one_of(name.text, DEVICE_WORDS) ||
        (kj_is_one_of(name.text, "gpu") && strcmp(words.text, "gpu") != 0) ||
        strcmp(words.text, "index") == 0)
        return cycle_of(table, column) ? 3 : 0;
    /* These may as well be a load or the name of a phase. */
    if (kj_is_one_of(words.text, VAGUE_DEVICE_WORDS))
        return alternates(table, column);
    return divides_stamps(layout, column, &words);
}

/* Asked for no index, nvidia-smi writes one row for each GPU in a quick burst. */
static size_t rows_in_burst(const struct kj_layout *layout)
{
    const struct kj_table *table = layout->table;
    double steps_s[KJ_PREVIEW_LINES], previous_s = NAN;
    size_t count = table->sample_count;
    for (size_t i = 0; i < count; i++) {
        struct kj_calendar_time time = {0};
        if (!kj_parse_calendar(kj_cell(&table->sample[i], layout->time.column), &time))
            return 1;
        steps_s[i] = time.second + time.fraction - previous_s;
        previous_s = time.second + time.fraction;
    }
    for (size_t size = 2; size <= 16 && 2 * size <= count; size++) {
        size_t bursts = 0, clear = 0;
        for (size_t next = size; next < count; next += size, bursts++) {
            double longest_s = 0;
            for (size_t i = next - size + 1; i < next; i++)
                longest_s = fmax(longest_s, steps_s[i]);
            clear += longest_s < 0.2 && steps_s[next] > 3 * longest_s && steps_s[next] < 86000;
        }
        if (10 * clear >= 9 * bursts)
            return size;
    }
    return 1;
}

/* Whether the column takes turns among the rows of one key, as hosts do that each have a GPU 0. */
static bool divides_key(const struct kj_layout *layout, size_t column)
{
    const struct kj_table *table = layout->table;
    struct kj_words words = kj_split_words(table->names[column]);
    words = kj_other_words(&words, "id|idx|index|name|number|no");
    if (holds_readings(table, column) ||
        !kj_is_one_of(words.text, DEVICE_WORDS "|" VAGUE_DEVICE_WORDS))
        return false;
    struct kj_table one_key = {.sample = KJ_NEW(struct kj_row, table->sample_count)};
    for (const struct kj_row *row = table->sample; row < table->sample + table->sample_count; row++)
        if (strcmp(kj_cell(row, layout->key_column), kj_cell(table->sample, layout->key_column)) ==
            0)
            one_key.sample[one_key.sample_count++] = *row;
    bool divides = alternates(&one_key, column);
    free(one_key.sample);
    return divides;
}

void kj_choose_devices(struct kj_layout *layout)
{
    layout->key_column = layout->second_key_column = KJ_NO_COLUMN;
    layout->devices_in_turn = 1;
    int best = 0;
    for (size_t i = 0; i < layout->table->width; i++) {
        int rating = rate_key(layout, i);
        /* Two cards of one host differ in a column that takes more turns. */
        rating += rating ? 4 * (int)cycle_of(layout->table, i) : 0;
        if (rating > best) {
            best = rating;
            layout->key_column = i;
        }
    }
    /* Twin cards share a name, so for nvidia-smi a name is no key. */
    if (layout->log->format == KJ_NVIDIA_SMI && layout->time.column != KJ_NO_COLUMN &&
        (!best || best % 4 == 1) && rows_in_burst(layout) > (size_t)best / 4) {
        layout->key_column = KJ_NO_COLUMN;
        layout->devices_in_turn = rows_in_burst(layout);
    }
    for (size_t i = 0; i < layout->table->width && layout->key_column != KJ_NO_COLUMN; i++)
        if (divides_key(layout, i))
            layout->second_key_column = i;
}
