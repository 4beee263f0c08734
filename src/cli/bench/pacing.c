/* Each cycle is a stretch of work that the sensor can show in full, and a rest that shows idle.
 * Near the power limit the work is broken into bursts too short for the device to slow down. */
#include "cli/bench/pacing.h"

#include "analysis/fit/numbers.h"
#include "analysis/replays/replays.h"
#include "os/os.h"

#include <math.h>

static const double SHORTEST_WORK_S = 0.1, SHORTEST_REST_S = 0.05;
static const double CAPPED_BURST_S = 0.03, NEAR_LIMIT = 0.9;
static const double TRIAL_S = 0.003;
/* Warm caches can make a launch this many times faster. */
static const double TYPICAL = 2.2;
static const double NEGLIGIBLE_REWINDS = 0.01, HEAVY_REWINDS = 0.2; /* against the kernel */
enum { FEWEST_CYCLES = 3, FEWEST_SLOW_CYCLES = 12 };

struct pacer {
    const struct kj_rig *rig;
    const struct kj_pace *pace;
    double work_s, rest_s, launch_s;
    double repeat_s[2]; /* of wall time, with the kernel and of rewinds alone */
    bool rewinds_matter, rewinds_are_heavy, near_limit;
    int next_check; /* in cycles with the kernel */
    size_t records;
    int64_t last_end_ns;
    uint64_t seed;
};

double kj_usual_limit_s(double response_s)
{
    return response_s < KJ_SLOW_RESPONSE_S ? 2 : 120 * response_s;
}

bool kj_is_slower(const struct kj_burst_power *sensors, const struct kj_burst_power *assumed)
{
    return sensors->step_s >= KJ_SLOW_RESPONSE_S &&
           sensors->step_s > fmax(1.5 * assumed->step_s, assumed->response_s);
}

static int64_t nanoseconds(double seconds)
{
    return (int64_t)(seconds * 1e9);
}

static void rest(const struct pacer *pacer, double seconds)
{
    pacer->rig->sleep_until(pacer->last_end_ns + nanoseconds(seconds));
}

static int64_t run(struct pacer *pacer, double seconds, bool rewinds_only,
                   struct kj_burst_times *times)
{
    double *repeat_s = &pacer->repeat_s[rewinds_only];
    struct kj_burst_order order = {(int64_t)fmax(1, round(seconds / *repeat_s)),
                                   pacer->pace->partition, rewinds_only};
    if (!pacer->rig->burst(pacer->rig->context, &order, times))
        return 0;
    if (!rewinds_only)
        pacer->launch_s = (double)times->kernel_ns / 1e9 / (double)order.repeats;
    *repeat_s = fmax(1e-6, (double)(times->end_ns - times->start_ns) / 1e9 / (double)order.repeats);
    pacer->last_end_ns = times->end_ns;
    return order.repeats;
}

static void record(struct pacer *pacer, uint32_t kind, const struct kj_burst_times *times,
                   int64_t repeats, int64_t busy_ns)
{
    struct kj_burst_record burst = pacer->pace->like;
    burst.kind = kind;
    burst.start_ns = times->start_ns;
    burst.end_ns = times->end_ns;
    burst.launches = repeats;
    burst.busy_ns = busy_ns;
    kj_put(&pacer->rig->sink, KJ_RECORD_BURST, &burst);
    pacer->records++;
}

/* Unrecorded repeats, to learn how long one takes. The first may be slowed by setting up. */
static bool try_out(struct pacer *pacer)
{
    struct kj_burst_times times;
    pacer->repeat_s[false] = INFINITY;
    for (int trial = 0; trial < 3 && (!trial || pacer->repeat_s[false] < pacer->rest_s); trial++)
        if (!run(pacer, TRIAL_S, false, &times))
            return false;
    pacer->rewinds_matter = (double)times.rewind_ns > NEGLIGIBLE_REWINDS * (double)times.kernel_ns;
    pacer->rewinds_are_heavy = (double)times.rewind_ns > HEAVY_REWINDS * (double)times.kernel_ns;
    pacer->repeat_s[true] = pacer->repeat_s[false];
    pacer->last_end_ns = pacer->rig->now_ns();
    return !pacer->rewinds_matter || run(pacer, TRIAL_S, true, &times);
}

/* Lengths vary, so that cycles do not fall in step with the sensor or with other loads. */
static bool run_cycle(struct pacer *pacer, bool rewinds_only)
{
    double work_s = pacer->work_s * (0.8 + 0.4 * kj_random_uniform(&pacer->seed));
    int bursts = pacer->near_limit ? (int)ceil(work_s / (1.5 * CAPPED_BURST_S)) : 1;
    for (int i = 1; i <= bursts; i++) {
        struct kj_burst_times times;
        int64_t repeats =
            run(pacer, pacer->near_limit ? CAPPED_BURST_S : work_s, rewinds_only, &times);
        if (!repeats)
            return false;
        if (pacer->rewinds_matter)
            record(pacer, pacer->pace->rewind_kind, &times, repeats, times.rewind_ns);
        if (!rewinds_only)
            record(pacer, pacer->pace->like.kind, &times, repeats, times.kernel_ns);
        rest(pacer, i < bursts ? CAPPED_BURST_S / 2 : pacer->rest_s);
    }
    return true;
}

