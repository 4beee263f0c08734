/* What a simulated program launches, and the power that it truly draws. */
#include "simulator.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define HOST_STEP_S 0.05
#define HOST_TICK_S 0.01

const char *const sim_order_names[] = {"shuffled", "loop", "gaps", "sparse", "phases", "streams"};

/* A launch draws less during its ramp and its tail, each a share of its length. */
struct kind {
    double length_s, ramp, tail;
};

struct queue {
    const struct kj_launch *launch;
    double extra_w;
};

struct player {
    struct sim_run *run;
    const struct sim_program *program;
    uint64_t *seed;
    struct kind *kinds;
    struct sim_grid *grid;
    double cap_phase;
};

static void invent_kinds(struct player *player)
{
    const struct sim_program *program = player->program;
    struct sim_run *run = player->run;
    unsigned sizes = program->sizes ? program->sizes : 1;
    player->kinds = KJ_NEW(struct kind, program->kinds);
    run->columns = KJ_NEW(struct kj_fit_column, program->kinds);
    run->column_of_kind = KJ_NEW(uint32_t, program->kinds);
    run->extra_w = KJ_NEW(double, program->kinds);
    run->true_j = KJ_NEW(double, program->kinds);
    run->problem.column_count = program->kinds;
    for (uint32_t i = 0; i < program->kinds; i++) {
        run->column_of_kind[i] = i;
        run->columns[i] = (struct kj_fit_column){i / sizes, KJ_KERNEL};
        run->extra_w[i] = i % sizes ? run->extra_w[i - 1] * sim_between(player->seed, 0.7, 1)
                                    : program->idle_w * sim_between(player->seed, 0.2, 5);
        double rough = program->plain ? 0 : 1;
        player->kinds[i] = (struct kind){
            program->launch_s * exp(sim_between(player->seed, -0.7, 0.7)),
            rough * sim_between(player->seed, 0, 0.04), rough * sim_between(player->seed, 0, 0.12)};
    }
}

static uint32_t choose_kind(const struct player *player, size_t launched, double time_s)
{
    const struct sim_program *program = player->program;
    if (program->order == SIM_SHUFFLED || program->order == SIM_STREAMS)
        return (uint32_t)sim_between(player->seed, 0, program->kinds);
    if (program->order == SIM_PHASES)
        return (uint32_t)((time_s - program->rest_s) / program->work_s * program->kinds);
    return (uint32_t)(launched % program->kinds);
}

static double choose_pause_s(const struct player *player)
{
    const struct sim_program *program = player->program;
    double chance = kj_random_uniform(player->seed), length_s = program->launch_s;
    switch (program->order) {
    case SIM_GAPS:
        return chance < 0.1 ? sim_between(player->seed, 0, 20 * length_s) : 1e-6;
    case SIM_SPARSE:
        return chance * fmax(8 * length_s, program->work_s / 100);
    case SIM_STREAMS:
        return chance * 2 * length_s;
    default:
        return chance < 0.01 ? sim_between(player->seed, 0, length_s) : 1e-6;
    }
}

static void schedule(struct player *player)
{
    const struct sim_program *program = player->program;
    struct sim_run *run = player->run;
    double next_s[] = {program->rest_s, program->order == SIM_STREAMS ? program->rest_s : INFINITY};
    double end_s = program->rest_s + program->work_s;
    while (program->kinds && fmin(next_s[0], next_s[1]) < end_s) {
        uint32_t lane = next_s[1] < next_s[0];
        uint32_t kind = choose_kind(player, run->problem.launch_count, next_s[lane]);
        double length_s =
            player->kinds[kind].length_s * (1 + 0.01 * kj_random_normal(player->seed));
        *KJ_APPEND(run->launches, run->problem.launch_count) =
            (struct kj_launch){next_s[lane], fmin(next_s[lane] + length_s, end_s), NAN, kind, lane};
        next_s[lane] += length_s + choose_pause_s(player);
    }
}

static double warmth(const struct sim_program *program, double time_s)
{
    double worked = kj_clamp((time_s - program->rest_s) / program->work_s, 0, 1);
    return 1 + program->warming * (1 - exp(-3 * worked));
}

static void deposit(struct sim_grid *grid, double from_s, double to_s, double watts)
{
    double from = from_s / grid->cell_s, to = fmin(to_s / grid->cell_s, (double)grid->count);
    for (size_t cell = (size_t)from; (double)cell < to; cell++)
        grid->watts[cell] += watts * (fmin(to, (double)cell + 1) - fmax(from, (double)cell));
}

/* The power above idle of a queue's launch if alone, and brings `*until_s` to its next change. */
static double drawn_w(const struct player *player, const struct queue *queue, double time_s,
                      double *until_s)
{
    const struct kj_launch *launch = queue->launch;
    if (!launch || time_s >= launch->end_s)
        return 0;
    const struct kind *kind = &player->kinds[launch->kind];
    double length_s = launch->end_s - launch->start_s;
    double body_s = launch->start_s + kind->ramp * length_s,
           tail_s = launch->end_s - kind->tail * length_s;
    *until_s = fmin(*until_s, time_s < body_s ? body_s : time_s < tail_s ? tail_s : launch->end_s);
    return queue->extra_w * (time_s >= body_s && time_s < tail_s ? 1 : 0.6);
}

