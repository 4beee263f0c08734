#include "cli/bench/turn.h"

#include "analysis/names.h"
#include "cli/bench/pacing.h"
#include "cli/responses.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/os.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

/* Parts of the usual time limit: for saving and restoring memory, and for the shortest useful
 * replay. */
static const double RESERVE = 0.1, SHORT_REPLAY = 0.39;

struct replay {
    struct kj_bench *bench;
    struct kj_turn *turn;
    uint32_t device;
    struct kj_error failure;
    enum kj_pacing outcome;
};

static bool ask_for_burst(void *context, const struct kj_burst_order *order,
                          struct kj_burst_times *times)
{
    struct replay *replay = context;
    const struct kj_link *link = &replay->turn->link;
    struct kj_message message = {.type = KJ_MESSAGE_BURST, .burst = *order};
    char *reason = KJ_NEW(char, KJ_MESSAGE_TEXT_SIZE);
    bool answered = !replay->bench->program_ended && kj_message_send(link, message, NULL) &&
                    kj_message_receive(link, &message, reason) && message.type == KJ_MESSAGE_TIMES;
    bool done = answered && !*reason;
    if (done)
        *times = message.times;
    else
        kj_set_error(&replay->failure, "%s", answered ? reason : "the program ended meanwhile");
    free(reason);
    return done;
}

static struct kj_response response_of(void *context, const struct kj_sensor_info *sensor)
{
    const struct kj_reporting *reporting = context;
    struct kj_response response = reporting->chosen_response;
    struct kj_error error;
    return reporting->response || kj_response_of(sensor, &response, &error) ? response
                                                                            : KJ_UNKNOWN_RESPONSE;
}

static double now_s(const struct kj_bench *bench)
{
    return (double)(kj_now_ns() - bench->origin_ns) / 1e9;
}

/* Lets go of the session's lock, so that readings go on during the analysis. */
static struct kj_burst_power unlock_and_measure(struct kj_bench *bench, struct kj_burst_run run)
{
    struct kj_burst_cut cut = kj_cut_out_bursts(&bench->mirror, run);
    kj_session_unlock(bench->session);
    return kj_measure_cut(cut, &(struct kj_analysis_options){.response_of = response_of,
                                                             .context = (void *)bench->reporting});
}

static struct kj_burst_power measure(void *context, size_t count, double lead_s)
{
    struct kj_bench *bench = ((struct replay *)context)->bench;
    kj_session_lock(bench->session);
    const struct kj_burst *first = bench->mirror.bursts + bench->mirror.burst_count - count;
    return unlock_and_measure(
        bench, (struct kj_burst_run){first, count, {first->start_s - lead_s, now_s(bench)}});
}

static uint32_t describe_kind(const struct replay *replay, enum kj_activity activity, int64_t size)
{
    struct kj_sink sink = kj_session_sink(replay->bench->session);
    struct kj_kind_record kind = {++replay->bench->last_id, replay->device, activity, size,
                                  activity == KJ_KERNEL ? replay->turn->kernel.symbol : "rewind"};
    kj_put(&sink, KJ_RECORD_KIND, &kind);
    return kind.id;
}

/* The bursts are in our own stream, on the host's clock. */
static uint32_t describe_device(struct kj_bench *bench, struct kj_device_info device)
{
    struct kj_sink sink = kj_session_sink(bench->session);
    device.id = ++bench->last_id;
    device.clock = 0;
    device.opened_ns = 0;
    kj_put(&sink, KJ_RECORD_DEVICE, &device);
    return device.id;
}

/* A made-up burst among the latest readings shows which sensors the device has. */
static struct kj_burst_power find_sensors_within(struct kj_bench *bench, double span_s)
{
    kj_session_lock(bench->session);
    uint32_t kind = (uint32_t)bench->mirror.kind_count - 1;
    while (bench->mirror.devices[bench->mirror.kinds[kind].device].process != KJ_NONE)
        kind--;
    double end_s = now_s(bench);
    struct kj_burst burst = {.kind = kind, .start_s = end_s, .end_s = end_s, .launches = 1};
    return unlock_and_measure(bench, (struct kj_burst_run){&burst, 1, {end_s - span_s, end_s}});
}

