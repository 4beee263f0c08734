/* Tables of energy, each row with a bar and its interval. */
#pragma once

#include "report/html/page.h"

struct kj_bars {
    const struct kj_page *page;
    bool by_time; /* no row has an energy */
    double longest_bar, whole;
};

double kj_bar_size(const struct kj_bars *table, const struct kj_tally *tally);

/* Makes the scale long enough for a row. */
void kj_bars_admit(struct kj_bars *table, const struct kj_tally *tally);

/* Takes the headings of the first two columns. End it with kj_html_end_table. */
void kj_bars_start(const struct kj_bars *table, const char *what, const char *count);

/* A row's name goes between these two, and its figures follow. */
void kj_bars_start_row(FILE *out, enum kj_basis basis);
void kj_bars_end_name(FILE *out, enum kj_basis basis);

/* A sum of different things has no figure for each. */
void kj_bars_figures(const struct kj_bars *table, const struct kj_tally *tally, bool is_sum,
                     int colour, enum kj_basis basis);
