/* Whether a last row without a line end is whole, or its writer was stopped inside it. Editors and
 * spreadsheets leave the line end out too, so only the rows above can tell. */
#pragma once

#include "import/lines.h"
#include "record/recording.h"

struct kj_ending {
    size_t cell_count; /* with the empty ones */
    char text[48];     /* of the last cell */
};

/* Of the latest rows, in a ring. */
struct kj_endings {
    struct kj_ending rows[64];
    size_t count;
};

void kj_remember_ending(struct kj_endings *endings, size_t cell_count, const char *last_cell);

/* Whether every row of values above has more cells. */
bool kj_lacks_cells(const struct kj_endings *endings, size_t cell_count);

/* Whether the last cell is only the start of a number or a time like those above it. */
bool kj_lacks_digits(const struct kj_endings *endings, size_t cell_count, const char *last_cell);

/* Tells the user that the present line is left out. */
void kj_note_cut_line(const struct kj_lines *lines, struct kj_recording *recording);

/* Whether the text is the start of the other, and not all of it. */
bool kj_is_start_of(const char *text, const char *other);
