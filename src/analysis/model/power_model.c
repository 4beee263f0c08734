#include "analysis/model/power_model.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

const struct kj_input_description kj_model_inputs[KJ_MODEL_INPUTS] = {
    [KJ_MHZ] = {"clock_mhz", "clock", " MHz", 1, 20000},
    [KJ_VOLTS] = {"voltage_v", "voltage", " V", 0.1, 20},
    [KJ_CELSIUS] = {"temperature_c", "temperature", " °C", -60, 150},
    [KJ_BUSY] = {"busy", "busy share", "", 0, 1},
};

/* Leakage doubles about every 28 degrees. */
static const double REFERENCE_C = 50, LEAKAGE_RISE_C = 40;

struct kj_power_model kj_empty_model(void)
{
    return (struct kj_power_model){.units = NAN,
                                   .workloads = NAN,
                                   .low = NAN,
                                   .high = NAN,
                                   .error = NAN,
                                   .ranges = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}, {NAN, NAN}}};
}

static struct kj_power_model constant_model(double watts, double low_w, double high_w)
{
    struct kj_power_model model = kj_empty_model();
    model.factors[KJ_ACTIVE_TERM] = watts;
    model.low = low_w / watts;
    model.high = high_w / watts;
    return model;
}

struct kj_power_model kj_rated_model(double rated_w)
{
    struct kj_power_model model = constant_model(0.55 * rated_w, 0.1 * rated_w, rated_w);
    snprintf(model.name, sizeof model.name, "a rating of %g W", rated_w);
    KJ_SET_TEXT(model.note, "A rating is a ceiling: a kernel may draw from a tenth to all of it, "
                            "and the figure is only the middle of that range. For a better one, "
                            "use --model or a meter.");
    return model;
}

struct kj_power_model kj_supply_model(double volts, double amperes)
{
    double watts = volts * amperes;
    struct kj_power_model model = constant_model(watts, 0.5 * watts, 1.5 * watts);
    snprintf(model.name, sizeof model.name, "%g V and %g A", volts, amperes);
    KJ_SET_TEXT(model.note, "That is taken as one reading under load, of all that the supply "
                            "feeds; a kernel may draw half as much more or less. If it is the "
                            "supply's rating, give the product as --tdp.");
    return model;
}

static double usual_value(const struct kj_power_model *model, size_t input, double mhz)
{
    if (!model->level_count)
        return NAN;
    size_t above = 0;
    while (above + 1 < model->level_count && model->levels[above].inputs[KJ_MHZ] < mhz)
        above++;
    const double *high = model->levels[above].inputs;
    if (!above || mhz >= high[KJ_MHZ])
        return high[input];
    const double *low = model->levels[above - 1].inputs;
    return low[input] +
           (high[input] - low[input]) * (mhz - low[KJ_MHZ]) / (high[KJ_MHZ] - low[KJ_MHZ]);
}

/* Where none was recorded: flat at low clocks and steep near the top, as in voltage tables. */
static double relative_voltage(const struct kj_power_model *model, double mhz)
{
    return model->level_count ? 0.7 + 0.3 * pow(fmin(1, mhz / model->ranges[KJ_MHZ][1]), 3) : 1;
}

