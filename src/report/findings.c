#include "report/findings.h"

#include "os/memory.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct subject {
    const struct kj_result *result;
    const struct kj_chip_history *chip;
    const struct kj_finding *finding;
    const double *seen;
    const struct kj_spread *spread; /* NULL without a kernel */
    char *kernel;
};

static void append(char **text, const char *format, ...) KJ_PRINTF(2);

/* Adds a sentence. */
static void append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = kj_format_list(format, arguments);
    va_end(arguments);
    char *longer = kj_format("%s%s%s", *text ? *text : "", *text ? " " : "", sentence);
    free(sentence);
    free(*text);
    *text = longer;
}

struct kj_figure kj_figure_of_clock(double clock_hz)
{
    struct kj_figure figure = {"-"};
    if (isfinite(clock_hz))
        snprintf(figure.text, sizeof figure.text, "%.0f MHz", clock_hz / 1e6);
    return figure;
}

struct kj_figure kj_figure_of_clock_share(const struct kj_spread *spread)
{
    struct kj_figure figure = kj_figure_of_share(spread->clock_share);
    if (spread->clock_share_is_floor && !isnan(spread->clock_share))
        snprintf(figure.text, sizeof figure.text, "at least %.0f %%", 100 * spread->clock_share);
    return figure;
}

#define CLOCK(hz) kj_figure_of_clock(hz).text
#define WATTS(watts) kj_figure(watts, "W").text
#define SECONDS(seconds) kj_figure(seconds, "s").text
#define SHARE(share) kj_figure_of_share(share).text

static void tell_clock(const struct subject *subject, char **text)
{
    const double *seen = subject->seen;
    double clock_hz = seen[KJ_SEEN_CLOCK_HZ], top_hz = subject->chip->top_hz;
    const char *when = subject->chip->device != KJ_NONE        ? "the kernels' time"
                       : subject->chip->signals[KJ_LOAD].count ? "its busy time"
                                                               : "its time awake";
    bool stated = subject->chip->signals[KJ_CLOCK_MAXIMUM].count;
    if (isnan(clock_hz))
        append(text, "This held for %s of %s.", SHARE(subject->finding->share), when);
    else if (clock_hz < 0.995 * top_hz)
        append(text, "For %s of %s it ran at %s on average, %s below %s %s.",
               SHARE(subject->finding->share), when, CLOCK(clock_hz), SHARE(1 - clock_hz / top_hz),
               stated ? "its maximum of" : "the highest seen,", CLOCK(top_hz));
    else
        append(text, "For %s of %s it ran at %s.", SHARE(subject->finding->share), when,
               CLOCK(clock_hz));
    if (clock_hz < 0.95 * seen[KJ_SEEN_REQUESTED_HZ])
        append(text, "The driver asked for %s.", CLOCK(seen[KJ_SEEN_REQUESTED_HZ]));
    else if (subject->finding->cause != KJ_CAUSE_CLOCK_LIMIT && seen[KJ_SEEN_REQUESTED_HZ] > 0)
        append(text, "The driver asked for no more.");
}

static void tell_power(const struct subject *subject, char **text)
{
    const double *seen = subject->seen;
    double power_w = seen[KJ_SEEN_POWER_W], limit_w = seen[KJ_SEEN_POWER_LIMIT_W];
    const char *who = subject->chip->integrated || subject->chip->is_cpu ? "The package" : "It";
    if (!isnan(power_w) && !isnan(limit_w))
        append(text, "%s drew %s against a limit of %s.", who, WATTS(power_w), WATTS(limit_w));
    else if (!isnan(power_w))
        append(text, "%s drew %s.", who, WATTS(power_w));
    else if (!isnan(limit_w))
        append(text, "The limit is %s.", WATTS(limit_w));
}

static void tell_cpu(const struct subject *subject, char **text)
{
    const double *seen = subject->seen;
    if (!isnan(seen[KJ_SEEN_CPU_W]))
        append(text, "The CPU cores took %s.", WATTS(seen[KJ_SEEN_CPU_W]));
    if (!isnan(seen[KJ_SEEN_CPU_LOAD]))
        append(text, "The CPU was %s busy.", SHARE(fmin(1, seen[KJ_SEEN_CPU_LOAD])));
}

