/* Apple Silicon's energy model. A channel that has not moved may have drawn nothing, or may not
 * have been brought up to date, so each kind of part has its own rule for telling which. */
#include "sensors/macos/gpu_clock.h"
#include "sensors/macos/machine.h"

#include <fnmatch.h>
#include <string.h>

enum habit {
    ALWAYS_DRAWS,     /* so standing still never means 0 W */
    DRAWS_WHEN_AWAKE, /* as the GPU's states show */
    MOSTLY_RESTS,     /* published along with the first kind */
};

/* Whole names only: cores, clusters and GPU0 are inside these, and would count twice. */
static const struct part {
    const char *name, *label;
    enum kj_scope scope;
    enum habit habit;
    const char *patterns[4];
} parts[] = {
    {"gpu", "GPU", KJ_SCOPE_GPU, DRAWS_WHEN_AWAKE, {"GPU Energy"}},
    {"cpu", "CPU", KJ_SCOPE_CPU, ALWAYS_DRAWS, {"CPU Energy", "DIE_[0-9]_CPU Energy"}},
    {"dram", "memory", KJ_SCOPE_MEMORY, ALWAYS_DRAWS, {"DRAM", "DRAM[0-9]", "DRAM[0-9]_[0-9]"}},
    {"gpu-sram", "GPU SRAM", KJ_SCOPE_RAIL, MOSTLY_RESTS, {"GPU SRAM*"}},
    {"ane", "Neural Engine", KJ_SCOPE_RAIL, MOSTLY_RESTS, {"ANE", "ANE[0-9]", "ANE[0-9]_[0-9]"}},
};

/* macOS 27 publishes all but the GPU's energy about this often, or not at all. */
#define BATCH_NS (2300 * KJ_MILLISECOND)
/* A GPU that was awake this long has drawn something. */
#define NOTICEABLE_NS (100 * KJ_MILLISECOND)

struct counter {
    const struct part *part;
    struct kj_sensor_info info;
    int64_t value, stamp_ns; /* as last seen */
    int64_t known_ns;        /* until when the value is known to have held */
    int64_t awake_ns;        /* since the value last moved */
};

struct model {
    struct kj_subscription subscription;
    struct counter counters[KJ_MOST_CHANNELS];
    struct kj_gpu_clock clock;
    int64_t published_ns; /* the last time that a part which always draws moved */
};

static const struct part *part_of(const char *channel)
{
    for (size_t i = 0; i < KJ_COUNT(parts); i++)
        for (const char *const *pattern = parts[i].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, channel, 0) == 0)
                return &parts[i];
    return NULL;
}

static bool is_wanted(const char *channel)
{
    return part_of(channel);
}

/* 0 if it is not a unit of energy. Labels may be padded. */
static double joules_in(const char *label)
{
    static const char *const units[] = {"J", "mJ", "uJ", "nJ", "pJ"};
    char unit[8] = "";
    sscanf(label, "%7s", unit);
    double joules = 1;
    for (size_t i = 0; i < KJ_COUNT(units); i++, joules /= 1000)
        if (strcmp(unit, units[i]) == 0)
            return joules;
    return 0;
}

/* Until when the channel's present value is known to be the true total. */
static int64_t known_until(const struct model *model, struct counter *counter,
                           const struct kj_channel *channel)
{
    int64_t now_ns = model->subscription.sampled_ns;
    if (channel->value != counter->value) {
        counter->awake_ns = 0;
        bool stamped =
            channel->stamp_ns > counter->stamp_ns && channel->stamp_ns > counter->known_ns;
        return stamped ? channel->stamp_ns : now_ns;
    }
    if (counter->part->habit == MOSTLY_RESTS)
        return model->published_ns;
    return counter->part->habit == DRAWS_WHEN_AWAKE && counter->awake_ns < NOTICEABLE_NS ? now_ns
                                                                                         : 0;
}

static void read_counter(struct kj_sensors *sensors, struct model *model, size_t index, bool fresh)
{
    const struct kj_channel *channel = &model->subscription.channels[index];
    struct counter *counter = &model->counters[index];
    if (*counter->info.problem)
        return;
    if (channel->value < 0) {
        kj_emit_failure(sensors, counter->info.id, model->subscription.sampled_ns);
        return;
    }
    bool moved = channel->value != counter->value;
    int64_t known_ns = known_until(model, counter, channel);
    bool is_news = known_ns > counter->known_ns;
    if (is_news)
        counter->known_ns = known_ns;
    /* A sampler that has just started has not heard the last value yet. */
    if (is_news || fresh)
        kj_emit_reading(sensors, counter->info.id, counter->known_ns, channel->value);
    if (moved && counter->part->habit == ALWAYS_DRAWS)
        model->published_ns = known_ns;
    counter->value = channel->value;
    counter->stamp_ns = channel->stamp_ns;
}

