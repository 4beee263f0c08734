/* What every JSON output shares: unknown is null, and any text is valid. */
#pragma once

#include "analysis/result.h"

#include <jansson.h>

json_t *kj_json_number(double value);
json_t *kj_json_text(const char *text);

void kj_json_set_number(json_t *object, const char *key, double value);
void kj_json_set_text(json_t *object, const char *key, const char *text);
/* Sets energy_j, energy_low_j and energy_high_j. */
void kj_json_set_energy(json_t *object, struct kj_energy energy);
void kj_json_set_tally(json_t *object, const struct kj_tally *tally);

/* Adds a new array or object to its parent, which owns it. */
json_t *kj_json_add_array(json_t *object, const char *key);
json_t *kj_json_add_object(json_t *object, const char *key);
json_t *kj_json_append_object(json_t *array);

/* Prints the value and releases it. */
void kj_json_print(FILE *out, json_t *value);