static void tell_heat(const struct subject *subject, char **text)
{
    if (!isnan(subject->seen[KJ_SEEN_TEMPERATURE_C]))
        append(text, "It was at %.0f °C.", subject->seen[KJ_SEEN_TEMPERATURE_C]);
}

static void tell_bursts(const struct subject *subject, char **text)
{
    const double *seen = subject->seen;
    if (isnan(seen[KJ_SEEN_BURST_S]))
        append(text, "It was %s for only %s of the time.",
               subject->chip->signals[KJ_LOAD].count ? "busy" : "awake", SHARE(seen[KJ_SEEN_DUTY]));
    else
        append(text, "The work came in bursts of %s, which kept it %s busy.",
               SECONDS(seen[KJ_SEEN_BURST_S]), SHARE(seen[KJ_SEEN_DUTY]));
}

static void tell_governor(const struct subject *subject, char **text)
{
    const struct kj_recording *recording = subject->result->recording;
    append(text, "It was %s busy.", SHARE(subject->seen[KJ_SEEN_DUTY]));
    for (size_t i = 0; i < recording->fact_count; i++)
        if (strstr(recording->facts[i].key, "governor") || strstr(recording->facts[i].key, "power"))
            append(text, "The %s is %s.", recording->facts[i].key, recording->facts[i].value);
}

static void tell_spread(const struct subject *subject, char **text)
{
    const struct kj_spread *spread = subject->spread;
    append(text, "The middle 80 %% of %s's launches took %s to %s.", subject->kernel,
           SECONDS(spread->p10_s), SECONDS(spread->p90_s));
    if (spread->clock_p90_hz - spread->clock_p10_hz < 1e6 && spread->clock_share < 0.5)
        append(text, "The clock stayed at %s.", CLOCK(spread->clock_p10_hz));
    else
        append(text, "The clock, at %.0f to %s, explains %s of that spread.",
               spread->clock_p10_hz / 1e6, CLOCK(spread->clock_p90_hz),
               kj_figure_of_clock_share(spread).text);
}

static void tell_reported(const struct subject *subject, char **text)
{
    if (subject->finding->reported)
        append(text, subject->finding->cause == KJ_CAUSE_REFUSED
                         ? "The driver reports throttling, but not why."
                         : "The driver names this as the reason.");
}

static void tell_default(const struct subject *subject, char **text)
{
    append(text, "The default is %s.", WATTS(subject->seen[KJ_SEEN_DEFAULT_LIMIT_W]));
}

static void tell_clock_limit(const struct subject *subject, char **text)
{
    if (subject->seen[KJ_SEEN_CLOCK_LIMIT_HZ] < subject->chip->top_hz)
        append(text, "The limit is set to %s.", CLOCK(subject->seen[KJ_SEEN_CLOCK_LIMIT_HZ]));
}

