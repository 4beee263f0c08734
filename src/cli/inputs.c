#include "cli/inputs.h"

#include "analysis/logs/alignment.h"
#include "import/numbers.h"
#include "os/memory.h"
#include "record/merge.h"

#include <math.h>
#include <stdlib.h>

#define AT(field) offsetof(struct kj_inputs, field)

const struct kj_option kj_input_option_list[] = {
    {"power", 0, KJ_OPTION_TEXTS, AT(power), "LOG", "a saved power log; may be repeated"},
    {"kernels", 0, KJ_OPTION_TEXTS, AT(kernels), "CSV", "launches, as name,start_s,end_s"},
    {"column", 0, KJ_OPTION_TEXT, AT(import.column), "NAME,...",
     "the log's columns of power, by name or number"},
    {"unit", 0, KJ_OPTION_TEXT, AT(import.unit), "UNIT,...",
     "their unit, such as mW, uJ, Wh or V,mA"},
    {"time-column", 0, KJ_OPTION_TEXT, AT(import.time_column), "NAME", "the log's column of times"},
    {"time-unit", 0, KJ_OPTION_TEXT, AT(import.time_unit), "UNIT",
     "its unit: s, ms, us, ns, min, h or d"},
    {"date-order", 0, KJ_OPTION_TEXT, AT(import.date_order), "ORDER",
     "how to read 01/02/03: dmy, mdy or ymd"},
    {"interval", 0, KJ_OPTION_NUMBER, AT(import.interval_s), "SECONDS",
     "the time between rows of a log without times"},
    {"offset", 0, KJ_OPTION_TEXTS, AT(offsets), "SECONDS",
     "add this to the logs' times; once, or once per log"},
    {0},
};

static bool read_offset(const struct kj_inputs *inputs, size_t log, double *offset_s,
                        struct kj_error *error)
{
    *offset_s = NAN;
    if (!inputs->offsets.count)
        return true;
    const char *text = inputs->offsets.items[inputs->offsets.count > 1 ? log : 0];
    struct kj_number number;
    if (!kj_parse_number(text, '.', &number) || *number.suffix)
        return KJ_FAIL(error, "--offset takes a number of seconds, not \"%s\"", text);
    *offset_s = number.value;
    return true;
}

/* Beside kernels, clocks alone still tell why they ran at the speed they did. */
static bool has_kernels_and_clocks(const struct kj_recording *recording)
{
    for (size_t i = 0; recording->launch_count && i < recording->series_count; i++)
        if (recording->series[i].info.quantity == KJ_CLOCK)
            return true;
    return false;
}

static bool load_logs(const struct kj_inputs *inputs, struct kj_log_source *logs,
                      struct kj_recording *recording, struct kj_error *error)
{
    bool rest_on_wall_clock = inputs->kernels.count
                                  ? kj_import_is_on_wall_clock(recording, inputs->kernels.items[0])
                                  : !isnan(recording->wall_s);
    struct kj_import_options options = inputs->import;
    options.shared = inputs->power.count > 1;
    for (size_t i = 0; i < inputs->power.count; i++) {
        struct kj_log_source *log = &logs[i];
        *log = (struct kj_log_source){.name = inputs->power.items[i],
                                      .first_series = recording->series_count};
        if (!read_offset(inputs, i, &log->offset_s, error) ||
            !kj_import_power(log->name, &options, recording, error))
            return false;
        log->series_count = recording->series_count - log->first_series;
        log->on_wall_clock = kj_import_is_on_wall_clock(recording, log->name);
    }
    return (inputs->recordings.count || has_kernels_and_clocks(recording) ||
            kj_import_require_power(recording, error)) &&
           kj_align_logs(recording, logs, inputs->power.count, rest_on_wall_clock, error);
}

static bool check_options(const struct kj_inputs *inputs, struct kj_error *error)
{
    if (inputs->offsets.count > inputs->power.count ||
        (inputs->offsets.count > 1 && inputs->offsets.count < inputs->power.count))
        return KJ_FAIL(error, "give --offset once for all logs, or once for each --power");
    if (inputs->import.interval_s < 0)
        return KJ_FAIL(error, "--interval must be above 0");
    return true;
}

bool kj_load_inputs(const struct kj_inputs *inputs, struct kj_recording *recording,
                    struct kj_error *error)
{
    if (!check_options(inputs, error) ||
        (!kj_recording_load_all(recording, inputs->recordings.items, inputs->recordings.count,
                                error)))
        return false;
    for (size_t i = 0; i < inputs->kernels.count; i++)
        if (!kj_import_kernels(inputs->kernels.items[i], &inputs->import, recording, error))
            return false;
    struct kj_log_source *logs = KJ_NEW(struct kj_log_source, inputs->power.count);
    bool loaded = !inputs->power.count || load_logs(inputs, logs, recording, error);
    free(logs);
    return loaded;
}
