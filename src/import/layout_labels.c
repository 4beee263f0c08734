/* Tables whose rows say what they measure, as in "time,metric,value" or "time,power,unit". */
#include "import/layout.h"
#include "os/memory.h"

const struct kj_unit *kj_labelled_unit(const struct kj_layout *layout, const struct kj_row *row)
{
    const char *label = kj_cell(row, layout->label_column);
    const struct kj_unit *unit = kj_unit_of_name(label);
    if (!unit || unit->quantity > KJ_POWER)
        return NULL;
    /* A limit is in watts too. */
    const char *names[] = {label, kj_cell(row, layout->key_column),
                           kj_cell(row, layout->second_key_column)};
    for (size_t i = 0; i < KJ_COUNT(names); i++) {
        struct kj_words words = kj_split_words(names[i]);
        if (kj_column_meaning(&words, unit, KJ_ANY_TABLE).quantity != unit->quantity)
            return NULL;
    }
    return unit;
}

/* Power comes before energy where there are rows of both. */
static bool try_labels(struct kj_layout *layout, size_t column, size_t labels)
{
    const struct kj_table *table = layout->table;
    layout->label_column = labels;
    for (size_t i = 0; i < table->sample_count; i++) {
        const struct kj_unit *unit = kj_labelled_unit(layout, &table->sample[i]);
        if (unit && (!layout->labelled_unit || unit->quantity > layout->labelled_unit->quantity))
            layout->labelled_unit = unit;
    }
    layout->labelled_column = layout->labelled_unit ? column : KJ_NO_COLUMN;
    return layout->labelled_unit;
}

static bool is_called(const struct kj_table *table, size_t column, const char *names)
{
    return column < table->width && kj_is_one_of(kj_split_words(table->names[column]).text, names);
}

void kj_find_labelled_column(struct kj_layout *layout)
{
    const struct kj_table *table = layout->table;
    layout->labelled_column = KJ_NO_COLUMN;
    for (size_t i = 0; i < table->width; i++) {
        if (is_called(table, i, "value|val|reading")) {
            for (size_t labels = 0; labels < table->width; labels++)
                if (is_called(table, labels,
                              "unit|units|metric|name|metric name|field|sensor|"
                              "measurement|quantity|variable") &&
                    try_labels(layout, i, labels))
                    return;
        } else if (is_called(table, i + 1, "unit|units") && !kj_unit_of_name(table->names[i]) &&
                   kj_is_value(kj_cell(table->typical, i)) && try_labels(layout, i, i + 1)) {
            return;
        }
    }
}
