/* Which columns of a power table are read, and in what units. */
#include "import/layout.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNIT_CHOICES "W, mW, uW, kW, J, mJ, uJ, Wh, kWh, V, mV, A or mA"

bool kj_pick_columns(char *const *names, size_t count, const char *option, bool *picked)
{
    size_t column = kj_find_column(names, count, option);
    if (column != KJ_NO_COLUMN)
        return picked[column] = true;
    char *list = kj_copy_text(option), *position = NULL;
    for (char *name = strtok_r(list, ",", &position); name; name = strtok_r(NULL, ",", &position)) {
        if ((column = kj_find_column(names, count, kj_trim(name))) == KJ_NO_COLUMN) {
            memset(picked, 0, count * sizeof *picked);
            break;
        }
        picked[column] = true;
    }
    free(list);
    return column != KJ_NO_COLUMN;
}

static bool is_electrical(int quantity)
{
    return quantity <= KJ_CURRENT;
}

struct choice {
    struct kj_layout *layout;
    const struct kj_unit *given[KJ_CURRENT + 1]; /* by --unit, for each quantity */
    bool *picked, any_picked, has_power;
    uint32_t section;
    bool section_has_clock;
};

static bool read_unit_option(struct choice *choice)
{
    const char *option = choice->layout->log->options->unit;
    for (const char *item = option; item && *item; item += strspn(item, ",")) {
        char text[16];
        size_t length = strcspn(item, ",");
        snprintf(text, sizeof text, "%.*s", (int)length, item);
        const struct kj_unit *unit = kj_find_unit(text);
        if (!unit || !is_electrical(unit->quantity))
            return KJ_REFUSE(choice->layout->table->lines, 0,
                             "--unit is " UNIT_CHOICES ", not \"%.40s\"", option);
        choice->given[unit->quantity] = unit;
        item += length;
    }
    return true;
}

struct profile {
    size_t count;
    double mean, largest;
    bool whole_numbers, constant;
    const struct kj_row *largest_row;
};

static struct profile profile_of(const struct kj_table *table, size_t column)
{
    struct profile profile = {
        .whole_numbers = true, .constant = true, .largest_row = table->sample};
    for (size_t i = 0; i < table->sample_count; i++) {
        struct kj_number number;
        const char *cell = kj_cell(&table->sample[i], column);
        if (!kj_parse_number(cell, table->decimal[column], &number) ||
            (*number.suffix && !kj_find_unit(number.suffix)))
            continue;
        double size = fabs(number.value);
        profile.constant &= !profile.count || size == profile.largest;
        profile.mean += (size - profile.mean) / (double)++profile.count;
        profile.whole_numbers &= number.fraction == 0;
        if (size > profile.largest) {
            profile.largest = size;
            profile.largest_row = &table->sample[i];
        }
    }
    return profile;
}

/* The SI unit is taken only where the values are too small to be thousandths of it. */
static bool assume_unit(struct kj_layout *layout, struct kj_value_column *value)
{
    static const struct {
        double most;
        const char *name;
    } plain[] = {[KJ_ENERGY] = {0, ""},
                 [KJ_POWER] = {1000, "watts"},
                 [KJ_VOLTAGE] = {300, "volts"},
                 [KJ_CURRENT] = {30, "amperes"}};
    const struct kj_table *table = layout->table;
    struct profile profile = profile_of(table, value->column);
    int quantity = value->meaning.quantity;
    const char *name = table->names[value->column];
    if (quantity == KJ_LOAD)
        value->scale = profile.whole_numbers || profile.largest > 1 ? 0.01 : 1;
    else if (quantity == KJ_TEMPERATURE)
        value->scale = profile.mean > 1000 ? 1e-3 : 1;
    else if (!is_electrical(quantity))
        value->scale =
            value->meaning.quantity == KJ_THROTTLE || quantity >= KJ_POWER_LIMIT ? 1 : 1e6;
    if (!is_electrical(quantity) || layout->log->format == KJ_NVIDIA_SMI)
        return true;
    if (!(profile.mean < plain[quantity].most))
        return KJ_REFUSE(
            table->lines, profile.largest_row->line,
            "nothing states the unit of \"%.40s\" in \"%.60s\"; give --unit " UNIT_CHOICES,
            kj_cell(profile.largest_row, value->column), name);
    kj_log_note(layout->log,
                "\"%s\" states no unit and was read as %s; if that is wrong, give --unit.", name,
                plain[quantity].name);
    return true;
}

