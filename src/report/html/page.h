/* The parts of the HTML report. Each writes nothing if it has nothing to show. */
#pragma once

#include "analysis/diagnosis/diagnosis.h"
#include "report/figures.h"

#include <stdio.h>

/* The heaviest kernels each have a colour of their own; the rest share one more. The last is for
 * what is not a launch. */
enum { KJ_COLOURS = 7, KJ_DARK_COLOUR };
enum { KJ_MOST_DEVICES_DRAWN = 16 };

struct kj_page {
    FILE *out;
    const struct kj_result *result;
    const struct kj_diagnosis *diagnosis;
    uint8_t *colours; /* per kernel row */
};

/* Users' text, escaped and cut to at most so many columns. */
void kj_html_text(FILE *out, const char *text, int columns);
enum { KJ_KEY_COLUMNS = 28, KJ_ROW_COLUMNS = 33, KJ_NAME_COLUMNS = 80, KJ_SENTENCE_COLUMNS = 800 };

/* A kernel's colour and short name, with its whole name as a tooltip. */
void kj_html_kernel(const struct kj_page *page, uint32_t kernel, int columns);

/* "12,345" */
struct kj_figure kj_figure_of_count(int64_t count);

/* Opens a table whose first column is on the left; the list ends with NULL. */
void kj_html_start_table(FILE *out, const char *class, const char *const *headings);
/* A last row that counts those left out, if any were. */
void kj_html_more_rows(FILE *out, size_t count, size_t shown);
void kj_html_end_table(FILE *out);
void kj_html_cell(FILE *out, struct kj_figure figure);

extern const char kj_html_style[];

void kj_html_timeline(const struct kj_page *page);
void kj_html_close_up(const struct kj_page *page);
void kj_html_energies(const struct kj_page *page);
void kj_html_splits(const struct kj_page *page);
void kj_html_regions(const struct kj_page *page);
void kj_html_efficiency(const struct kj_page *page);
void kj_html_replays(const struct kj_page *page);
void kj_html_durations(const struct kj_page *page);
void kj_html_details(const struct kj_page *page);
