#include "cli/live.h"
#include "cli/sensor_options.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/os.h"
#include "report/text.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct choices {
    double interval_s, duration_s;
};

static const struct kj_option option_list[] = {
    {"interval", 'n', KJ_OPTION_NUMBER, offsetof(struct choices, interval_s), "SECONDS",
     "time between updates (1)"},
    {"duration", 0, KJ_OPTION_NUMBER, offsetof(struct choices, duration_s), "SECONDS",
     "stop after this long"},
    {0},
};

/* What goes around each kind of value in a device's line; the kinds left out are not shown. */
static const struct {
    enum kj_quantity quantity;
    const char *before, *after;
} phrases[] = {
    {KJ_CLOCK, "  ", ""},
    {KJ_CLOCK_MAXIMUM, " of ", ""},
    {KJ_TEMPERATURE, "  ", ""},
    {KJ_LOAD, "  ", " busy"},
    {KJ_BUSY_TIME, "  ", " busy"},
    {KJ_IDLE_TIME, "  ", " asleep"},
    {KJ_VOLTAGE, "  ", ""},
    {KJ_CURRENT, "  ", ""},
    {KJ_POWER_LIMIT, "  limit ", ""},
    {KJ_THROTTLE, "  throttle: ", ""},
};

enum { NAME_WIDTH = 24 };
static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

static bool shows_power(const struct kj_live_view *view, size_t index)
{
    return view->uses[index].verdict != KJ_NOT_ENERGY && view->uses[index].verdict != KJ_REPEATS;
}

static bool is_same_device(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    return !kj_measures_energy(a) && !kj_measures_energy(b) && !strcmp(a->label, b->label) &&
           !strcmp(a->hardware.pci, b->hardware.pci);
}

static void draw_device(const struct kj_live_view *view, size_t first)
{
    const struct kj_sensor_info *device = &view->values[first].info;
    for (size_t i = 0; i < first; i++)
        if (is_same_device(&view->values[i].info, device))
            return;
    fputs("  ", stdout);
    kj_print_cell(stdout, *device->label ? device->label : device->name, -NAME_WIDTH);
    for (size_t p = 0; p < KJ_COUNT(phrases); p++) {
        int shown = 0;
        for (const struct kj_live_value *value = view->values; value < view->values + view->count;
             value++)
            if (value->info.quantity == phrases[p].quantity &&
                is_same_device(&value->info, device) && !isnan(value->value))
                printf("%s%s", shown++ ? "/" : phrases[p].before, kj_live_figure(value).text);
        fputs(shown ? phrases[p].after : "", stdout);
    }
    putchar('\n');
}

static void draw_power(const struct kj_live_view *view, size_t index)
{
    const struct kj_live_value *value = &view->values[index];
    bool inside = view->uses[index].verdict == KJ_INSIDE;
    fputs(inside ? "    " : "  ", stdout);
    kj_print_cell(stdout, value->info.name, -NAME_WIDTH + 2 * inside);
    kj_print_cell(stdout, kj_live_figure(value).text, 10);
    char *note = kj_fitted_text(
        *value->problem ? "cannot be read; see kerjoule sensors" : value->info.label, 42);
    printf("  %s\n", note);
    free(note);
}

static void draw_screen(const struct kj_live_view *view, double time_s)
{
    printf("\033[H\033[J%s in all, after %.0f s. Ctrl-C ends.\n\n",
           kj_figure(view->total_w, "W").text, time_s);
    for (size_t i = 0; i < view->count; i++)
        if (shows_power(view, i))
            draw_power(view, i);
    putchar('\n');
    for (size_t i = 0; i < view->count; i++)
        if (!kj_measures_energy(&view->values[i].info))
            draw_device(view, i);
}

static void print_line(const struct kj_live_view *view, double time_s)
{
    printf("%.2f s, total %s", time_s, kj_figure(view->total_w, "W").text);
    for (size_t i = 0; i < view->count; i++) {
        enum kj_quantity quantity = view->values[i].info.quantity;
        if (!shows_power(view, i) && quantity != KJ_CLOCK && quantity != KJ_TEMPERATURE &&
            quantity != KJ_THROTTLE)
            continue;
        char *name = kj_printable_text(view->values[i].info.name);
        printf(", %s %s", name, kj_live_figure(&view->values[i]).text);
        free(name);
    }
    putchar('\n');
}

static bool wait_until(int64_t time_ns)
{
    for (int64_t now_ns; !ending_signal && (now_ns = kj_now_ns()) < time_ns;)
        kj_sleep_until(time_ns - now_ns < KJ_SECOND / 10 ? time_ns : now_ns + KJ_SECOND / 10);
    return !ending_signal;
}

static bool has_energy(const struct kj_live_view *view)
{
    for (size_t i = 0; i < view->count; i++)
        if (kj_measures_energy(&view->values[i].info))
            return true;
    return false;
}

/* Returns the error number of a failed write, or 0. */
static int show(struct kj_live *live, struct choices choices)
{
    int64_t start_ns = kj_now_ns();
    bool first = true;
    for (double due_s = 0; due_s < choices.duration_s - 1e-6; first = false) {
        /* Updates that were missed, as under Ctrl-Z, are not made up. */
        double turns = floor((double)(kj_now_ns() - start_ns) / 1e9 / choices.interval_s);
        due_s = fmin((turns + 1) * choices.interval_s, choices.duration_s);
        if (!wait_until(start_ns + (int64_t)ceil(due_s * 1e9)))
            break;
        const struct kj_live_view *view = kj_live_look(live);
        (kj_is_terminal(stdout) ? draw_screen : print_line)(view, due_s);
        if (fflush(stdout))
            return errno;
        if (!has_energy(view) && (first || kj_is_terminal(stdout)))
            kj_print_paragraph(stderr, "", KJ_NO_SENSOR_ADVICE);
    }
    return 0;
}

static int watch(int argc, char **argv)
{
    struct choices choices = {1, INFINITY};
    struct kj_sensor_options options = {0};
    int first = kj_parse_options(
        &kj_watch_command,
        (struct kj_option_group[]){{option_list, &choices}, {kj_sensor_option_list, &options}, {0}},
        argc, argv);
    if (first < argc)
        return kj_complain(
            "watch takes no operand, but got '%s'; to measure a program use kerjoule run",
            argv[first]);
    if (choices.interval_s < 0.05 || choices.interval_s > 86400)
        return kj_complain("--interval must be from 0.05 to 86400 seconds");
    if (choices.duration_s <= 0)
        return kj_complain("--duration must be above 0 seconds");
    struct kj_error error;
    struct kj_live *live = kj_live_start(&options, &error);
    if (!live)
        return kj_complain("%s", error.text);
    /* Some sensors must be put back as they were found. */
    signal(SIGINT, note_signal);
    signal(SIGTERM, note_signal);
    int failure = show(live, choices);
    kj_live_stop(live);
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    return failure && failure != EPIPE
               ? kj_complain("cannot write the readings: %s", strerror(failure))
               : 0;
}

const struct kj_command kj_watch_command = {
    .name = "watch",
    .summary = "Show live power, clocks and throttle reasons",
    .usage = "[OPTION...]",
    .examples = "  kerjoule watch\n"
                "  kerjoule watch --interval 0.2 --duration 60 | grep 'throttle power'\n",
    .run = watch,
};