static const struct kj_unit *stated_unit(const struct kj_table *table, size_t column,
                                         const struct kj_words *words)
{
    const struct kj_unit *unit = kj_table_value_unit(table, column);
    if (unit)
        return unit;
    unit = kj_unit_of_name(table->names[column]);
    /* The letter of "power_a" names a channel. */
    const char *last_word = strrchr(words->text, ' ');
    bool letter = last_word && kj_is_one_of(last_word + 1, "a|c|d|f|h") &&
                  !strpbrk(table->names[column], "[(");
    return letter && kj_quantity_of_words(words) <= KJ_POWER ? NULL : unit;
}

/* A column that the user picked holds power, unless its name or --unit says otherwise. */
static int picked_quantity(const struct choice *choice, int named)
{
    if (is_electrical(named) && choice->given[named])
        return named;
    for (int quantity = KJ_ENERGY; quantity <= KJ_CURRENT; quantity++)
        if (choice->given[quantity] &&
            (!is_electrical(named) || (named <= KJ_POWER && quantity <= KJ_POWER)))
            return quantity;
    return is_electrical(named) ? named : KJ_POWER;
}

/* HWiNFO lists one GPU after the other under the same names. */
static uint32_t section_of(struct choice *choice, const struct kj_words *words,
                           const struct kj_meaning *meaning)
{
    if (choice->layout->log->format != KJ_HWINFO ||
        (meaning->scope != KJ_SCOPE_GPU && !kj_has_words(words, "gpu|tbp|tgp")))
        return 0;
    bool clock = kj_has_words(words, "gpu clock");
    if (!choice->section || kj_has_words(words, "gpu temperature") ||
        (clock && choice->section_has_clock)) {
        choice->section++;
        choice->section_has_clock = false;
    }
    choice->section_has_clock |= clock;
    return choice->section;
}

/* Of each processor's state one column is kept, the first, but every throttle flag. */
static void add_value(struct kj_layout *layout, struct kj_value_column value)
{
    value.track = layout->track_count;
    for (size_t i = 0; i < layout->value_count && !is_electrical(value.meaning.quantity); i++) {
        const struct kj_value_column *other = &layout->values[i];
        if (other->meaning.quantity != value.meaning.quantity ||
            other->meaning.scope != value.meaning.scope || other->section != value.section)
            continue;
        if (value.meaning.quantity != KJ_THROTTLE)
            return;
        value.track = other->track;
    }
    layout->track_count += value.track == layout->track_count;
    *KJ_APPEND(layout->values, layout->value_count) = value;
}

static bool is_structural(const struct kj_layout *layout, size_t column)
{
    return column == layout->time.column || column == layout->time.date_column ||
           column == layout->key_column || column == layout->second_key_column;
}

/* On alternating current, volts times amperes is more than the power. A factor is that of the
 * current of the same name, or without a name that of all. */
static size_t find_power_factor(const struct kj_table *table, const struct kj_words *current)
{
    struct kj_words subject = kj_other_words(current, "current|curr|rms|i");
    size_t column = KJ_NO_COLUMN;
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (!kj_has_words(&words, "pf|power factor|cos phi|cosphi") || !profile_of(table, i).count)
            continue;
        words = kj_other_words(&words, "pf|power|factor|cos|phi|cosphi");
        if (strcmp(words.text, subject.text) == 0)
            return i;
        column = *words.text ? column : i;
    }
    return column;
}

static bool consider(struct choice *choice, size_t column)
{
    struct kj_layout *layout = choice->layout;
    const struct kj_table *table = layout->table;
    struct kj_words words = kj_split_words(table->names[column]);
    const struct kj_unit *unit = column == layout->labelled_column
                                     ? layout->labelled_unit
                                     : stated_unit(table, column, &words);
    struct kj_value_column value = {.column = column,
                                    .meaning = kj_column_meaning(&words, unit, layout->log->format),
                                    .scale = 1};
    value.section = section_of(choice, &words, &value.meaning);
    int *quantity = &value.meaning.quantity;
    if (choice->picked[column])
        value.meaning = (struct kj_meaning){
            .quantity = picked_quantity(choice, unit ? unit->quantity : *quantity)};
    else if (*quantity == KJ_NO_QUANTITY || (is_electrical(*quantity) && choice->any_picked) ||
             (!unit && *quantity != KJ_THROTTLE && !profile_of(table, column).count))
        return true;
    if (unit && choice->picked[column] && unit->quantity != *quantity)
        unit = NULL;
    bool overridden = !unit || choice->picked[column] || !layout->log->options->shared;
    if (is_electrical(*quantity) && choice->given[*quantity] && overridden)
        unit = choice->given[*quantity];
    /* Beside power, these are not worth a question about their unit. */
    if (!unit && choice->has_power && !choice->picked[column] && is_electrical(*quantity) &&
        *quantity != KJ_POWER)
        return true;
    if (unit)
        value.scale = unit->scale;
    else if (!assume_unit(layout, &value))
        return false;
    value.factor_column = *quantity == KJ_CURRENT ? find_power_factor(table, &words) : KJ_NO_COLUMN;
    add_value(layout, value);
    return true;
}

