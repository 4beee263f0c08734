/* The Windows system layer. */
#include "os/feed.h"
#include "os/link.h"
#include "os/os.h"
#include "unit.h"

#include <fnmatch.h>

static int64_t in_a_minute(void)
{
    return kj_now_ns() + 60 * KJ_SECOND;
}

static void *ring_soon(void *alarm)
{
    kj_sleep_until(kj_now_ns() + 20 * KJ_MILLISECOND);
    kj_alarm_ring(alarm);
    return NULL;
}

UNIT_TEST(an_alarm_waits_its_time_unless_it_is_rung)
{
    struct kj_alarm alarm;
    kj_alarm_init(&alarm);
    int64_t until_ns = kj_now_ns() + 5 * KJ_MILLISECOND;
    assert_false(kj_alarm_wait_until(&alarm, until_ns));
    assert_true(kj_now_ns() >= until_ns);
    pthread_t thread;
    assert_true(kj_thread_start(&thread, ring_soon, &alarm));
    assert_true(kj_alarm_wait_until(&alarm, until_ns = in_a_minute()));
    assert_true(kj_now_ns() < until_ns);
    pthread_join(thread, NULL);
    assert_near((double)kj_wall_ns() / 1e9, (double)time(NULL), 60);
}

UNIT_TEST(more_than_64_links_deliver_even_after_their_senders_left)
{
    enum { COUNT = 100 };
    struct kj_link links[COUNT], senders[COUNT];
    bool ready[COUNT];
    char address[KJ_ADDRESS_SIZE], bytes[8];
    struct kj_error error;
    assert_true(kj_link_listen(links, address, &error));
    for (size_t i = 1; i < COUNT; i++) {
        assert_false(kj_link_wait(links, ready, i, 0));
        assert_true(kj_link_connect(&senders[i], address));
        if (i == COUNT - 1) {
            assert_true(kj_link_send(&senders[i], "last", 4));
            kj_link_close(&senders[i]);
        }
        assert_true(kj_link_wait(links, ready, i, in_a_minute()) && ready[0]);
        assert_true(kj_link_accept(links, &links[i], &error));
    }
    assert_true(kj_link_send(&senders[70], "ab", 2));
    assert_true(kj_link_wait(links, ready, COUNT, in_a_minute()));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(ready[i], i == 70 || i == COUNT - 1);
    assert_int_equal(kj_link_receive(&links[COUNT - 1], bytes, sizeof bytes), 4);
    assert_int_equal(kj_link_receive(&links[COUNT - 1], bytes, sizeof bytes), 0);
    for (size_t i = 0; i < COUNT; i++)
        kj_link_close(&links[i]);
    assert_false(kj_link_send(&senders[1], "ab", 2));
    assert_false(kj_link_connect(&senders[0], address));
}

UNIT_TEST(a_command_gives_its_output_and_its_complaints)
{
    struct kj_feed feed;
    struct kj_error error;
    assert_true(kj_feed_open_command(&feed, "echo 12.5& echo oops>&2", &error));
    char heard[KJ_FEED_ENDED + 1][64] = {""};
    for (enum kj_feed_event event = KJ_FEED_QUIET; event != KJ_FEED_ENDED;) {
        char bytes[16];
        size_t size = sizeof bytes;
        event = kj_feed_read(&feed, bytes, &size, in_a_minute());
        strncat(heard[event], bytes, size);
    }
    kj_feed_close(&feed);
    assert_string_equal(heard[KJ_FEED_DATA], "12.5\r\n");
    assert_string_equal(heard[KJ_FEED_COMPLAINT], "oops\r\n");
    assert_true(kj_is_port("com12") && !kj_is_port("compute.exe") && !kj_is_port("com"));
}

UNIT_TEST(patterns_match_as_they_do_elsewhere)
{
    static const char *const matching[][2] = {{"*", ""},        {"a*b*c", "abbxbc"}, {"g?u", "gpu"},
                                              {"[0-9]x", "7x"}, {"[!a]", "b"},       {"[]]", "]"},
                                              {"\\*", "*"},     {"a[", "a["}};
    static const char *const others[][2] = {{"", "a"},       {"a*b", "abc"}, {"?", ""},
                                            {"[!0-9]", "7"}, {"\\*", "a"},   {"[a-]", "b"}};
    for (size_t i = 0; i < sizeof matching / sizeof *matching; i++)
        assert_int_equal(fnmatch(matching[i][0], matching[i][1], 0), 0);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_int_not_equal(fnmatch(others[i][0], others[i][1], 0), 0);
}

UNIT_TEST(text_is_utf8)
{
    wchar_t character;
    assert_int_equal(mbrtowc(&character, "\xf0\x9f\x94\x8bx", 4, NULL), 4);
    assert_int_equal(wcwidth(character), 2);
    assert_int_equal(mbrtowc(&character, "\xc2\xb1xx", 4, NULL), 2);
    assert_true(iswprint(character) && wcwidth(character) == 1);
    assert_true(mbrtowc(&character, "\xffxxx", 4, NULL) > 4);
    assert_true(!iswprint(0x1b) && !iswprint(0x9b) && wcwidth(0x301) == 0 && wcwidth(L'^') == 1);
    setenv("KERJOULE_TEST", "\xe6\xa0\xb8", 1);
    assert_string_equal(getenv("KERJOULE_TEST"), "\xe6\xa0\xb8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_alarm_waits_its_time_unless_it_is_rung),
        cmocka_unit_test(more_than_64_links_deliver_even_after_their_senders_left),
        cmocka_unit_test(a_command_gives_its_output_and_its_complaints),
        cmocka_unit_test(patterns_match_as_they_do_elsewhere),
        cmocka_unit_test(text_is_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
