/* Users' text, made safe for where it is going. Release each result with free. */
#pragma once

#include <stdio.h>

/* Valid UTF-8: other bytes are spelled \xNN. */
char *kj_valid_text(const char *text);

/* Also spells out whatever a terminal would act on. */
char *kj_printable_text(const char *text);

/* Printable, and cut in the middle to at most so many columns. */
char *kj_fitted_text(const char *text, int columns);

/* One word for a POSIX shell. */
char *kj_shell_word(const char *text);

/* Columns that printable text takes up. */
int kj_text_width(const char *text);

/* Prints users' text in exactly so many columns; a negative number puts it on the left. */
void kj_print_cell(FILE *out, const char *text, int columns);

/* Prints users' text as indented lines that fit the table. */
void kj_print_paragraph(FILE *out, const char *lead, const char *text);

enum { KJ_TABLE_WIDTH = 100 };
