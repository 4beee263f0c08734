#include "cli/model/model_file.h"

#include "os/memory.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, MOST_LINES = 10000 };

#define AT(field) offsetof(struct kj_power_model, field)

static const struct key {
    const char *section, *name;
    size_t offset;
    double least, most;
    const char *comment;
} keys[] = {
    {"model", "units", AT(units), 1, KJ_MOST_UNITS, "compute units that busy = 1 stands for"},
    {"model", "workloads", AT(workloads), 1, 1e9, "that it was fitted on"},
    {"watts", "constant", AT(factors[KJ_CONSTANT_TERM]), 0, 1e12, "x 1"},
    {"watts", "leakage", AT(factors[KJ_LEAKAGE_TERM]), 0, 1e12, "x V^3 x exp((C - 50) / 40)"},
    {"watts", "clock", AT(factors[KJ_CLOCK_TERM]), 0, 1e12, "x GHz x V^2"},
    {"watts", "switching", AT(factors[KJ_SWITCHING_TERM]), 0, 1e12, "x busy x GHz x V^2"},
    {"watts", "memory", AT(factors[KJ_MEMORY_TERM]), 0, 1e12, "x busy x GHz"},
    {"watts", "active", AT(factors[KJ_ACTIVE_TERM]), 0, 1e12, "x busy"},
    {"interval", "low", AT(low), 0, 1, "x the estimate"},
    {"interval", "high", AT(high), 1, 1e12, "x the estimate"},
    {"interval", "error", AT(error), 0, 1e12, "mean relative error on left-out data"},
};

static void write_numbers(FILE *out, const char *key, const double *numbers, size_t count)
{
    fprintf(out, "%s =", key);
    for (size_t i = 0; i < count; i++)
        fprintf(out, isnan(numbers[i]) ? " -" : " %.7g", numbers[i]);
    fputc('\n', out);
}

void kj_write_model(FILE *out, const struct kj_power_model *model)
{
    const char *section = "model";
    fprintf(out, "; A power model for kerjoule; see kerjoule-model(1).\n[%s]\nversion = %d\n",
            section, VERSION);
    for (const struct key *key = keys; key < keys + KJ_COUNT(keys); key++) {
        if (strcmp(key->section, section) != 0)
            fprintf(out, "\n[%s]\n", section = key->section);
        double value = *(const double *)((const char *)model + key->offset);
        if (!isnan(value))
            fprintf(out, "%-9s = %-12.6g ; %s\n", key->name, value, key->comment);
    }
    fputs("\n[range]\n", out);
    for (size_t i = 0; i < KJ_MODEL_INPUTS; i++)
        if (!isnan(model->ranges[i][0]))
            write_numbers(out, kj_model_inputs[i].key, model->ranges[i], 2);
    fputs("\n[levels]\n; What is usual at each clock: MHz, V, C, busy\n", out);
    for (size_t i = 0; i < model->level_count; i++)
        write_numbers(out, "level", model->levels[i].inputs, KJ_MODEL_INPUTS);
}

struct parser {
    struct kj_power_model *model;
    FILE *file;
    int line, refused_line;
    double version;
    struct kj_error cause;
};

/* Fills `numbers`, with NAN for each "-" and each that is left off. */
static bool read_numbers(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text += strspn(text, " \t");
        size_t length = strcspn(text, " \t");
        char *end;
        numbers[i] = NAN;
        if (length && !(length == 1 && *text == '-') &&
            (!isfinite(numbers[i] = strtod(text, &end)) || end != text + length))
            return false;
        text += length;
    }
    return !*text;
}

static bool take_level(struct kj_power_model *model, const char *value, struct kj_error *cause)
{
    struct kj_operating_point level = KJ_UNKNOWN_POINT;
    double below = model->level_count ? model->levels[model->level_count - 1].inputs[KJ_MHZ] : 0;
    if (model->level_count == KJ_MOST_LEVELS)
        return KJ_FAIL(cause, "there may be at most %d levels", KJ_MOST_LEVELS);
    if (!read_numbers(value, level.inputs, KJ_MODEL_INPUTS) || !(level.inputs[KJ_MHZ] > below) ||
        kj_impossible_input(&level) != KJ_MODEL_INPUTS)
        return KJ_FAIL(cause, "a level is a clock in MHz above the one before it, then volts, "
                              "degrees Celsius and a busy share, or - for each that is not known");
    model->levels[model->level_count++] = level;
    return true;
}

