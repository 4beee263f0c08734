#include "load/meter.h"
#include "macos/fake_mac.h"
#include "os/memory.h"
#include "os/os.h"

#include <math.h>
#include <string.h>

/* The analyser knows these names, but not who takes their results over. */
/* NOLINTBEGIN(clang-analyzer-osx.*) */

static const char ITEMS[] = "IOReportChannels";

/* The totals are 6 W of CPU and 2 W of memory on each die. The other channels lie inside those. */
static const struct {
    const char *name, *unit;
    double watts;
    int dies; /* of the chips that have it; 0 for all */
} channels[] = {
    {"EACC_CPU0", "mJ", 1, 0},        {"EACC_CPU", "mJ", 2, 0},
    {"PACC0_CPU", "mJ", 4, 0},        {"PCPUDTL00", "mJ", 1, 0},
    {"CPU Energy", "mJ", 6, 1},       {"CPU Energy", "mJ", 6, 1},
    {"DIE_0_CPU Energy", "mJ", 6, 2}, {"DIE_1_CPU Energy", "uJ", 6, 2},
    {"DRAM0", "uJ ", 2, 1},           {"DRAM0_0", "mJ", 2, 2},
    {"DRAM0_1", "mJ", 2, 2},          {"GPU0", "mJ", 5, 0},
    {"GPU SRAM0", "mJ", 0, 0},        {"ANE0", "mJ", 0, 0},
    {"ANE0_SRAM", "mJ", 1, 0},        {"GPU Energy", "nJ", 0, 0},
};

static kj_cf new_item(const char *name, const char *unit)
{
    kj_cf item = fake_dictionary();
    fake_set(item, "name", fake_string(name));
    if (unit)
        fake_set(item, "unit", fake_string(unit));
    return item;
}

static kj_cf holding(kj_cf items)
{
    kj_cf dictionary = fake_dictionary();
    fake_set(dictionary, ITEMS, items);
    return dictionary;
}

kj_cf IOReportCopyChannelsInGroup(kj_cf group, kj_cf subgroup, uint64_t a, uint64_t b, uint64_t c)
{
    if (fake_has("sandboxed"))
        return NULL;
    kj_cf items = CFArrayCreateMutable(NULL, 0, NULL);
    if (subgroup && strcmp(fake_bytes(subgroup), "GPU Performance States") == 0)
        fake_append(items, new_item("GPUPH", NULL));
    for (size_t i = 0; !strcmp(fake_bytes(group), "Energy Model") && i < KJ_COUNT(channels); i++) {
        if (channels[i].dies == (fake_has("ultra") ? 1 : 2))
            continue;
        bool odd = fake_has("odd-unit") && strcmp(channels[i].name, "DRAM0") == 0;
        kj_cf item = new_item(channels[i].name, odd ? "mW" : channels[i].unit);
        fake_set(item, "watts", fake_data(&channels[i].watts, sizeof(double)));
        fake_append(items, item);
    }
    return holding(items);
}

kj_cf IOReportCreateSubscription(kj_cf allocator, kj_cf wanted, kj_cf *granted, uint64_t a, kj_cf b)
{
    *granted = CFDictionaryCreateMutableCopy(NULL, 0, wanted);
    return fake_dictionary();
}

static void set_value(kj_cf item, double stamp_s, double value)
{
    int64_t element[8] = {[3] = llround(stamp_s * FAKE_TIMER_HZ), [4] = llround(value)};
    fake_set(item, "value", fake_data(&element[4], sizeof(int64_t)));
    if (!fake_has("unstamped"))
        fake_set(item, "RawElements", fake_data(element, sizeof element));
}

static void set_energy(kj_cf item, const char *name, double now_s)
{
    double watts = *(const double *)fake_bytes(fake_get(item, "watts"));
    watts += fake_has("neural") && strcmp(name, "ANE0") == 0 ? 3 : 0;
    double at_s = fake_has("still") ? 1 : fake_has("batched") ? 2 * floor(now_s / 2) : now_s;
    double scale = *(const char *)fake_bytes(fake_get(item, "unit")) == 'u' ? 1e6 : 1e3;
    set_value(item, fake_has("restamped") ? now_s : at_s, scale * (7 + watts * at_s));
}

/* Awake, the GPU spends a quarter of its time in its first state, and the rest in its third. */
static void set_states(kj_cf item, double now_s)
{
    double awake_s = fake_has("dead-gpu") ? now_s / 2 : fake_meter_joules(0) / 100;
    double seconds[] = {now_s - awake_s, awake_s / 4, 0, awake_s * 3 / 4, 0, 0};
    fake_set(item, "states", fake_data(seconds, sizeof seconds));
}

kj_cf IOReportCreateSamples(kj_cf subscription, kj_cf wanted, kj_cf unused)
{
    kj_cf asked = fake_get(wanted, ITEMS), items = CFArrayCreateMutable(NULL, 0, NULL);
    double now_s = 1e-9 * (double)kj_now_ns();
    for (long i = CFArrayGetCount(asked); i--;) {
        kj_cf item = CFDictionaryCreateMutableCopy(NULL, 0, CFArrayGetValueAtIndex(asked, i));
        const char *name = fake_bytes(fake_get(item, "name"));
        if (strcmp(name, "GPUPH") == 0)
            set_states(item, now_s);
        else if (strcmp(name, "GPU Energy") == 0)
            set_value(item, now_s, 1e12 + (fake_has("dead-gpu") ? 0 : 1e9 * fake_meter_joules(0)));
        else
            set_energy(item, name, now_s);
        fake_append(items, item);
    }
    return holding(items);
}

kj_cf IOReportChannelGetChannelName(kj_cf item)
{
    return fake_get(item, "name");
}

kj_cf IOReportChannelGetUnitLabel(kj_cf item)
{
    return fake_get(item, "unit");
}

int64_t IOReportSimpleGetIntegerValue(kj_cf item, int32_t *unused)
{
    kj_cf value = fake_get(item, "value");
    return value ? *(const int64_t *)fake_bytes(value) : INT64_MIN;
}

int32_t IOReportStateGetCount(kj_cf item)
{
    return (int32_t)(CFDataGetLength(fake_get(item, "states")) / (long)sizeof(double));
}

kj_cf IOReportStateGetNameForIndex(kj_cf item, int32_t index)
{
    fake_set(item, "state", fake_string(index ? "P" : "OFF"));
    return fake_get(item, "state");
}

int64_t IOReportStateGetResidency(kj_cf item, int32_t index)
{
    return llround(((const double *)fake_bytes(fake_get(item, "states")))[index] * FAKE_TIMER_HZ);
}

/* NOLINTEND(clang-analyzer-osx.*) */
