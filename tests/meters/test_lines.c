#include "sensors/external/line.h"
#include "sensors/external/pacing.h"
#include "unit.h"

static struct kj_line parsed(const char *text, const char *columns)
{
    struct kj_columns known = {0};
    assert_true(!columns || kj_parse_columns(columns, &known));
    return kj_parse_line(text, &known, columns);
}

UNIT_TEST(lines_give_watts_however_they_are_written)
{
    static const char *const lines[][2] = {
        {"25.5"},
        {" +25.50E+00 "},
        {"25.5W"},
        {"25,5 W"},
        {"0.0255 kW"},
        {"25500 mW"},
        {"25500000 \u00b5W"},
        {"25.5 Watts"},
        {"12.75 2"},
        {"12.75,2.0"},
        {"12.75\t2"},
        {"12,75;2,0"},
        {"2000mA 12.75V"},
        {"V=12.75 A=2"},
        {"V 12.75 A 2"},
        {"U: 12.75, I: 2"},
        {"Voltage:12.75,Current(mA):2000"},
        {"INA226 ch1 P=25.5"},
        {"230 V 0.2 A 25.5 W 50 Hz 1.5 Wh"},
        {"{\"t\": 17, \"power_mW\": 25500, \"temp\": 41}"},
        {"2031-05-06 07:08:09.123 25.5"},
        {"2031-05-06T07:08:09Z,25.5"},
        {"07:08:09.123 -> 12.75 V, 2 A"},
        {"25,5", "W"},
        {"17,12750,2", "-,mV,A"},
        {"230.0E+00,0.2E+00,25.5E+00", "V,A,W"},
        {"ch1: 25.5", "W"},
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        struct kj_line line = parsed(lines[i][0], lines[i][1]);
        if (line.kind != KJ_LINE_READING || !(fabs(line.watts - 25.5) < 1e-9))
            fail_msg("\"%s\" gave kind %d and %g W", lines[i][0], line.kind, line.watts);
    }
}

UNIT_TEST(lines_that_could_mean_several_things_are_no_readings)
{
    static const char *const lines[] = {"12,5",  "1 2 3",        "3 W 4 W",       "12 V",
                                        "25 Wh", "12 V 5 V 1 A", "Meter 2 ready", "version 1.2.3",
                                        "",      "power meter"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_int_not_equal(parsed(lines[i], NULL).kind, KJ_LINE_READING);
    assert_int_equal(parsed("Power meter, ready", NULL).kind, KJ_LINE_TEXT);
    assert_int_equal(parsed("Time (s);Power (W)", NULL).kind, KJ_LINE_HEADER);
}

UNIT_TEST(placeholders_are_not_numbers)
{
    static const char *const lines[] = {"NAN", "-inf W", "12.0 V ovf A", "nan,nan"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_true(parsed(lines[i], NULL).invalid && isnan(parsed(lines[i], NULL).watts));
}

UNIT_TEST(only_a_unit_of_time_makes_a_stamp)
{
    assert_near(parsed("1500 ms 25 W", NULL).time_s, 1.5, 1e-12);
    assert_true(isnan(parsed("t=1500 25 W", NULL).time_s));
}

static int64_t paced_ms(struct kj_pacing *pacing, double stamp_s, int64_t arrived_ms)
{
    struct kj_paced reading = {1, stamp_s, 0};
    kj_pace(pacing, &reading, 1, arrived_ms * 1000000);
    return reading.time_ns / 1000000;
}

UNIT_TEST(a_late_reading_keeps_the_time_of_its_stamp)
{
    struct kj_pacing pacing = {0};
    assert_int_equal(paced_ms(&pacing, 50.0, 1000), 1000);
    assert_in_range(paced_ms(&pacing, 50.1, 1400), 1100, 1101);
    /* The meter restarts. */
    assert_int_equal(paced_ms(&pacing, 0.0, 2000), 2000);
}

UNIT_TEST(readings_after_a_silence_do_not_fill_it)
{
    struct kj_pacing pacing = {0};
    for (int i = 0; i < 5; i++)
        paced_ms(&pacing, NAN, 1000 + 10 * i);
    struct kj_paced batch[] = {{1, NAN, 0}, {1, NAN, 0}, {1, NAN, 0}};
    kj_pace(&pacing, batch, 3, 6000000000);
    assert_true(batch[0].time_ns > 5900000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_give_watts_however_they_are_written),
        cmocka_unit_test(lines_that_could_mean_several_things_are_no_readings),
        cmocka_unit_test(placeholders_are_not_numbers),
        cmocka_unit_test(only_a_unit_of_time_makes_a_stamp),
        cmocka_unit_test(a_late_reading_keeps_the_time_of_its_stamp),
        cmocka_unit_test(readings_after_a_silence_do_not_fill_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
