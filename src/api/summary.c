/* From the rounds to a measurement: which sensors count, and how sure their sum is. */
#include "analysis/comparison/spread.h"
#include "api/meter.h"

#include <stdarg.h>
#include <string.h>

/* Work raises an accelerator's power by more than this share. */
static const double LEAST_RISE = 0.03;
/* Rounds that agree better than this do so by chance. */
static const double LEAST_DOUBT = 0.002;

struct figures {
    struct kj_mean joules, above_idle_j;
    double doubt_j; /* of a single round, summed over them */
};

static void add_round(struct figures *figures, struct kj_round round)
{
    kj_mean_add(&figures->joules, round.joules);
    kj_mean_add(&figures->above_idle_j, round.above_idle_j);
    figures->doubt_j += round.doubt_j;
}

static double reach_j(const struct figures *figures, const struct kj_mean *mean)
{
    return mean->count > 1 ? kj_mean_reach(mean) : figures->doubt_j;
}

static struct figures figures_of(const struct kj_meter *meter, size_t sensor)
{
    struct figures figures = {0};
    for (size_t i = 0; i < meter->round_count; i++)
        add_round(&figures, meter->probes[sensor].rounds[i]);
    return figures;
}

static struct figures figures_of_counted(const struct kj_meter *meter)
{
    struct figures figures = {0};
    for (size_t i = 0; i < meter->round_count; i++) {
        struct kj_round sum = {0};
        for (size_t j = 0; j < meter->count; j++) {
            struct kj_round round = meter->probes[j].rounds[i];
            if (meter->uses[j].verdict == KJ_COUNTED)
                sum = (struct kj_round){sum.joules + round.joules,
                                        sum.above_idle_j + round.above_idle_j,
                                        sum.doubt_j + round.doubt_j};
        }
        add_round(&figures, sum);
    }
    return figures;
}

void kj_add_warning(struct kj_meter *meter, const char *format, ...)
{
    size_t used = strlen(meter->warning);
    if (used && used + 1 < sizeof meter->warning)
        meter->warning[used++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(meter->warning + used, sizeof meter->warning - used, format, arguments);
    va_end(arguments);
}

static void find_readable(struct kj_meter *meter)
{
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_probe *probe = &meter->probes[i];
        struct kj_sensor_use *use = &meter->uses[i];
        /* A part of a package may sleep, but a whole one that shows nothing is stuck. */
        use->readable = !isnan(figures_of(meter, i).joules.value) &&
                        (probe->rest.to.joules > 0 || *use->info->parent);
        use->unused = false;
    }
    kj_choose_counted(meter->uses, meter->count);
}

static void warn_of_sensors(struct kj_meter *meter)
{
    pthread_mutex_lock(&meter->lock);
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_channel *channel = &meter->probes[i].channel;
        if (!meter->uses[i].readable && !*channel->info.parent && !*channel->info.repeats &&
            (channel->info.scope != KJ_SCOPE_SYSTEM || meter->count == 1))
            kj_add_warning(meter, "%s is left out: %s.", channel->info.name,
                           *channel->info.problem ? channel->info.problem
                           : *channel->cause      ? channel->cause
                                                  : "it gave no sound readings");
        if (meter->uses[i].verdict == KJ_COUNTED && channel->renewals.stated_s == 0 &&
            channel->renewals.changes < 2)
            kj_add_warning(meter,
                           "%s hardly changed, so it may be too slow to show the work. Check it "
                           "with `kerjoule watch`.",
                           channel->info.name);
    }
    pthread_mutex_unlock(&meter->lock);
}

static bool is_counted_accelerator(const struct kj_sensor_use *use)
{
    return use->verdict == KJ_COUNTED &&
           (use->info->scope == KJ_SCOPE_BOARD || use->info->scope == KJ_SCOPE_GPU);
}