static bool is_enough(struct pacer *pacer, int kernel_cycles)
{
    const struct kj_pace *pace = pacer->pace;
    if (kernel_cycles < pacer->next_check)
        return false;
    /* The analysis takes time, and power that some sensors see, so it gets rarer. */
    pacer->next_check = kernel_cycles * 3 / 2;
    struct kj_burst_power power =
        pacer->rig->measure(pacer->rig->context, pacer->records, pacer->rest_s / 4);
    pacer->near_limit &= !(power.high_w < NEAR_LIMIT * pace->sensors.limit_w);
    /* Under a sensor of the whole machine, 2 % of its reading could be all that the kernel adds. */
    double scale_w = fmin(power.watts, 2 * (power.watts - power.idle_w));
    return kj_margin_w(&power) <= pace->precision * scale_w || kj_is_slower(&power, &pace->sensors);
}

static bool run_cycles(struct pacer *pacer, int64_t deadline_ns)
{
    int kernel_cycles = 0;
    for (int cycle = 0;; cycle++) {
        int64_t start_ns = pacer->rig->now_ns();
        bool rewinds_only = pacer->rewinds_matter && cycle % 2 == 1;
        if (!run_cycle(pacer, rewinds_only))
            return false;
        kernel_cycles += !rewinds_only;
        if (is_enough(pacer, kernel_cycles))
            return true;
        int64_t now_ns = pacer->rig->now_ns();
        bool owes_rewinds = pacer->rewinds_matter && cycle == 0;
        if (now_ns + (now_ns - start_ns) * 5 / 4 > deadline_ns && !owes_rewinds)
            return true;
    }
}

enum kj_pacing kj_pace_bursts(const struct kj_rig *rig, const struct kj_pace *pace,
                              int64_t *gap_end_ns)
{
    int64_t start_ns = rig->now_ns();
    /* A slow sensor's few readings say most if they show either the work or the rest alone. */
    double response_s = pace->sensors.response_s;
    bool slow = response_s >= KJ_SLOW_RESPONSE_S;
    struct pacer pacer = {.rig = rig,
                          .pace = pace,
                          .work_s = fmax(SHORTEST_WORK_S, (slow ? 2 : 1.5) * response_s),
                          .rest_s = fmax(SHORTEST_REST_S, (slow ? 2 : 1) * response_s),
                          .near_limit = pace->sensors.limit_w > 0,
                          .next_check = !slow ? FEWEST_CYCLES : FEWEST_SLOW_CYCLES,
                          .last_end_ns = start_ns,
                          .seed = pace->like.kind};
    /* The program's own last launches must show in the readings before the gap begins. */
    rest(&pacer, *gap_end_ns ? 0 : pacer.rest_s);
    struct kj_gap_record gap = {.from_ns = *gap_end_ns ? *gap_end_ns : rig->now_ns(),
                                .cause = KJ_REPLAY_GAP};
    bool whole = try_out(&pacer);
    bool typical = !(pacer.launch_s > TYPICAL * pace->typical_s ||
                     pacer.launch_s < pace->typical_s / TYPICAL) ||
                   !(pace->typical_s > 0);
    double limit_s = pacer.rewinds_are_heavy ? pace->rewound_limit_s : pace->limit_s;
    if (whole && typical) {
        rest(&pacer, 1.25 * pacer.rest_s);
        whole = run_cycles(&pacer, start_ns + nanoseconds(limit_s));
    }
    *gap_end_ns = gap.to_ns =
        whole && typical ? pacer.last_end_ns + nanoseconds(pacer.rest_s) : rig->now_ns();
    kj_put(&rig->sink, KJ_RECORD_GAP, &gap);
    if (!whole || !typical)
        return whole ? KJ_PACING_UNTYPICAL : KJ_PACING_FAILED;
    return pacer.rewinds_are_heavy ? KJ_PACING_REWOUND : KJ_PACING_DONE;
}

void kj_pace_ending(const struct kj_rig *rig, const struct kj_burst_power *sensors,
                    int64_t gap_end_ns)
{
    struct kj_gap_record gap = {0, gap_end_ns, rig->now_ns() + nanoseconds(sensors->response_s),
                                KJ_REPLAY_GAP};
    kj_put(&rig->sink, KJ_RECORD_GAP, &gap);
    /* A reading that reaches into the gap is lost, so the program must wait for a fresh one. */
    rig->sleep_until(gap.to_ns + nanoseconds(1.5 * sensors->step_s));
}