/* Over a short span, a slow counter would pass for a stuck one. */
static struct kj_burst_power find_sensors(const struct replay *replay)
{
    struct kj_bench *bench = replay->bench;
    double span_s = 2 * (double)kj_sensors_settle_ns(kj_session_sensors(bench->session)) / 1e9;
    struct kj_burst_power sensors = find_sensors_within(bench, span_s + 0.5);
    return isnan(sensors.step_s) ? find_sensors_within(bench, span_s + 10) : sensors;
}

static bool run_partitions(struct replay *replay, struct kj_pace pace,
                           const struct kj_message *ready)
{
    struct kj_rig rig = {replay,        kj_now_ns, kj_sleep_until,
                         ask_for_burst, measure,   kj_session_sink(replay->bench->session)};
    int64_t count = ready->ready.partition_count;
    if (count <= 0 || count > KJ_MAX_PARTITIONS) {
        /* Other core groups of the same GPU may supply the further points. */
        if (replay->bench->compute_units)
            pace.like.units = replay->turn->kernel.device.compute_units;
        replay->outcome = kj_pace_bursts(&rig, &pace, &replay->turn->gap_end_ns);
        return replay->outcome != KJ_PACING_FAILED;
    }
    for (int64_t i = 0; i < count; i++) {
        pace.partition = pace.like.units = (uint32_t)ready->ready.partitions[i].units;
        pace.like.kind = describe_kind(replay, KJ_KERNEL, ready->ready.partitions[i].size);
        if ((replay->outcome = kj_pace_bursts(&rig, &pace, &replay->turn->gap_end_ns)) ==
            KJ_PACING_FAILED)
            return false;
    }
    return true;
}

static bool run_clocks(struct replay *replay, struct kj_pace pace, const struct kj_message *ready)
{
    struct kj_clocks *clocks = replay->bench->clocks;
    if (!clocks)
        return run_partitions(replay, pace, ready);
    const struct kj_device_info *device = &replay->turn->kernel.device;
    double hertz[KJ_MOST_CLOCKS];
    size_t count = kj_clocks_of(clocks, device, hertz, &replay->failure);
    bool done = count > 0;
    for (size_t i = 0; i < count && done; i++) {
        pace.like.clock_hz = hertz[i];
        done = kj_clocks_hold(clocks, device, hertz[i], &replay->failure) &&
               run_partitions(replay, pace, ready);
    }
    kj_clocks_restore(clocks);
    return done;
}

static bool is_sweep(const struct kj_bench *bench)
{
    return bench->clocks || bench->compute_units;
}

static double limit_for(const struct kj_bench *bench, const struct kj_burst_power *sensors)
{
    return isnan(bench->limit_s) ? kj_usual_limit_s(sensors->response_s) : bench->limit_s;
}

static double reserve_s(const struct kj_bench *bench, const struct kj_burst_power *sensors)
{
    return RESERVE * fmin(limit_for(bench, sensors), kj_usual_limit_s(sensors->response_s));
}

static struct kj_pace plan(struct replay *replay, const struct kj_message *ready)
{
    const struct kj_bench *bench = replay->bench;
    struct kj_candidate *candidate = replay->turn->candidate;
    struct kj_pace pace = {.precision = bench->precision_percent / 100};
    pace.rewind_kind = describe_kind(replay, KJ_TRANSFER, ready->ready.rewind_bytes);
    pace.like.kind = describe_kind(replay, KJ_KERNEL, replay->turn->kernel.size);
    pace.sensors = replay->turn->sensors = find_sensors(replay);
    pace.rewound_limit_s = pace.limit_s = limit_for(bench, &pace.sensors) -
                                          kj_candidate_budget(candidate)->spent_s -
                                          reserve_s(bench, &pace.sensors);
    if (is_sweep(bench))
        return pace;
    pace.typical_s = kj_candidate_typical_s(candidate);
    /* Rewinds bound the precision, so time is better spent on another size, or on a later launch:
     * that may find its output in place already, and need no rewinds. */
    if (kj_candidate_is_new(candidate) || kj_candidate_has_rivals(candidate))
        pace.rewound_limit_s =
            fmin(pace.limit_s, SHORT_REPLAY * kj_usual_limit_s(pace.sensors.response_s));
    return pace;
}