/* A board may have a sensor on each of its inputs. */
static bool has_worked(const struct kj_meter *meter, const struct kj_hardware_id *board)
{
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_hardware_id *own = &meter->uses[i].info->hardware;
        if (!is_counted_accelerator(&meter->uses[i]) || strcmp(own->uuid, board->uuid) != 0 ||
            strcmp(own->pci, board->pci) != 0)
            continue;
        struct figures figures = figures_of(meter, i);
        /* With few rounds, their spread says less than the doubt of each. */
        double doubt_j = fmin(reach_j(&figures, &figures.above_idle_j),
                              figures.doubt_j / (double)meter->round_count);
        if (figures.above_idle_j.value > fmax(LEAST_RISE * figures.joules.value, doubt_j))
            return true;
    }
    return false;
}

static void leave_out_idle_accelerators(struct kj_meter *meter)
{
    char idle[512] = "";
    bool any_worked = false;
    size_t counted = 0;
    for (size_t i = 0; i < meter->count; i++) {
        struct kj_sensor_use *use = &meter->uses[i];
        counted += use->verdict == KJ_COUNTED;
        if (!is_counted_accelerator(use))
            continue;
        use->unused = !has_worked(meter, &use->info->hardware);
        any_worked |= !use->unused;
        size_t used = strlen(idle);
        if (use->unused)
            snprintf(idle + used, sizeof idle - used, "%s%s", used ? ", " : "", use->info->name);
    }
    if (!*idle || counted < 2)
        return;
    if (any_worked)
        kj_choose_counted(meter->uses, meter->count);
    kj_add_warning(meter,
                   "The work did not raise the power of %s, which is %s. Name the sensors "
                   "to choose for yourself.",
                   idle, any_worked ? "left out" : "counted all the same");
}

static void list_sensors(struct kj_meter *meter, double calls)
{
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_sensor_use *use = &meter->uses[i];
        struct figures figures = figures_of(meter, i);
        meter->energies[i] = (struct kj_sensor_energy){
            use->info->name, kj_scope_name(use->info->scope),
            use->readable ? figures.joules.value / calls : NAN,
            use->readable ? figures.above_idle_j.value / calls : NAN, use->verdict == KJ_COUNTED};
    }
}

bool kj_summarise(struct kj_meter *meter, int64_t calls, struct kj_measurement *result)
{
    *meter->warning = 0;
    find_readable(meter);
    warn_of_sensors(meter);
    if (!meter->chosen)
        leave_out_idle_accelerators(meter);
    list_sensors(meter, (double)calls);
    bool any = false;
    for (size_t i = 0; i < meter->count; i++)
        any |= meter->energies[i].counted;
    if (!any)
        return KJ_FAIL(&kj_thread_error, "no sensor gave the energy. %s", meter->warning);

    struct figures sum = figures_of_counted(meter);
    double time_s = meter->rounds_s / (double)meter->round_count;
    double idle_j = sum.joules.value - sum.above_idle_j.value;
    double reach = fmax(reach_j(&sum, &sum.joules), LEAST_DOUBT * sum.joules.value);
    /* Noise in the rests can exceed all that a very short window drew. */
    double joules = sum.joules.value > 0 ? sum.joules.value : idle_j;
    *result = (struct kj_measurement){.energy_j = joules / (double)calls,
                                      .energy_low_j = fmax(0, joules - reach) / (double)calls,
                                      .energy_high_j = (joules + reach) / (double)calls,
                                      .above_idle_j = (joules - idle_j) / (double)calls,
                                      .time_s = time_s / (double)calls,
                                      .power_w = joules / time_s,
                                      .idle_w = idle_j / time_s,
                                      .gflops_per_s = NAN,
                                      .gflops_per_w = NAN,
                                      .j_per_item = NAN,
                                      .first_call_s = NAN,
                                      .calls = calls * (int64_t)meter->round_count,
                                      .sensors = meter->energies,
                                      .sensor_count = meter->count};
    return true;
}

void kj_keep_verdicts(struct kj_meter *meter)
{
    for (size_t i = 0; i < meter->count; i++) {
        meter->probes[i].ever_counted |= meter->uses[i].verdict == KJ_COUNTED;
        meter->probes[i].ever_idle |= meter->uses[i].verdict == KJ_UNUSED;
    }
}
