/* Column names as words, so that gpuPower, GPU_POWER and "gpu.power [W]" all read alike. */
#pragma once

#include "record/records.h"

#include <stddef.h>

/* Lower case, with one space between words. */
struct kj_words {
    char text[2 * KJ_NAME_SIZE];
};

struct kj_words kj_split_words(const char *name);

/* Whether any of the phrases, which | separates, is among the words. Digits may follow a phrase:
 * "gpu" is found in "gpu0 power". */
bool kj_has_words(const struct kj_words *words, const char *phrases);

/* Whether the text is one of the phrases and nothing else. */
bool kj_is_one_of(const char *text, const char *phrases);

/* The words that are neither units nor among `dropped`. */
struct kj_words kj_other_words(const struct kj_words *words, const char *dropped);

/* Beside those of enum kj_quantity. */
enum { KJ_NO_QUANTITY = KJ_QUANTITIES, KJ_TIME, KJ_FOREIGN_UNIT };

struct kj_unit {
    const char *spellings;
    int quantity;
    double scale; /* to SI */
};

/* The unit that the whole text spells, with or without brackets, or NULL. */
const struct kj_unit *kj_find_unit(const char *text);

/* The unit that a column's name states, or NULL. */
const struct kj_unit *kj_unit_of_name(const char *name);

/* Up to a few lines of names in quotes, for a message; release with free. */
char *kj_list_names(char *const *names, size_t count);