/* How slow a sensor is may show only once there have been bursts. */
static bool has_proved_slow(const struct replay *replay, const struct kj_burst_power *assumed)
{
    struct kj_bench *bench = replay->bench;
    int64_t give_up_ns =
        kj_now_ns() + 2 * KJ_SECOND + 4 * kj_sensors_settle_ns(kj_session_sensors(bench->session));
    struct kj_burst_power sensors;
    while ((sensors = find_sensors(replay)).unproven && !bench->waited_in_vain) {
        kj_sleep_until(kj_now_ns() + 100 * KJ_MILLISECOND);
        bench->waited_in_vain = kj_now_ns() > give_up_ns || bench->program_ended;
    }
    return kj_is_slower(&sensors, assumed);
}

static bool run_until_sound(struct replay *replay, struct kj_pace *pace,
                            const struct kj_message *ready)
{
    if (!run_clocks(replay, *pace, ready))
        return false;
    if (!has_proved_slow(replay, &pace->sensors))
        return true;
    *pace = plan(replay, ready);
    /* The bursts so far must have left the readings. */
    kj_sleep_until(kj_now_ns() + (int64_t)(2e9 * pace->sensors.response_s));
    return run_clocks(replay, *pace, ready);
}

static void announce(const char *symbol)
{
    char *name = kj_demangle(symbol), *brief = kj_fitted_text(name, 58);
    kj_complain("replaying %s", brief);
    free(brief);
    free(name);
}

void kj_take_turn(struct kj_bench *bench, struct kj_turn *turn, const struct kj_message *ready)
{
    int64_t start_ns = kj_now_ns();
    struct replay replay = {bench, turn, .device = describe_device(bench, turn->kernel.device)};
    struct kj_pace pace = plan(&replay, ready);
    if (isnan(pace.sensors.response_s)) {
        kj_candidate_refused(turn->candidate,
                             (struct kj_replay_refusal){"no sensor measures its device", true});
        return;
    }
    if (kj_is_terminal(stderr))
        announce(turn->kernel.symbol);
    if (!run_until_sound(&replay, &pace, ready))
        kj_candidate_refused(turn->candidate,
                             (struct kj_replay_refusal){replay.failure.text, false});
    else if (replay.outcome == KJ_PACING_UNTYPICAL)
        kj_candidate_was_untypical(turn->candidate);
    else
        kj_candidate_replayed(turn->candidate, replay.outcome == KJ_PACING_DONE ||
                                                   is_sweep(bench) ||
                                                   !kj_candidate_is_new(turn->candidate));
    struct kj_budget *budget = kj_candidate_budget(turn->candidate);
    budget->spent_s += (double)(kj_now_ns() - start_ns) / 1e9 + reserve_s(bench, &pace.sensors);
    budget->replays_left = (limit_for(bench, &pace.sensors) - budget->spent_s) /
                           (SHORT_REPLAY * kj_usual_limit_s(pace.sensors.response_s));
    /* An untypical launch is given up only for a later one that is taken. */
    if (replay.outcome == KJ_PACING_UNTYPICAL)
        budget->replays_left = fmax(1, budget->replays_left);
}

void kj_end_turn(struct kj_bench *bench, struct kj_turn *turn)
{
    struct kj_rig rig = {.now_ns = kj_now_ns,
                         .sleep_until = kj_sleep_until,
                         .sink = kj_session_sink(bench->session)};
    if (turn->gap_end_ns)
        kj_pace_ending(&rig, &turn->sensors, turn->gap_end_ns);
    turn->gap_end_ns = 0;
    turn->candidate = NULL;
}