static bool take_range(double range[2], const struct kj_input_description *input, const char *value,
                       struct kj_error *cause)
{
    return (read_numbers(value, range, 2) && input->least <= range[0] && range[0] <= range[1] &&
            range[1] <= input->most) ||
           KJ_FAIL(cause, "%s takes its lowest and its highest value, from %g to %g", input->key,
                   input->least, input->most);
}

static bool take(struct parser *parser, const char *section, const char *name, const char *value)
{
    struct kj_power_model *model = parser->model;
    if (strcmp(section, "model") == 0 && strcmp(name, "version") == 0)
        return (read_numbers(value, &parser->version, 1) && parser->version == VERSION) ||
               KJ_FAIL(&parser->cause, "this kerjoule reads version %d; update it, or fit again",
                       VERSION);
    if (strcmp(section, "model") == 0 && strcmp(name, "note") == 0) {
        size_t length = strlen(model->note);
        snprintf(model->note + length, sizeof model->note - length, length ? " %s" : "%s", value);
        return true;
    }
    if (strcmp(section, "levels") == 0 && strcmp(name, "level") == 0)
        return take_level(model, value, &parser->cause);
    for (size_t i = 0; strcmp(section, "range") == 0 && i < KJ_MODEL_INPUTS; i++)
        if (strcmp(name, kj_model_inputs[i].key) == 0)
            return take_range(model->ranges[i], &kj_model_inputs[i], value, &parser->cause);
    for (const struct key *key = keys; key < keys + KJ_COUNT(keys); key++) {
        double *number = (double *)((char *)model + key->offset);
        if (strcmp(section, key->section) == 0 && strcmp(name, key->name) == 0)
            return (read_numbers(value, number, 1) && *number >= key->least &&
                    *number <= key->most) ||
                   KJ_FAIL(&parser->cause, "%s takes a number from %g to %g, not \"%.40s\"", name,
                           key->least, key->most, value);
    }
    return KJ_FAIL(&parser->cause, "[%.40s] has no key \"%.40s\"", section, name);
}

static int take_key(void *context, const char *section, const char *name, const char *value)
{
    struct parser *parser = context;
    if (!take(parser, section, name, value))
        parser->refused_line = parser->line;
    return !parser->refused_line;
}

static char *next_line(char *text, int size, void *context)
{
    struct parser *parser = context;
    if (++parser->line > MOST_LINES && !parser->refused_line) {
        parser->refused_line = parser->line;
        kj_set_error(&parser->cause, "a model has at most %d lines", MOST_LINES);
    }
    return parser->refused_line ? NULL : fgets(text, size, parser->file);
}

static const char *missing_part(const struct parser *parser)
{
    const struct kj_power_model *model = parser->model;
    const double ones[KJ_MOST_TERMS] = {1, 1, 1, 1, 1, 1};
    if (isnan(parser->version))
        return "version in [model]";
    if (kj_sum_terms(model->factors, ones, KJ_ALL_TERMS) == 0)
        return "term above 0 in [watts]";
    if (isnan(model->low) || isnan(model->high))
        return "low and high in [interval]";
    if (isnan(model->ranges[KJ_MHZ][0]))
        return "clock_mhz in [range]";
    for (size_t i = 0; i < model->level_count; i++)
        if (isnan(model->levels[i].inputs[KJ_VOLTS]) != isnan(model->ranges[KJ_VOLTS][0]))
            return "voltage both in [range] and at every level";
    return model->level_count ? NULL : "level in [levels]";
}

bool kj_read_model(FILE *file, const char *path, struct kj_power_model *model,
                   struct kj_error *error)
{
    *model = kj_empty_model();
    struct parser parser = {.model = model, .file = file, .version = NAN};
    int line = ini_parse_stream(next_line, &parser, take_key, &parser);
    if (line && line != parser.refused_line)
        return KJ_FAIL(error,
                       "%s, line %d: expected [section] or key = value; make a model with "
                       "`kerjoule model fit`",
                       path, line);
    if (parser.refused_line)
        return KJ_FAIL(error, "%s, line %d: %s", path, parser.refused_line, parser.cause.text);
    const char *missing = missing_part(&parser);
    return !missing ||
           KJ_FAIL(error, "%s has no %s; make a model with `kerjoule model fit`", path, missing);
}
