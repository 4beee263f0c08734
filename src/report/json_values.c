#include "report/json_values.h"

#include "report/text.h"

#include <math.h>
#include <stdlib.h>

json_t *kj_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *kj_json_text(const char *text)
{
    if (!text)
        return json_null();
    char *valid = kj_valid_text(text);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

void kj_json_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, kj_json_number(value));
}

void kj_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, kj_json_text(text));
}

void kj_json_set_energy(json_t *object, struct kj_energy energy)
{
    kj_json_set_number(object, "energy_j", energy.joules);
    kj_json_set_number(object, "energy_low_j", energy.low_j);
    kj_json_set_number(object, "energy_high_j", energy.high_j);
}

void kj_json_set_tally(json_t *object, const struct kj_tally *tally)
{
    json_object_set_new(object, "launches", json_integer(tally->launches));
    kj_json_set_number(object, "time_s", tally->time_s);
    kj_json_set_energy(object, tally->energy);
    kj_json_set_number(object, "above_idle_j", tally->above_idle_j);
    kj_json_set_number(object, "covered_s", isnan(tally->energy.joules) ? NAN : tally->known_s);
}

json_t *kj_json_add_array(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *kj_json_add_object(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *kj_json_append_object(json_t *array)
{
    json_array_append_new(array, json_object());
    return json_array_get(array, json_array_size(array) - 1);
}

void kj_json_print(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    fputc('\n', out);
    json_decref(value);
}
