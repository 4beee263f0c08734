/* Rows that need a power model, regions or replays, written from a recording made in memory. */
#include "analysis/scene.h"

#include "analysis/replays/bursts.h"
#include "report/report.h"

#include <jansson.h>
#include <locale.h>
#include <stdlib.h>

/* Release with free. */
static char *written(const char *format)
{
    char *text;
    size_t size;
    struct kj_error error;
    FILE *out = open_memstream(&text, &size);
    kj_format_named(format, &error)->write(out, &result, &(struct kj_report_options){0});
    fclose(out);
    return text;
}

static void assert_page_has(const char *const *phrases)
{
    char *page = written("html");
    for (; *phrases; phrases++)
        if (!strstr(page, *phrases))
            fail_msg("the page lacks %s", *phrases);
    free(page);
}

static void add_region(const char *name, double begin_s, double end_s)
{
    if (!recording.lane_count)
        *KJ_APPEND(recording.lanes, recording.lane_count) = (struct kj_lane){1, 1, 0};
    *KJ_APPEND(recording.regions, recording.region_count) =
        (struct kj_region){begin_s, end_s, (uint32_t)recording.region_name_count, 0, {.items = 10}};
    *KJ_APPEND(recording.region_names, recording.region_name_count) = kj_copy_text(name);
}

static void add_board(void)
{
    add_steady(SENSOR(.name = "board", .quantity = KJ_ENERGY, .scope = KJ_SCOPE_BOARD), 100, 1);
    DEVICE(.name = "card", .type = KJ_DEVICE_GPU);
}

static void estimates_do_not_pass_for_measurements(__attribute__((unused)) void **state)
{
    DEVICE(.name = "Mali", .type = KJ_DEVICE_GPU);
    analyse();
    result.kernels->basis = KJ_ESTIMATED;
    result.kernels->tally.energy = (struct kj_energy){2, 1.5, 2.5};
    assert_page_has((const char *[]){"Estimated, not measured", ">estimated<", "≈ 2.0 ± 0.5 J",
                                     "Measured energy<dd>unknown", NULL});
}

static void regions_are_drawn_and_listed_as_text(__attribute__((unused)) void **state)
{
    add_board();
    add_region("<i>step", 0.1, 0.9);
    analyse();
    assert_page_has((const char *[]){"<p class=region>&#60;i&#62;step<", "label>&#60;i&#62;step<",
                                     "id=regions", "id=efficiency", NULL});
}

static void replays_are_drawn_and_listed(__attribute__((unused)) void **state)
{
    add_board();
    *KJ_APPEND(recording.kinds, recording.kind_count) =
        (struct kj_kind){kj_copy_text("<never launched>"), 0, KJ_KERNEL, 0};
    *KJ_APPEND(recording.gaps, recording.gap_count) =
        (struct kj_gap){KJ_NONE, 0.65, 0.85, kj_copy_text(KJ_REPLAY_GAP)};
    *KJ_APPEND(recording.bursts, recording.burst_count) =
        (struct kj_burst){.kind = 1, .start_s = 0.7, .end_s = 0.8, .busy_s = 0.1, .launches = 4};
    analyse();
    assert_page_has(
        (const char *[]){">replays<", "id=replays", "&#60;never launched", "<td>25.0 ms", NULL});
    char *trace = written("trace");
    assert_non_null(strstr(trace, "\"<never launched>\",\"args\":{\"repeats\":4}"));
    free(trace);
}

static json_int_t track_of(json_t *trace, const char *name)
{
    size_t i;
    json_t *event;
    json_array_foreach(json_object_get(trace, "traceEvents"), i, event)
    {
        if (strcmp(json_string_value(json_object_get(event, "name")), name) == 0)
            return json_integer_value(json_object_get(event, "tid"));
    }
    return 0;
}

static void regions_share_a_track_only_if_they_nest(__attribute__((unused)) void **state)
{
    add_board();
    add_region("inner", 0.1, 0.2);
    add_region("outer", 0.1, 0.5);
    add_region("crossing", 0.4, 0.7);
    add_region("after", 0.5, 0.6);
    analyse();
    char *text = written("trace");
    json_t *trace = json_loads(text, 0, NULL);
    assert_true(track_of(trace, "outer") > 0);
    assert_int_equal(track_of(trace, "inner"), track_of(trace, "outer"));
    assert_int_equal(track_of(trace, "after"), track_of(trace, "outer"));
    assert_int_not_equal(track_of(trace, "crossing"), track_of(trace, "outer"));
    json_decref(trace);
    free(text);
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        SCENE_TEST(estimates_do_not_pass_for_measurements),
        SCENE_TEST(regions_are_drawn_and_listed_as_text),
        SCENE_TEST(replays_are_drawn_and_listed),
        SCENE_TEST(regions_share_a_track_only_if_they_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
