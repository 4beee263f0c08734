#include "report/figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct scale {
    const char *prefix;
    double factor;
    int decimals;
};

static struct scale scale_for(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T", "P"};
    enum { NO_PREFIX = 3, LAST = 8 };
    /* What rounds up to a thousand takes the next prefix. */
    double size = fabs(value) * 1.0005;
    int at = size > 0 ? (int)fmax(0, fmin(LAST, floor(log10(size) / 3) + NO_PREFIX)) : NO_PREFIX;
    bool plain = strcmp(unit, "s") == 0 || (strcmp(unit, "W") == 0 && size < 1e4);
    if (plain && at > NO_PREFIX)
        at = NO_PREFIX;
    double factor = pow(1000, at - NO_PREFIX), scaled = size / factor;
    return (struct scale){prefixes[at], factor, scaled >= 100 || !size ? 0 : scaled >= 10 ? 1 : 2};
}

struct kj_figure kj_figure(double value, const char *unit)
{
    struct kj_figure figure = {"-"};
    if (!isfinite(value))
        return figure;
    struct scale scale = scale_for(value, unit);
    snprintf(figure.text, sizeof figure.text, "%.*f %s%s", scale.decimals, value / scale.factor,
             scale.prefix, unit);
    return figure;
}

struct kj_figure kj_figure_with_interval(double value, double low, double high, const char *unit)
{
    if (!isfinite(value) || !isfinite(low) || !isfinite(high))
        return kj_figure(value, unit);
    struct kj_figure figure;
    double reach = fmax(value - low, high - value);
    struct scale scale = scale_for(fmax(fabs(value), reach), unit);
    if (reach / scale.factor >= 3 * pow(10, 1 - scale.decimals) && scale.decimals)
        scale.decimals--;
    int decimals = scale.decimals;
    double digit = pow(10, -decimals);
    /* Far below its interval's top, the value needs digits of its own. */
    int own =
        value > 0 ? (int)fmax(decimals, fmin(4, ceil(-log10(value / scale.factor)))) : decimals;
    if (reach > fabs(value))
        snprintf(figure.text, sizeof figure.text, "%.*f (%.*f-%.*f) %s%s", own,
                 value / scale.factor, decimals, low / scale.factor, decimals, high / scale.factor,
                 scale.prefix, unit);
    else
        snprintf(figure.text, sizeof figure.text, "%.*f ± %.*f %s%s", decimals,
                 value / scale.factor, decimals,
                 ceil(reach / scale.factor / digit - 1e-9) * digit + 0.0, scale.prefix, unit);
    return figure;
}

struct kj_figure kj_figure_of_energy(struct kj_energy energy, double divisor, const char *unit)
{
    return kj_figure_with_interval(energy.joules / divisor, energy.low_j / divisor,
                                   energy.high_j / divisor, unit);
}

struct kj_figure kj_figure_of_share(double share)
{
    struct kj_figure figure = {"-"};
    if (isfinite(share))
        snprintf(figure.text, sizeof figure.text, share < 0.01 ? "<1 %%" : "%.0f %%", 100 * share);
    return figure;
}

double kj_energy_per_launch(const struct kj_tally *tally)
{
    double covered = tally->time_s > 0 ? tally->known_s / tally->time_s : 1;
    return tally->energy.joules / (covered * (double)tally->launches);
}
