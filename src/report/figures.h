/* Numbers as people read them: three digits, an SI prefix, and "-" for the unknown. */
#pragma once

#include "analysis/result.h"

struct kj_figure {
    char text[48];
};

/* "6.41 s", "383 mJ" */
struct kj_figure kj_figure(double value, const char *unit);

/* "5.17 ± 0.06 kJ", by the interval's longer side; "12 (3-40) J" where that would mislead. */
struct kj_figure kj_figure_with_interval(double value, double low, double high, const char *unit);

/* An energy and its interval, divided by something such as its time. */
struct kj_figure kj_figure_of_energy(struct kj_energy energy, double divisor, const char *unit);

/* "83 %", "<1 %" */
struct kj_figure kj_figure_of_share(double share);

/* A tally's energy for one launch. */
double kj_energy_per_launch(const struct kj_tally *tally);
