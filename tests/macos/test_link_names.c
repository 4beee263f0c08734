#include "unit.h"

#include "os/link.h"
#include "os/posix/native.h"

#include <sys/wait.h>
#include <unistd.h>

static bool has_file(const char *address)
{
    struct sockaddr_un name = kj_link_name(address);
    return access(name.sun_path, F_OK) == 0;
}

static struct kj_link listen_at(char address[KJ_ADDRESS_SIZE])
{
    struct kj_link listener;
    struct kj_error error;
    assert_true(kj_link_listen(&listener, address, &error));
    return listener;
}

UNIT_TEST(the_file_lasts_as_long_as_its_listener)
{
    char address[KJ_ADDRESS_SIZE], heard[3] = "";
    struct kj_link listener = listen_at(address), near, far;
    struct kj_error error;
    assert_true(kj_link_connect(&near, address) && kj_link_send(&near, "hi", 2));
    kj_link_close(&near);
    assert_true(kj_link_accept(&listener, &far, &error));
    assert_int_equal(kj_link_receive(&far, heard, 2), 2);
    assert_string_equal(heard, "hi");
    kj_link_close(&far);
    assert_true(has_file(address));
    kj_link_close(&listener);
    assert_false(has_file(address));
}

UNIT_TEST(only_the_files_of_dead_listeners_are_swept_up)
{
    char living[KJ_ADDRESS_SIZE], dead[KJ_ADDRESS_SIZE], next[KJ_ADDRESS_SIZE];
    struct kj_link first = listen_at(living);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    if (fork() == 0) {
        kj_link_close(&first);
        listen_at(dead);
        _exit(!has_file(dead) || write(ends[1], dead, sizeof dead) < 0);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], dead, sizeof dead), sizeof dead);
    wait(NULL);
    struct kj_link second = listen_at(next);
    assert_false(has_file(dead));
    assert_true(has_file(living));
    kj_link_close(&first);
    kj_link_close(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_lasts_as_long_as_its_listener),
        cmocka_unit_test(only_the_files_of_dead_listeners_are_swept_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
