/* docs/diagnosis.md lists the fields. */
#include "report/findings.h"
#include "report/json_values.h"

static void add_finding(json_t *object, const struct kj_result *result,
                        const struct kj_diagnosis *diagnosis, const struct kj_finding *finding)
{
    static const char *const causes[KJ_CAUSES] = {
        [KJ_CAUSE_POWER_CAP] = "power_cap",
        [KJ_CAUSE_LOWERED_POWER_LIMIT] = "lowered_power_limit",
        [KJ_CAUSE_CPU_BUDGET] = "cpu_budget",
        [KJ_CAUSE_HEAT] = "heat",
        [KJ_CAUSE_CURRENT] = "current",
        [KJ_CAUSE_CLOCK_LIMIT] = "clock_limit",
        [KJ_CAUSE_SHORT_BURSTS] = "short_bursts",
        [KJ_CAUSE_GOVERNOR] = "governor",
        [KJ_CAUSE_REFUSED] = "refused",
        [KJ_CAUSE_LOW_CLOCK] = "low_clock",
        [KJ_CAUSE_CLOCK_JITTER] = "clock_jitter",
        [KJ_CAUSE_OTHER_JITTER] = "other_jitter"};
    static const char *const evidences[KJ_EVIDENCES] = {[KJ_SEEN_CLOCK_HZ] = "clock_hz",
                                                        [KJ_SEEN_REQUESTED_HZ] = "requested_hz",
                                                        [KJ_SEEN_CLOCK_LIMIT_HZ] = "clock_limit_hz",
                                                        [KJ_SEEN_POWER_W] = "power_w",
                                                        [KJ_SEEN_POWER_LIMIT_W] = "power_limit_w",
                                                        [KJ_SEEN_DEFAULT_LIMIT_W] =
                                                            "default_limit_w",
                                                        [KJ_SEEN_CPU_W] = "cpu_power_w",
                                                        [KJ_SEEN_CPU_LOAD] = "cpu_load",
                                                        [KJ_SEEN_TEMPERATURE_C] = "temperature_c",
                                                        [KJ_SEEN_DUTY] = "busy_share",
                                                        [KJ_SEEN_BURST_S] = "burst_s"};
    const struct kj_chip_history *chip = &diagnosis->chips[finding->chip];
    struct kj_wording wording = kj_word_finding(result, diagnosis, finding);
    kj_json_set_text(object, "cause", causes[finding->cause]);
    kj_json_set_text(object, "device", *chip->name ? chip->name : NULL);
    kj_json_set_text(object, "kernel",
                     finding->kernel == KJ_NONE ? NULL : result->kernels[finding->kernel].symbol);
    kj_json_set_text(object, "summary", wording.summary);
    kj_json_set_text(object, "evidence", wording.evidence);
    kj_json_set_text(object, "next_step", wording.next_step);
    json_object_set_new(object, "reported", json_boolean(finding->reported));
    kj_json_set_number(object, "share", finding->share);
    kj_json_set_number(object, "top_clock_hz", chip->top_hz);
    for (size_t i = 0; i < KJ_EVIDENCES; i++)
        kj_json_set_number(object, evidences[i], finding->seen[i]);
    kj_wording_free(&wording);
}

static void add_spread(json_t *parent, const struct kj_spread *spread)
{
    json_t *object = kj_json_add_object(parent, "spread");
    json_object_set_new(object, "size", spread->size ? json_integer(spread->size) : json_null());
    json_object_set_new(object, "launches", json_integer(spread->launches));
    json_object_set_new(object, "warm_up_launches", json_integer(spread->warm_up_launches));
    kj_json_set_number(object, "first_s", spread->first_s);
    kj_json_set_number(object, "shortest_s", spread->shortest_s);
    kj_json_set_number(object, "p10_s", spread->p10_s);
    kj_json_set_number(object, "median_s", spread->median_s);
    kj_json_set_number(object, "p90_s", spread->p90_s);
    kj_json_set_number(object, "p99_s", spread->p99_s);
    kj_json_set_number(object, "longest_s", spread->longest_s);
    kj_json_set_number(object, "clock_p10_hz", spread->clock_p10_hz);
    kj_json_set_number(object, "clock_p90_hz", spread->clock_p90_hz);
    kj_json_set_number(object, "clock_share", spread->clock_share);
    json_object_set_new(object, "clock_share_is_floor", json_boolean(spread->clock_share_is_floor));
    kj_json_set_number(object, "pattern_share", spread->pattern_share);
}

void kj_json_add_diagnosis(json_t *root, const struct kj_result *result,
                           const struct kj_diagnosis *diagnosis)
{
    for (size_t rank = 0; rank < result->kernel_count; rank++) {
        uint32_t index = result->ranking[rank];
        const struct kj_kernel_timing *timing = &diagnosis->timings[index];
        json_t *kernel = json_array_get(json_object_get(root, "kernels"), rank);
        kj_json_set_number(kernel, "clock_hz", timing->conditions.clock_hz);
        kj_json_set_number(kernel, "throttled_share", timing->conditions.throttled_share);
        add_spread(kernel, timing->spread);
        json_t *sizes = json_object_get(kernel, "sizes");
        for (size_t i = 0; i < json_array_size(sizes); i++)
            add_spread(json_array_get(sizes, i),
                       &diagnosis->spreads[result->kernels[index].first_size + i]);
    }
    json_t *findings = kj_json_add_array(root, "findings");
    for (size_t i = 0; i < diagnosis->finding_count; i++)
        add_finding(kj_json_append_object(findings), result, diagnosis, &diagnosis->findings[i]);
}
