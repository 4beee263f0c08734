/* A Xeon Phi (Knights Corner), from the card's own Linux. */
#include "sensors/linux/probe.h"

enum { NUMBERS = 16, TOTALS = 3 };

/* Where each is among the numbers. The fourth is a peak, and the rails have three numbers each. */
static const struct {
    const char *suffix, *label;
    int at;
} lines[] = {
    {"total", "Xeon Phi", 0},
    {"total-window1", "Xeon Phi", 1},
    {"instant", "Xeon Phi", 2},
    {"pcie", "Xeon Phi slot", 4},
    {"2x3", "Xeon Phi 6-pin input", 5},
    {"2x4", "Xeon Phi 8-pin input", 6},
    {"vccp", "Xeon Phi core rail", 7},
    {"vddg", "Xeon Phi uncore rail", 10},
    {"vddq", "Xeon Phi memory rail", 13},
};

struct card {
    struct kj_attribute power;
    uint32_t ids[KJ_COUNT(lines)];
};

static bool read_numbers(struct card *card, int64_t numbers[NUMBERS])
{
    char text[512];
    kj_attribute_text(&card->power, text, sizeof text);
    return kj_parse_numbers(text, numbers, NUMBERS) == NUMBERS;
}

static void read_card(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    struct card *card = state;
    int64_t numbers[NUMBERS] = {0}, now_ns = kj_now_ns();
    bool sound = read_numbers(card, numbers);
    for (size_t i = 0; i < KJ_COUNT(lines); i++) {
        /* The driver prints 0 for what it could not read. */
        int64_t raw = numbers[lines[i].at];
        kj_emit(sensors, KJ_RECORD_READING,
                &(struct kj_reading_record){card->ids[i], !sound || !raw, now_ns, raw});
    }
}

static void close_card(void *state)
{
    kj_attribute_close(&((struct card *)state)->power);
}

/* Each file holds a power limit in watts, and then its window in milliseconds. */
static double window_s(const struct kj_path *folder, const char *name)
{
    char text[64];
    int64_t numbers[2];
    KJ_SYSFS_TEXT(folder, name, text);
    return kj_parse_numbers(text, numbers, 2) == 2 ? (double)numbers[1] / 1e3 : 0;
}

static struct kj_sensor_info describe(size_t line, const double windows_s[2])
{
    struct kj_sensor_info info =
        kj_series_of(&(struct kj_sensor_info){.name = "mic"}, lines[line].suffix, KJ_POWER, 1e-6);
    KJ_SET_TEXT(info.label, lines[line].label);
    KJ_SET_TEXT(info.response, "micras");
    info.scope = line < TOTALS ? KJ_SCOPE_BOARD : KJ_SCOPE_RAIL;
    if (line < 2 && windows_s[line] > 0) {
        info.sampling = KJ_AVERAGE;
        info.window_s = windows_s[line];
    }
    size_t best = windows_s[1] > 0 && windows_s[1] < windows_s[0];
    if (line != best)
        snprintf(line < TOTALS ? info.repeats : info.parent, KJ_NAME_SIZE, "mic-%s",
                 lines[best].suffix);
    return info;
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct kj_path folder = kj_path("%s/sys/class/micras", options->sysroot);
    struct card *card =
        kj_sysfs_has(&folder, "power") ? kj_sensors_allocate(sensors, sizeof *card) : NULL;
    if (!card)
        return true;
    const double windows_s[2] = {window_s(&folder, "prochot"), window_s(&folder, "pwralt")};
    struct kj_sensor_info total = describe(0, windows_s);
    if (!kj_attribute_open(&card->power, kj_join(&folder, "power"), &total)) {
        kj_sensor_add(sensors, &total);
        return true;
    }
    int64_t numbers[NUMBERS];
    bool sound = read_numbers(card, numbers);
    for (size_t i = 0; i < KJ_COUNT(lines); i++) {
        struct kj_sensor_info info = describe(i, windows_s);
        if (i < TOTALS || !sound || numbers[lines[i].at])
            card->ids[i] = kj_sensor_add(sensors, &info);
    }
    kj_source_add(sensors, &(struct kj_source){.read = read_card,
                                               .close = close_card,
                                               .state = card,
                                               .interval_ns = 2 * KJ_TICK,
                                               .slowest_ns = 5 * KJ_TICK,
                                               .settle_ns = 400 * KJ_MILLISECOND,
                                               .thread = "micras"});
    return true;
}

const struct kj_backend kj_micras_backend = {discover};