static void read_model(struct kj_sensors *sensors, void *state, bool fresh)
{
    struct model *model = state;
    kj_subscription_sample(&model->subscription);
    int64_t awake_ns = kj_gpu_clock_read(sensors, &model->clock, &model->subscription);
    for (enum habit habit = ALWAYS_DRAWS; habit <= MOSTLY_RESTS; habit++) {
        for (size_t i = 0; i < model->subscription.count; i++) {
            if (model->counters[i].part->habit != habit)
                continue;
            model->counters[i].awake_ns += awake_ns;
            read_counter(sensors, model, i, fresh);
        }
    }
}

/* Whether the parts that always draw move between most samples. A batch can come in two pieces. */
static bool moves_steadily(struct kj_subscription *subscription)
{
    enum { TRIES = 10, ENOUGH = 3 };
    int moves = 0;
    uint64_t before = 0;
    for (int round = 0; round <= TRIES && moves < ENOUGH; round++) {
        kj_sleep_until(subscription->sampled_ns + KJ_TICK);
        kj_subscription_sample(subscription);
        uint64_t sum = 0;
        for (size_t i = 0; i < subscription->count; i++)
            if (part_of(subscription->channels[i].name)->habit == ALWAYS_DRAWS)
                sum += (uint64_t)subscription->channels[i].value;
        moves += round && sum != before;
        before = sum;
    }
    return moves == ENOUGH;
}

static struct kj_sensor_info describe(const struct part *part)
{
    /* A part that names what contains it may show 0 J without being taken for stuck. */
    struct kj_sensor_info info = {
        .quantity = KJ_ENERGY, .sampling = KJ_COUNTER, .scope = part->scope, .parent = "system"};
    char chip[KJ_NAME_SIZE];
    kj_mac_text("machdep.cpu.brand_string", chip);
    KJ_SET_TEXT(info.name, part->name);
    snprintf(info.label, sizeof info.label, "%s %s", *chip ? chip : "Apple", part->label);
    return info;
}

static void start_counter(struct counter *counter, const struct kj_channel *channel, bool steady,
                          int64_t now_ns)
{
    const struct part *part = part_of(channel->name);
    int64_t stamp_ns = channel->stamp_ns ? channel->stamp_ns : now_ns;
    bool batched = !steady && part->habit != DRAWS_WHEN_AWAKE;
    *counter = (struct counter){.part = part,
                                .info = describe(part),
                                .value = channel->value,
                                .stamp_ns = channel->stamp_ns};
    bool is_recent = now_ns - stamp_ns < 3 * BATCH_NS;
    counter->known_ns = batched && is_recent ? stamp_ns : now_ns;
    struct kj_sensor_info *info = &counter->info;
    info->scale = joules_in(channel->unit);
    info->period_s = batched ? (double)BATCH_NS / KJ_SECOND : 0;
    if (!info->scale)
        snprintf(info->problem, sizeof info->problem,
                 "the channel %s counts in '%s', a unit that is not known; please report that",
                 channel->name, channel->unit);
    else if (channel->value < 0 || (batched && !is_recent && part->habit == ALWAYS_DRAWS))
        snprintf(info->problem, sizeof info->problem,
                 "this macOS does not keep the channel %s up to date; `--sensor system` measures "
                 "the whole Mac instead",
                 channel->name);
}

static void close_model(void *model)
{
    kj_subscription_close(&((struct model *)model)->subscription);
}

/* Returns how long the slowest of them takes to show a change. */
static int64_t add_counters(struct kj_sensors *sensors, struct model *model)
{
    struct kj_subscription *subscription = &model->subscription;
    bool steady = moves_steadily(subscription);
    int64_t settle_ns = 200 * KJ_MILLISECOND;
    for (size_t i = 0; i < subscription->count; i++) {
        struct counter *counter = &model->counters[i];
        start_counter(counter, &subscription->channels[i], steady, subscription->sampled_ns);
        kj_sensor_add(sensors, &counter->info);
        if (counter->part->habit == ALWAYS_DRAWS && counter->info.id &&
            counter->info.period_s > 0 && !*counter->info.problem)
            settle_ns = BATCH_NS + 200 * KJ_MILLISECOND;
    }
    return settle_ns;
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct model *model = *options->sysroot ? NULL : kj_sensors_allocate(sensors, sizeof *model);
    struct kj_apple *apple = model ? &model->subscription.apple : NULL;
    if (!apple || !kj_apple_load(apple) || !kj_is_apple_silicon(apple))
        return true;
    struct kj_sensor_info gpu = describe(&parts[0]);
    struct kj_source source = {.close = close_model,
                               .state = model,
                               .thread = "ioreport",
                               .interval_ns = 2 * KJ_TICK,
                               .slowest_ns = 16 * KJ_TICK};
    if (kj_apple_load_ioreport(apple) && kj_subscription_open(&model->subscription, is_wanted)) {
        source.read = read_model;
        source.settle_ns = add_counters(sensors, model);
        if (model->subscription.gpu.count)
            kj_gpu_clock_add(sensors, &model->clock, apple, &gpu);
    } else {
        KJ_SET_TEXT(gpu.problem, "IOReport offers no energy model; run outside any sandbox or "
                                 "virtual machine");
        kj_sensor_add(sensors, &gpu);
    }
    kj_source_add(sensors, &source);
    return true;
}

const struct kj_backend kj_ioreport_backend = {discover};
