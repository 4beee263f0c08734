#include "cli/model/choice.h"
#include "cli/model/subcommands.h"
#include "os/file.h"
#include "os/memory.h"
#include "report/figures.h"
#include "report/json_values.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

struct options {
    struct kj_operating_point point;
    struct kj_model_choice choice;
    const char *format;
};

struct prediction {
    const struct kj_power_model *model;
    struct kj_power_estimate estimate;
    double unit_w; /* what one more busy compute unit adds */
    char **warnings;
    size_t warning_count;
};

#define AT(field) offsetof(struct options, field)

static const struct kj_option option_list[] = {
    {"clock", 0, KJ_OPTION_NUMBER, AT(point.inputs[KJ_MHZ]), "MHZ", "the device's clock"},
    {"voltage", 0, KJ_OPTION_NUMBER, AT(point.inputs[KJ_VOLTS]), "VOLTS",
     "its voltage, if not the usual one at that clock"},
    {"busy", 0, KJ_OPTION_NUMBER, AT(point.inputs[KJ_BUSY]), "0..1",
     "the share of the time in which it works"},
    {"temperature", 0, KJ_OPTION_NUMBER, AT(point.inputs[KJ_CELSIUS]), "CELSIUS",
     "its temperature"},
    {"units", 0, KJ_OPTION_NUMBER, AT(point.units), "N", "how many compute units work"},
    {"tdp", 0, KJ_OPTION_NUMBER, AT(choice.rated_w), "WATTS", "without a model: the rated power"},
    {"current", 0, KJ_OPTION_NUMBER, AT(choice.amperes), "AMPERES",
     "without a model: what it draws under load at --voltage"},
    {"format", 0, KJ_OPTION_TEXT, AT(format), "FORMAT", "table or json"},
    {0},
};

bool kj_check_units(double units, struct kj_error *error)
{
    return isnan(units) || (units >= 1 && units <= KJ_MOST_UNITS && units == floor(units)) ||
           KJ_FAIL(error, "--units takes a whole number from 1 up");
}

static bool check_point(const struct kj_power_model *model, const struct kj_operating_point *point,
                        struct kj_error *error)
{
    enum kj_model_input input = kj_impossible_input(point);
    if (input < KJ_MODEL_INPUTS)
        return KJ_FAIL(error, "the %s must be from %g to %g%s, not %g", kj_model_inputs[input].name,
                       kj_model_inputs[input].least, kj_model_inputs[input].most,
                       kj_model_inputs[input].unit, point->inputs[input]);
    if (!model->level_count && !isnan(fmax(fmax(point->inputs[KJ_MHZ], point->inputs[KJ_CELSIUS]),
                                           fmax(point->inputs[KJ_BUSY], point->units))))
        return KJ_FAIL(error, "%s says nothing of clocks, loads or units; those need a model",
                       model->name);
    if (model->level_count && isnan(point->inputs[KJ_MHZ]))
        return KJ_FAIL(error, "give --clock MHZ; %s covers %g to %g", model->name,
                       model->ranges[KJ_MHZ][0], model->ranges[KJ_MHZ][1]);
    if (!isnan(point->units) && isnan(model->units))
        return KJ_FAIL(error,
                       "%s does not say how many compute units it is for; fit it with --units",
                       model->name);
    if (point->units > model->units)
        return KJ_FAIL(error, "%s is for a device with %g compute units", model->name,
                       model->units);
    return kj_check_units(point->units, error);
}

static void warn(struct prediction *prediction, char *text)
{
    *KJ_APPEND(prediction->warnings, prediction->warning_count) = text;
}

static struct prediction predict_at(const struct kj_power_model *model,
                                    struct kj_operating_point point)
{
    struct prediction prediction = {.model = model, .estimate = kj_estimate_power(model, point)};
    const struct kj_power_estimate *estimate = &prediction.estimate;
    prediction.unit_w = (estimate->watts - estimate->idle_w) / estimate->point.units;
    if (*model->note)
        warn(&prediction, kj_copy_text(model->note));
    for (enum kj_model_input i = KJ_MHZ; i < KJ_MODEL_INPUTS; i++) {
        if (estimate->outside >> i & 1)
            warn(&prediction, kj_outside_warning(model, i, estimate->point.inputs[i]));
        if (!isnan(point.inputs[i]) && isnan(estimate->point.inputs[i]))
            warn(&prediction, kj_format("The model was fitted without a %s, so the one given is "
                                        "ignored. Fit it on data that have one.",
                                        kj_model_inputs[i].name));
    }
    if (point.units < model->units && isnan(estimate->idle_w)) {
        /* All of the power may be fixed, or all of it the units'. */
        struct kj_operating_point all = point;
        all.units = NAN;
        struct kj_power_estimate whole = kj_estimate_power(model, all);
        prediction.estimate.low_w = whole.low_w * point.units / model->units;
        prediction.estimate.high_w = whole.high_w;
        warn(&prediction,
             kj_copy_text("The model has never seen the device near idle, so it cannot "
                          "tell fixed power from that of the units. Add idle rows."));
    }
    return prediction;
}