/* A summary follows the name of the device, or for jitter the kernel's. */
static const struct {
    const char *summary;
    void (*evidence[4])(const struct subject *, char **);
    const char *next_step, *nvidia_step, *other_step;
} causes[KJ_CAUSES] = {
    [KJ_CAUSE_POWER_CAP] =
        {"held by its power cap",
         {tell_clock, tell_power},
         .next_step = "At the cap, only work that takes less energy runs faster, so compare "
                      "versions by joules.",
         .nvidia_step = "For even timings, lock a clock that it can sustain (nvidia-smi -lgc MHZ).",
         .other_step = "For even timings, hold a clock that it can sustain."},
    [KJ_CAUSE_LOWERED_POWER_LIMIT] = {"held by a power cap that was set below its default",
                                      {tell_clock, tell_power, tell_default},
                                      .next_step = "Unless that is intended, put the default back.",
                                      .nvidia_step = "nvidia-smi -pl WATTS sets it."},
    [KJ_CAUSE_CPU_BUDGET] = {"held back because the CPU took the power budget that they share",
                             {tell_clock, tell_power, tell_cpu},
                             .next_step =
                                 "Leave the CPU idle while kernels run: wait on events instead of "
                                 "spinning, pause other programs, or turn the CPU's turbo off."},
    [KJ_CAUSE_HEAT] = {"too hot to keep its clock",
                       {tell_clock, tell_heat},
                       .next_step =
                           "Check the fans and the airflow, and let it cool between measurements."},
    [KJ_CAUSE_CURRENT] = {"held back by its power supply or a limit on current",
                          {tell_clock, tell_power},
                          .next_step =
                              "Check the power supply and its cables, or on a laptop the charger."},
    [KJ_CAUSE_CLOCK_LIMIT] =
        {"held by a clock limit that was set below its maximum",
         {tell_clock, tell_clock_limit},
         .next_step = "Unless that is intended, lift the limit.",
         .nvidia_step = "nvidia-smi -rgc and nvidia-smi -rac do that.",
         .other_step = "It is in the power plan, or on Linux in the driver's max_freq file."},
    [KJ_CAUSE_SHORT_BURSTS] =
        {"given work in bursts too short for its clock to rise",
         {tell_clock, tell_bursts},
         .next_step =
             "Queue more work before waiting for it, so that the device stays busy, or raise its "
             "lowest clock."},
    [KJ_CAUSE_GOVERNOR] =
        {"kept at a low clock by its driver's policy",
         {tell_clock, tell_governor},
         .next_step = "Choose a performance governor or power plan, and run on mains power."},
    [KJ_CAUSE_REFUSED] =
        {"given a lower clock than its driver asked for",
         {tell_clock, tell_power, tell_cpu, tell_heat},
         .next_step = "The hardware or its firmware set the limit. Try again on mains power, "
                      "cold, and with the CPU idle, to see which lifts it."},
    [KJ_CAUSE_LOW_CLOCK] = {"well below its top clock, for no reason that the readings show",
                            {tell_clock, tell_power, tell_heat},
                            .next_step = "Look for a locked clock or a power-saving plan.",
                            .nvidia_step = "nvidia-smi -rgc unlocks the clock."},
    [KJ_CAUSE_CLOCK_JITTER] = {"varies in duration because the clock does",
                               {tell_spread},
                               .next_step = "For even timings, hold the clock while you measure.",
                               .nvidia_step = "nvidia-smi -lgc MHZ does that.",
                               .other_step = "kerjoule bench --clock MHZ does that."},
    [KJ_CAUSE_OTHER_JITTER] =
        {"varies in duration, and the clock does not explain this",
         {tell_spread},
         .next_step =
             "See whether its work depends on its arguments or data. If not, look for others that "
             "use "
             "the device or its memory, such as the desktop; kerjoule bench times it alone."},
};

static bool is_nvidia(const struct kj_chip_history *chip)
{
    return strcasestr(chip->name, "nvidia") ||
           (chip->series && strcasestr(chip->series->name, "nvidia"));
}

struct kj_wording kj_word_finding(const struct kj_result *result,
                                  const struct kj_diagnosis *diagnosis,
                                  const struct kj_finding *finding)
{
    enum { LONGEST_NAME = 60 };
    const struct kj_chip_history *chip = &diagnosis->chips[finding->chip];
    struct subject subject = {
        .result = result, .chip = chip, .finding = finding, .seen = finding->seen};
    if (finding->kernel != KJ_NONE) {
        subject.spread = diagnosis->timings[finding->kernel].spread;
        subject.kernel = kj_fitted_text(result->kernels[finding->kernel].short_name, LONGEST_NAME);
    }
    struct kj_wording wording = {0};
    enum kj_cause cause = finding->cause;
    bool is_jitter = cause >= KJ_CAUSE_CLOCK_JITTER;
    bool is_guess = !finding->reported && cause <= KJ_CAUSE_HEAT;
    if (is_jitter)
        append(&wording.summary, "%s %s.", subject.kernel, causes[cause].summary);
    else
        append(&wording.summary, "%s was %s%s.", *chip->name ? chip->name : "The GPU",
               is_guess ? "most likely " : "", causes[cause].summary);
    for (size_t i = 0; i < KJ_COUNT(causes->evidence) && causes[cause].evidence[i]; i++)
        causes[cause].evidence[i](&subject, &wording.evidence);
    tell_reported(&subject, &wording.evidence);
    if (subject.spread && !is_jitter)
        tell_spread(&subject, &wording.evidence);
    const char *how = is_nvidia(chip) ? causes[cause].nvidia_step : causes[cause].other_step;
    append(&wording.next_step, "%s%s%s", causes[cause].next_step, how ? " " : "", how ? how : "");
    free(subject.kernel);
    return wording;
}

void kj_wording_free(struct kj_wording *wording)
{
    free(wording->summary);
    free(wording->evidence);
    free(wording->next_step);
}
