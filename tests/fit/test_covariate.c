/* A thread's load as the sampler records it: whole ticks, read at uneven moments. */
#include "analysis/fit/covariate.h"
#include "simulator.h"
#include "unit.h"

#include <stdlib.h>

#define TICK_S 0.01
#define PERIOD_S 0.0194
#define REST_S 0.1
enum { LAUNCHES = 12, MOST_STEPS = 1000, SEEDS = 500 };

struct host {
    double times[2 * LAUNCHES];
    uint32_t codes[2 * LAUNCHES];
    struct kj_time_range alone; /* when it spins without a launch */
    struct kj_reading steps[MOST_STEPS];
    size_t step_count;
    double ticks;
};

static double ticks_by(const struct host *host, double time_s)
{
    double busy_s = fmax(0, fmin(time_s, host->alone.to_s) - host->alone.from_s);
    for (size_t i = 0; i < LAUNCHES; i++)
        busy_s += fmax(0, fmin(time_s, host->times[2 * i + 1]) - host->times[2 * i]);
    return floor(busy_s / TICK_S);
}

static void read_ticks(struct host *host, double time_s, bool thinned)
{
    struct kj_reading *last = &host->steps[host->step_count - 1];
    double ticks = ticks_by(host, time_s);
    struct kj_reading step = {time_s, (ticks - host->ticks) * TICK_S / (time_s - last->time_s)};
    host->ticks = ticks;
    if (thinned && host->step_count > 1 && step.value == 0 && last->value == 0)
        *last = step;
    else
        host->steps[host->step_count++] = step;
}

static struct kj_track track_of_host(uint64_t seed, double alone_s, double *amid_alone_s)
{
    struct host host = {.step_count = 1};
    bool thinned = seed % 2;
    double end_s = REST_S;
    for (size_t i = 0; i < LAUNCHES; i++) {
        if (i == LAUNCHES / 2) {
            host.alone = (struct kj_time_range){end_s + REST_S, end_s + REST_S + alone_s};
            end_s = host.alone.to_s + REST_S;
        }
        end_s += sim_between(&seed, 0, 1) < 0.3 ? sim_between(&seed, 0.15, 0.4) : 1e-4;
        host.times[2 * i] = end_s;
        host.times[2 * i + 1] = end_s += sim_between(&seed, 0.15, 0.4);
        host.codes[2 * i + 1] = 1;
    }
    *amid_alone_s = host.alone.from_s + alone_s / 2;
    /* The program's end is read at once, however recent the reading before. */
    for (size_t i = 1; (double)(i + 1) * PERIOD_S < end_s; i++)
        read_ticks(&host, (double)i * PERIOD_S + sim_between(&seed, 0, 0.002), thinned);
    read_ticks(&host, end_s - sim_between(&seed, 1e-4, PERIOD_S / 2), thinned);
    read_ticks(&host, end_s, thinned);
    read_ticks(&host, end_s + REST_S, thinned);
    struct kj_covariate load = {host.steps, host.step_count, NAN, NAN};
    return kj_track_of_covariate(&load,
                                 &(struct kj_edges){host.times, host.codes, (size_t)2 * LAUNCHES});
}

UNIT_TEST(ticks_are_no_departure_from_the_launches)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct kj_track track = track_of_host(seed, 0, &(double){0});
        assert_near(track.following, 1, 0.05);
        assert_true(track.edges.count <= 1);
        kj_track_free(&track);
    }
}

UNIT_TEST(spinning_without_a_launch_is_kept)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        double amid_s, level = 0;
        struct kj_track track = track_of_host(seed, 0.3, &amid_s);
        for (size_t i = 0; i < track.edges.count && track.edges.times[i] < amid_s; i++)
            level += track.changes[i];
        assert_near(level, 1, 0.25);
        kj_track_free(&track);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_no_departure_from_the_launches),
        cmocka_unit_test(spinning_without_a_launch_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
