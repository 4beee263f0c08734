/* What Windows' sensors say, decoded on any system. */
#include "sensors/emi/channels.h"
#include "sensors/sysman/state.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

struct metadata {
    uint8_t bytes[1024];
    size_t size;
};

static void put_name(struct metadata *metadata, const char *name)
{
    size_t length = strlen(name) + 1;
    metadata->bytes[metadata->size] = (uint8_t)(2 * length);
    for (size_t i = 0; i < length; i++)
        metadata->bytes[metadata->size + 2 + 2 * i] = (uint8_t)name[i];
    metadata->size += 2 + 2 * length;
}

/* The last channel has a unit that does not exist yet. */
static struct metadata three_channels(void)
{
    static const char *const names[] = {"RAPL_Package0_PKG", "RAPL_Package0_DRAM", "gpu"};
    struct metadata metadata = {.bytes = {[66] = 3}, .size = 68};
    for (size_t i = 0; i < 3; i++) {
        metadata.bytes[metadata.size] = i == 2;
        metadata.size += 4;
        put_name(&metadata, names[i]);
    }
    return metadata;
}

static struct kj_sensor_info described(const char *name)
{
    struct kj_emi_channel channel = {.known_unit = true};
    KJ_SET_TEXT(channel.name, name);
    struct kj_sensor_info info = {0};
    kj_emi_describe(&channel, &info);
    return info;
}

UNIT_TEST(both_versions_of_the_metadata_give_their_channels)
{
    struct kj_emi_channel channels[3];
    struct metadata new = three_channels(), old = {.size = 70};
    assert_int_equal(kj_emi_parse(2, new.bytes, new.size, channels, 3), 3);
    assert_string_equal(channels[1].name, "RAPL_Package0_DRAM");
    assert_string_equal(channels[2].name, "gpu");
    assert_true(channels[1].known_unit && !channels[2].known_unit);
    put_name(&old, "Display");
    assert_int_equal(kj_emi_parse(1, old.bytes, old.size, channels, 3), 1);
    assert_string_equal(channels[0].name, "Display");
}

UNIT_TEST(metadata_that_is_cut_short_too_long_or_newer_gives_nothing)
{
    struct kj_emi_channel channels[3];
    struct metadata whole = three_channels();
    for (size_t size = 1; size < whole.size; size++) {
        uint8_t *cut = memcpy(malloc(size), whole.bytes, size);
        assert_int_equal(kj_emi_parse(2, cut, size, channels, 3), 0);
        free(cut);
    }
    assert_int_equal(kj_emi_parse(2, whole.bytes, whole.size, channels, 2), 0);
    assert_int_equal(kj_emi_parse(3, whole.bytes, whole.size, channels, 3), 0);
}

UNIT_TEST(names_say_what_a_channel_covers)
{
    struct kj_sensor_info gpu = described("RAPL_Package1_PP1");
    assert_int_equal(gpu.scope, KJ_SCOPE_GPU);
    assert_string_equal(gpu.parent, "package-1");
    assert_near(gpu.scale * 1e12, 3600, 1e-6);
    assert_string_equal(described("rapl_package1_pkg").name, "package-1");
    assert_string_equal(described("RAPL_Package0_DRAM").parent, "");
    assert_string_equal(described("RAPL_Package0_Core12_CORE").name, "");
    assert_string_equal(described("Current Socket Power").repeats, "package-0");
    assert_string_equal(described("Socket Power").repeats, "package-0");
    assert_int_equal(described("VDDCR_SOC Power").scope, KJ_SCOPE_UNKNOWN);
    assert_int_equal(described("CPU_CLUSTER_0").scope, KJ_SCOPE_CPU);
}

UNIT_TEST(a_count_between_two_of_another_channel_is_the_same_counter)
{
    const uint64_t count = 5000000000000;
    assert_true(kj_emi_is_same_counter(count, count + 100000000, count + 300000000));
    assert_false(kj_emi_is_same_counter(count, count + 900000000, count + 300000000));
    assert_false(kj_emi_is_same_counter(count, count - 100000000, count + 300000000));
    assert_false(kj_emi_is_same_counter(0, 0, 0));
}

UNIT_TEST(sysman_gives_throttle_reasons_and_addresses)
{
    assert_int_equal(kj_sysman_throttle(0), 0);
    assert_int_equal(kj_sysman_throttle(0x2 | 0x8), KJ_THROTTLE_POWER | KJ_THROTTLE_HEAT);
    assert_int_equal(kj_sysman_throttle(0x20), KJ_THROTTLE_SETTING);
    assert_int_equal(kj_sysman_throttle(0x80000000), KJ_THROTTLE_OTHER);
    struct kj_sensor_info built_in =
        kj_sysman_describe(&(struct kj_zes_pci_properties){.device = 2});
    struct kj_sensor_info card = kj_sysman_describe(&(struct kj_zes_pci_properties){.bus = 0x3b});
    assert_string_equal(built_in.hardware.pci, "");
    assert_string_equal(card.hardware.pci, "0000:3b:00.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_of_the_metadata_give_their_channels),
        cmocka_unit_test(metadata_that_is_cut_short_too_long_or_newer_gives_nothing),
        cmocka_unit_test(names_say_what_a_channel_covers),
        cmocka_unit_test(a_count_between_two_of_another_channel_is_the_same_counter),
        cmocka_unit_test(sysman_gives_throttle_reasons_and_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
