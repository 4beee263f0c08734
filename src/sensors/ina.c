#include "sensors/ina.h"

/* A shunt and a rail, converted once each. */
static double pair_s(int configuration)
{
    static const double conversion_us[] = {140, 204, 332, 588, 1100, 2116, 4156, 8244};
    return (conversion_us[configuration >> 6 & 7] + conversion_us[configuration >> 3 & 7]) / 1e6;
}

static double samples_of(int configuration)
{
    static const double samples[] = {1, 4, 16, 64, 128, 256, 512, 1024};
    return samples[configuration >> 9 & 7];
}

struct kj_ina_timing kj_ina226_timing(int configuration)
{
    double window_s = samples_of(configuration) * pair_s(configuration);
    return (struct kj_ina_timing){.period_s = window_s, .window_s = window_s};
}

struct kj_ina_timing kj_ina3221_timing(int configuration)
{
    int channels = __builtin_popcount(configuration >> 12 & 7);
    double round_s = channels * pair_s(configuration), samples = samples_of(configuration);
    return samples > 1 ? (struct kj_ina_timing){.period_s = round_s, .lag_s = samples * round_s}
                       : (struct kj_ina_timing){.period_s = round_s, .window_s = round_s};
}