/* Of two kernels at once, the weaker adds only a part of its power. */
static void draw_until(struct player *player, const struct queue *queues, double time_s,
                       double end_s)
{
    const struct sim_program *program = player->program;
    while (time_s < end_s) {
        double until_s = fmin(end_s, time_s + 0.02);
        double own_w[] = {drawn_w(player, &queues[0], time_s, &until_s),
                          drawn_w(player, &queues[1], time_s, &until_s)};
        double gain =
            warmth(program, time_s) * (1 + program->cap * sin(player->cap_phase + 2.3 * time_s));
        double joint_w = gain * (fmax(own_w[0], own_w[1]) + 0.3 * fmin(own_w[0], own_w[1]));
        double idle_w =
            program->idle_w * warmth(program, time_s) / ((own_w[0] > 0) + (own_w[1] > 0));
        for (size_t lane = 0; lane < 2; lane++)
            if (own_w[lane] > 0)
                player->run->true_j[queues[lane].launch->kind] +=
                    (until_s - time_s) * (idle_w + joint_w * own_w[lane] / (own_w[0] + own_w[1]));
        deposit(player->grid, time_s, until_s, joint_w);
        time_s = until_s;
    }
}

static void draw_kernels(struct player *player)
{
    const struct sim_program *program = player->program;
    const struct sim_run *run = player->run;
    struct queue queues[2] = {0};
    for (size_t i = 0; i < run->problem.launch_count; i++) {
        const struct kj_launch *launch = &run->launches[i];
        double scatter = program->plain ? 0 : 0.02 * kj_random_normal(player->seed);
        queues[launch->lane] = (struct queue){launch, run->extra_w[launch->kind] * (1 + scatter)};
        bool last = i + 1 == run->problem.launch_count;
        draw_until(player, queues, launch->start_s,
                   last ? program->rest_s + program->work_s : launch[1].start_s);
    }
}

static void draw_background(struct player *player)
{
    const struct sim_program *program = player->program;
    struct sim_grid *grid = player->grid;
    double opened_s = 0.6 * program->rest_s;
    for (size_t i = 0; i < grid->count; i++) {
        double time_s = (double)i * grid->cell_s,
               worked = (time_s - program->rest_s) / program->work_s;
        grid->watts[i] += program->idle_w * (warmth(program, time_s) -
                                             (time_s < opened_s ? program->context_share : 0)) +
                          (fabs(worked - 0.5) < 0.1 ? program->foreign_w : 0);
    }
    if (program->context_share > 0)
        player->run->problem.context = (struct kj_time_range){opened_s, NAN};
}

/* The host's load is known only from a count of whole ticks, read once a step. */
static void draw_host(struct player *player)
{
    const struct sim_program *program = player->program;
    struct sim_run *run = player->run;
    struct sim_grid *grid = player->grid;
    size_t steps = (size_t)((double)grid->count * grid->cell_s / HOST_STEP_S);
    struct sim_grid load = {KJ_NEW(double, steps + 1), steps, HOST_STEP_S};
    double unit_w = SIM_HOST_SHARE * program->idle_w, waited_s = 0;
    for (size_t i = 0; i < run->problem.launch_count; i++) {
        const struct kj_launch *launch = &run->launches[i];
        double from_s = fmax(launch->start_s, program->thread_per_queue ? 0 : waited_s);
        waited_s = fmax(waited_s, launch->end_s);
        if (from_s >= launch->end_s)
            continue;
        deposit(&load, from_s, launch->end_s, 1);
        deposit(grid, from_s, launch->end_s, unit_w);
    }
    for (double time_s = 0; program->host == SIM_HOST_APART && time_s < program->work_s;) {
        double until_s = time_s + sim_between(player->seed, 0.05, 0.5);
        double threads = floor(sim_between(player->seed, 0, 2));
        deposit(&load, time_s, until_s, threads);
        deposit(grid, time_s, until_s, threads * unit_w);
        time_s = until_s;
    }
    run->host_steps = KJ_NEW(struct kj_reading, steps);
    double ticks = 0;
    for (size_t i = 0; i < steps; i++) {
        double before = floor(ticks);
        ticks += load.watts[i] * HOST_STEP_S / HOST_TICK_S;
        run->host_steps[i] = (struct kj_reading){
            (double)(i + 1) * HOST_STEP_S, (floor(ticks) - before) * HOST_TICK_S / HOST_STEP_S};
    }
    run->host = (struct kj_covariate){run->host_steps, steps, NAN, NAN};
    run->problem.covariates = &run->host;
    run->problem.covariate_count = 1;
    free(load.watts);
}

void sim_play(struct sim_run *run, const struct sim_program *program, uint64_t *seed,
              struct sim_grid *grid)
{
    struct player player = {run, program, seed, NULL, grid, sim_between(seed, 0, 2 * M_PI)};
    invent_kinds(&player);
    schedule(&player);
    draw_kernels(&player);
    draw_background(&player);
    if (program->host != SIM_NO_HOST)
        draw_host(&player);
    free(player.kinds);
}