void kj_model_terms(const struct kj_power_model *model, struct kj_operating_point *point,
                    double terms[KJ_MOST_TERMS])
{
    double *inputs = point->inputs;
    for (size_t i = KJ_VOLTS; i < KJ_MODEL_INPUTS; i++)
        if (isnan(inputs[i]) || (i != KJ_BUSY && isnan(model->ranges[i][0])))
            inputs[i] = usual_value(model, i, inputs[KJ_MHZ]);
    if (isnan(inputs[KJ_BUSY]))
        inputs[KJ_BUSY] = 1;
    if (isnan(point->units) || isnan(model->units))
        point->units = model->units;

    double ghz = model->level_count ? inputs[KJ_MHZ] / 1e3 : 0;
    double volts =
        inputs[KJ_VOLTS] > 0 ? inputs[KJ_VOLTS] : relative_voltage(model, inputs[KJ_MHZ]);
    double warmer_c = isnan(inputs[KJ_CELSIUS]) ? 0 : inputs[KJ_CELSIUS] - REFERENCE_C;
    double busy = inputs[KJ_BUSY] * (isnan(model->units) ? 1 : point->units / model->units);
    terms[KJ_CONSTANT_TERM] = 1;
    terms[KJ_LEAKAGE_TERM] = volts * volts * volts * exp(warmer_c / LEAKAGE_RISE_C);
    terms[KJ_CLOCK_TERM] = ghz * volts * volts;
    terms[KJ_SWITCHING_TERM] = busy * ghz * volts * volts;
    terms[KJ_MEMORY_TERM] = busy * ghz;
    terms[KJ_ACTIVE_TERM] = busy;
}

/* By about how much, as a logarithm, the power could stray from the formula out there. */
static double doubt_beyond(const struct kj_power_model *model, size_t input, double value)
{
    double nearest = kj_clamp(value, model->ranges[input][0], model->ranges[input][1]);
    if (isnan(value) || isnan(nearest))
        return 0;
    return input == KJ_MHZ       ? 0.5 * fabs(log(value / nearest))
           : input == KJ_VOLTS   ? fabs(log(value / nearest))
           : input == KJ_CELSIUS ? 0.005 * fabs(value - nearest)
                                 : 1.5 * fabs(value - nearest);
}

static struct kj_power_estimate estimate_at(const struct kj_power_model *model,
                                            struct kj_operating_point point)
{
    static const double slight[KJ_MODEL_INPUTS] = {0.001, 0.005, 0.025, 0.075};
    struct kj_power_estimate estimate = {.point = point};
    double terms[KJ_MOST_TERMS], doubt = 0;
    kj_model_terms(model, &estimate.point, terms);
    for (size_t i = 0; i < KJ_MODEL_INPUTS; i++) {
        double own = doubt_beyond(model, i, estimate.point.inputs[i]);
        estimate.outside |= (unsigned)(own > slight[i]) << i;
        doubt += own;
    }
    estimate.watts = kj_sum_terms(model->factors, terms, KJ_ALL_TERMS);
    estimate.low_w = estimate.watts * model->low * exp(-doubt);
    estimate.high_w = estimate.watts * model->high * exp(doubt);
    bool has_rested = model->ranges[KJ_BUSY][0] <= 0.25;
    estimate.idle_w = has_rested ? kj_sum_terms(model->factors, terms, KJ_IDLE_TERMS) : NAN;
    return estimate;
}

struct kj_power_estimate kj_estimate_power(const struct kj_power_model *model,
                                           struct kj_operating_point point)
{
    if (!model->level_count || !isnan(point.inputs[KJ_MHZ]))
        return estimate_at(model, point);
    point.inputs[KJ_MHZ] = model->ranges[KJ_MHZ][1];
    struct kj_power_estimate estimate = estimate_at(model, point);
    point.inputs[KJ_MHZ] = model->ranges[KJ_MHZ][0];
    estimate.low_w = fmin(estimate.low_w, estimate_at(model, point).low_w);
    return estimate;
}

char *kj_outside_warning(const struct kj_power_model *model, enum kj_model_input input,
                         double value)
{
    const struct kj_input_description *about = &kj_model_inputs[input];
    return kj_format("A %s of %.4g%s is outside the model's fitted range of %.4g to %.4g%s, so the "
                     "interval is wider and less sure. Fit it on data that reach that far.",
                     about->name, value, about->unit, model->ranges[input][0],
                     model->ranges[input][1], about->unit);
}

enum kj_model_input kj_impossible_input(const struct kj_operating_point *point)
{
    enum kj_model_input input = KJ_MHZ;
    while (input < KJ_MODEL_INPUTS && !(point->inputs[input] < kj_model_inputs[input].least ||
                                        point->inputs[input] > kj_model_inputs[input].most))
        input++;
    return input;
}