/* Where no name says what it holds: a lone column of numbers, or all of PMT's sensors. */
static void pick_nameless(struct choice *choice)
{
    const struct kj_layout *layout = choice->layout;
    const struct kj_table *table = layout->table;
    size_t candidates = 0;
    bool pmt =
        table->rows.separator == ' ' && table->header && strcmp(table->names[0], "timestamp") == 0;
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (is_structural(layout, i) || !profile_of(table, i).count)
            continue;
        if (stated_unit(table, i, &words) || kj_quantity_of_words(&words) != KJ_NO_QUANTITY) {
            candidates = 0;
            break;
        }
        pmt |= kj_is_one_of(words.text, "gpu instant|gpu average");
        candidates += choice->picked[i] = true;
    }
    bool early_pmt = !table->header && strcmp(table->sample->cells[0], "S") == 0;
    if (candidates && early_pmt) {
        memset(choice->picked + 3, 0, (table->width - 3) * sizeof *choice->picked);
        candidates = 1;
    }
    if (candidates && (pmt || early_pmt) && !choice->given[KJ_POWER] && !choice->given[KJ_ENERGY])
        choice->given[KJ_POWER] = kj_find_unit("W");
    choice->any_picked =
        (candidates && pmt) || (candidates == 1 && (!table->header || layout->log->options->unit));
    if (!choice->any_picked)
        memset(choice->picked, 0, table->width * sizeof *choice->picked);
}

/* Without a header, nvidia-smi's limits look like its readings, but for never changing. */
static void set_limits_apart(struct kj_layout *layout)
{
    bool any_varies = false;
    for (size_t i = 0; i < layout->value_count; i++)
        any_varies |= layout->values[i].meaning.quantity == KJ_POWER &&
                      !profile_of(layout->table, layout->values[i].column).constant;
    for (size_t i = 0; i < layout->value_count && any_varies; i++)
        if (layout->values[i].meaning.quantity == KJ_POWER &&
            profile_of(layout->table, layout->values[i].column).constant)
            layout->values[i].meaning =
                (struct kj_meaning){.quantity = KJ_POWER_LIMIT, .scope = KJ_SCOPE_GPU};
}

static bool has_power_column(const struct kj_layout *layout)
{
    const struct kj_table *table = layout->table;
    for (size_t i = 0; i < table->width; i++) {
        struct kj_words words = kj_split_words(table->names[i]);
        if (kj_column_meaning(&words, stated_unit(table, i, &words), layout->log->format)
                    .quantity == KJ_POWER &&
            profile_of(table, i).count)
            return true;
    }
    return false;
}

static bool choose(struct choice *choice)
{
    struct kj_layout *layout = choice->layout;
    struct kj_table *table = layout->table;
    const struct kj_import_options *options = layout->log->options;
    if (!read_unit_option(choice))
        return false;
    choice->any_picked = options->column && kj_pick_columns(table->names, table->width,
                                                            options->column, choice->picked);
    layout->log->picked = choice->any_picked;
    if (options->column && !choice->any_picked && !options->shared) {
        kj_table_refuse(table, KJ_COLUMN_NOT_FOUND, "Give a whole name, or a number from 1");
        return false;
    }
    if (!choice->any_picked)
        pick_nameless(choice);
    choice->has_power = has_power_column(layout);
    for (size_t i = 0; i < table->width; i++)
        if (!is_structural(layout, i) && !consider(choice, i))
            return false;
    if (!table->header && layout->log->format == KJ_NVIDIA_SMI && !choice->any_picked)
        set_limits_apart(layout);
    return true;
}

bool kj_choose_values(struct kj_layout *layout)
{
    struct choice choice = {.layout = layout, .picked = KJ_NEW(bool, layout->table->width)};
    bool chosen = choose(&choice);
    free(choice.picked);
    return chosen;
}
