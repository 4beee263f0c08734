#include "analysis/fit/spectrum.h"

#include "analysis/fit/numbers.h"
#include "analysis/fourier.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define BIN_S 1e-4
#define SURROUNDINGS_HZ 4.0
#define SAME_LINE_HZ 0.5
/* A frame is short enough for a drifting converter to stay in step. */
enum { LONGEST_FRAME = 1 << 16, MOST_FRAMES = 4, HARMONICS = 3 };

struct spectrum {
    size_t size; /* of the transform: a frame and as much padding */
    double complex *values;
    double *scores; /* per frequency: power over that of its surroundings, summed */
    double terms;
};

static double bin_hz(const struct spectrum *spectrum)
{
    return 1 / (BIN_S * (double)spectrum->size);
}

static void add_scores(struct spectrum *spectrum)
{
    kj_fourier_transform(spectrum->values, spectrum->size, -1);
    size_t half = spectrum->size / 2, reach = 12 + (size_t)(SURROUNDINGS_HZ / bin_hz(spectrum));
    double *sums = KJ_NEW(double, half + 1);
    for (size_t i = 0; i < half; i++)
        sums[i + 1] =
            sums[i] + kj_square(creal(spectrum->values[i])) + kj_square(cimag(spectrum->values[i]));
    for (size_t i = reach; i + reach < half; i++) {
        double around = (sums[i + reach] - sums[i - reach]) / (double)(2 * reach);
        spectrum->scores[i] += around > 0 ? (sums[i + 1] - sums[i]) / around : 1;
    }
    spectrum->terms++;
    free(sums);
}

/* How far the readings would like the power in each bin to rise. */
static double *spread_back(const struct kj_model *model, const struct kj_explanation *explanation,
                           const double *surprises, double from_s, size_t bins)
{
    const double *shape = explanation->shape;
    double *wishes = KJ_NEW(double, bins);
    for (size_t i = 0; i < model->count; i++) {
        double bin = (model->readings[i].time_s - shape[KJ_DELAY] - from_s) / BIN_S;
        if (bin >= 0 && bin < (double)bins)
            wishes[(size_t)bin] += surprises[i];
    }
    double keep = exp(-BIN_S / (shape[KJ_LAG] + shape[KJ_WINDOW] / 2 + BIN_S));
    for (size_t bin = bins - 1; bin-- > 0;)
        wishes[bin] += fabs(wishes[bin + 1]) > 1e-30 ? keep * wishes[bin + 1] : 0;
    return wishes;
}

/* Edges stand in for the power: that only tilts the spectrum, and keeps its mean out of it. */
static void add_frame(const struct kj_model *model, const double *wishes,
                      const struct kj_mixtures *mixtures, double from_s, struct spectrum *spectrum)
{
    const struct kj_edges *edges = &model->edges;
    size_t bins = spectrum->size / 2;
    for (size_t mixture = 0; mixture < mixtures->count; mixture++) {
        for (size_t i = 0; i < spectrum->size; i++)
            spectrum->values[i] = 0;
        for (size_t i = 0; i < edges->count; i++) {
            double at = (edges->times[i] - from_s) / BIN_S;
            if (at < 0 || at >= (double)bins)
                continue;
            size_t bin = (size_t)at;
            double change = mixtures->watts[edges->codes[i] / 2 * mixtures->count + mixture];
            change *= edges->codes[i] & 1 ? -wishes[bin] : wishes[bin];
            spectrum->values[bin] += change * ((double)bin + 1 - at);
            spectrum->values[bin + 1] += change * (at - (double)bin);
        }
        add_scores(spectrum);
    }
}

static double strength_at(const struct spectrum *spectrum, double hz)
{
    double excess = 0, weights = 0;
    for (int harmonic = 1; harmonic <= HARMONICS; harmonic++) {
        size_t bin = (size_t)(harmonic * hz / bin_hz(spectrum) + 0.5);
        if (bin >= spectrum->size / 2 || spectrum->scores[bin] == 0)
            break;
        excess += (spectrum->scores[bin] - spectrum->terms) / harmonic;
        weights += 1 / kj_square(harmonic);
    }
    return weights > 0 ? excess / sqrt(weights * spectrum->terms) : 0;
}

static size_t pick_lines(const struct spectrum *spectrum, double low_hz, double high_hz,
                         struct kj_line *lines, size_t most)
{
    double step_hz = bin_hz(spectrum) / HARMONICS;
    double apart_hz = fmax(SAME_LINE_HZ, 2 * bin_hz(spectrum));
    size_t steps = (size_t)((high_hz - low_hz) / step_hz) + 1, count = 0;
    double *strengths = KJ_NEW(double, steps);
    for (size_t i = 0; i < steps; i++)
        strengths[i] = strength_at(spectrum, low_hz + (double)i * step_hz);
    for (; count < most; count++) {
        size_t best = 0;
        for (size_t i = 1; i < steps; i++)
            best = strengths[i] > strengths[best] ? i : best;
        if (!(strengths[best] > 0))
            break;
        lines[count] = (struct kj_line){low_hz + (double)best * step_hz, strengths[best]};
        for (size_t i = 0; i < steps; i++)
            strengths[i] = fabs((double)i - (double)best) * step_hz < apart_hz ? 0 : strengths[i];
    }
    free(strengths);
    return count;
}

size_t kj_find_lines(const struct kj_model *model, const struct kj_explanation *explanation,
                     const double *surprises, const struct kj_mixtures *mixtures, double low_hz,
                     double high_hz, struct kj_line *lines, size_t most)
{
    struct kj_time_range work = kj_work_seen(model);
    double length_s = work.to_s - work.from_s;
    size_t bins = 1024;
    while (bins < LONGEST_FRAME && (double)bins * BIN_S < length_s)
        bins *= 2;
    struct spectrum spectrum = {.size = 2 * bins,

                                .values = KJ_NEW(double complex, 2 * bins),
                                .scores = KJ_NEW(double, bins)};
    double frame_s = (double)bins * BIN_S;
    int frames = (int)kj_clamp(length_s / frame_s + 0.7, 1, MOST_FRAMES);
    for (int frame = 0; frame < frames; frame++) {
        double from_s =
            work.from_s + (length_s - frame_s) * (frames > 1 ? frame / (frames - 1.0) : 0.5);
        double *wishes = spread_back(model, explanation, surprises, from_s, bins);
        add_frame(model, wishes, mixtures, from_s, &spectrum);
        free(wishes);
    }
    size_t count = pick_lines(&spectrum, low_hz, high_hz, lines, most);

    free(spectrum.values);
    free(spectrum.scores);
    return count;
}