static void set_power(json_t *object, const char *name, const struct prediction *prediction,
                      double watts)
{
    const struct kj_power_estimate *estimate = &prediction->estimate;
    const char *const suffixes[] = {"_w", "_low_w", "_high_w"};
    const double values[] = {estimate->watts, estimate->low_w, estimate->high_w};
    for (size_t i = 0; i < KJ_COUNT(suffixes); i++) {
        char *key = kj_format("%s%s", name, suffixes[i]);
        kj_json_set_number(object, key, watts ? values[i] * (watts / estimate->watts) : 0);
        free(key);
    }
}

static void print_json(const struct prediction *prediction)
{
    const struct kj_power_estimate *estimate = &prediction->estimate;
    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(1));
    kj_json_set_text(root, "basis", kj_basis_name(KJ_ESTIMATED));
    kj_json_set_text(root, "source", prediction->model->name);
    set_power(root, "power", prediction, estimate->watts);
    set_power(root, "fixed", prediction, estimate->idle_w);
    set_power(root, "per_unit", prediction, prediction->unit_w);
    for (size_t i = 0; i < KJ_MODEL_INPUTS; i++)
        kj_json_set_number(root, kj_model_inputs[i].key, estimate->point.inputs[i]);
    kj_json_set_number(root, "units", estimate->point.units);
    json_t *warnings = kj_json_add_array(root, "warnings");
    for (size_t i = 0; i < prediction->warning_count; i++)
        json_array_append_new(warnings, kj_json_text(prediction->warnings[i]));
    kj_json_print(stdout, root);
}

static void print_power(const char *name, const struct kj_power_estimate *estimate, double watts)
{
    double share = watts ? watts / estimate->watts : 0;
    if (!isnan(watts))
        printf("  %-18s %9s   (%s to %s)\n", name, kj_figure(watts, "W").text,
               kj_figure(share * estimate->low_w, "W").text,
               kj_figure(share * estimate->high_w, "W").text);
}

static void print_table(const struct prediction *prediction)
{
    const struct kj_power_estimate *estimate = &prediction->estimate;
    const double *inputs = estimate->point.inputs;
    char *name = kj_printable_text(prediction->model->name);
    printf("Estimated from %s", name);
    free(name);
    for (size_t i = 0; i < KJ_BUSY; i++)
        if (!isnan(inputs[i]))
            printf(", %.4g%s", inputs[i], kj_model_inputs[i].unit);
    if (prediction->model->level_count)
        printf(", %.0f %% busy", 100 * inputs[KJ_BUSY]);
    if (!isnan(estimate->point.units))
        printf(", %g of %g compute units", estimate->point.units, prediction->model->units);
    puts("\n");
    print_power("power", estimate, estimate->watts);
    print_power("fixed part", estimate, estimate->idle_w);
    print_power("per compute unit", estimate, prediction->unit_w);
    for (size_t i = 0; i < prediction->warning_count; i++) {
        fputs(i ? "" : "\n", stdout);
        kj_print_paragraph(stdout, "  ! ", prediction->warnings[i]);
    }
}

static int predict(int argc, char **argv)
{
    struct options options = {KJ_UNKNOWN_POINT, KJ_NO_MODEL_CHOICE, "table"};
    int first =
        kj_parse_options(&kj_model_predict_command,
                         (struct kj_option_group[]){{option_list, &options}, {0}}, argc, argv);
    bool json = strcmp(options.format, "json") == 0;
    if (!json && strcmp(options.format, "table") != 0)
        return kj_complain("--format is table or json, not '%s'", options.format);
    options.choice.name = first < argc ? argv[first] : NULL;
    if (!options.choice.name || !isnan(options.choice.amperes)) {
        options.choice.volts = options.point.inputs[KJ_VOLTS];
        options.point.inputs[KJ_VOLTS] = NAN;
    }
    struct kj_error error;
    if (!kj_load_chosen_model(&options.choice, &error))
        return kj_complain("%s", error.text);
    const struct kj_power_model *model = kj_chosen_model(&options.choice);
    if (!model || first + 1 < argc)
        return kj_complain("name one model, as in: kerjoule model predict mali-t628 --clock 543");
    if (!check_point(model, &options.point, &error))
        return kj_complain("%s", error.text);
    struct prediction prediction = predict_at(model, options.point);
    (json ? print_json : print_table)(&prediction);
    for (size_t i = 0; i < prediction.warning_count; i++)
        free(prediction.warnings[i]);
    free(prediction.warnings);
    return kj_file_finish(stdout, "the prediction", &error) ? 0 : kj_complain("%s", error.text);
}

const struct kj_command kj_model_predict_command = {
    .name = "model predict",
    .summary = "Estimate a device's power from a model",
    .usage = "MODEL --clock MHZ [OPTION...]",
    .examples = "  kerjoule model predict board.ini --clock 768 --busy 0.5 --format json\n"
                "  kerjoule model predict mali-t628 --clock 543 --units 1\n"
                "  kerjoule model predict --tdp 15\n",
    .run = predict,
};
