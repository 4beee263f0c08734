#include "sensors/emi/channels.h"

#include "sensors/rapl.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { V1_NAME_SIZE_AT = 70, V2_COUNT_AT = 66, V2_FIRST_AT = 68, UNIT_SIZE = 4 };

static size_t word_at(const uint8_t *bytes)
{
    return bytes[0] | (size_t)bytes[1] << 8;
}

/* Takes a name's size and its UTF-16 text, and gives where they end, or 0 if that is past `size`.
 */
static size_t take_channel(const uint8_t *metadata, size_t size, size_t unit_at, size_t at,
                           struct kj_emi_channel *channel)
{
    if (at + 2 > size || at + 2 + word_at(metadata + at) > size)
        return 0;
    size_t length = word_at(metadata + at);
    *channel = (struct kj_emi_channel){.known_unit = !word_at(metadata + unit_at) &&
                                                     !word_at(metadata + unit_at + 2)};
    for (size_t i = 0; i < length / 2 && i < sizeof channel->name - 1; i++) {
        size_t character = word_at(metadata + at + 2 + 2 * i);
        channel->name[i] = (char)(character < 0x80 ? character : '_');
    }
    return at + 2 + length;
}

size_t kj_emi_parse(unsigned version, const uint8_t *metadata, size_t size,
                    struct kj_emi_channel *channels, size_t capacity)
{
    if (version == 1)
        return capacity && take_channel(metadata, size, 0, V1_NAME_SIZE_AT, channels);
    size_t count = version == 2 && size >= V2_FIRST_AT ? word_at(metadata + V2_COUNT_AT) : 0;
    for (size_t i = 0, at = V2_FIRST_AT; i < count; i++)
        if (i == capacity || !(at = take_channel(metadata, size, at, at + UNIT_SIZE, &channels[i])))
            return 0;
    return count;
}

static bool describe_rapl(const char *name, struct kj_sensor_info *info)
{
    static const char *const domains[][2] = {
        {"pkg", "package"}, {"pp0", "core"}, {"pp1", "uncore"}, {"dram", "dram"}};
    char place[8], ending[8];
    if (sscanf(name, "rapl_package%7[0-9]_%7s", place, ending) != 2)
        return false;
    for (size_t i = 0; i < KJ_COUNT(domains); i++)
        if (strcmp(ending, domains[i][0]) == 0) {
            *info = kj_rapl_describe(domains[i][1], place);
            return true;
        }
    return false;
}

/* A channel that is not known here may overlap any other, which its scope then says. */
static void describe_other(const char *name, struct kj_sensor_info *info)
{
    static const struct {
        const char *pattern;
        enum kj_scope scope;
    } known[] = {{"*socket-power", KJ_SCOPE_PACKAGE},
                 {"sys", KJ_SCOPE_SYSTEM},
                 {"gpu", KJ_SCOPE_GPU},
                 {"cpu_cluster*", KJ_SCOPE_CPU}};
    *info = (struct kj_sensor_info){.quantity = KJ_ENERGY, .sampling = KJ_COUNTER};
    snprintf(info->name, sizeof info->name, "emi%s%s", *name ? "-" : "", name);
    for (size_t i = 0; i < KJ_COUNT(known); i++)
        if (fnmatch(known[i].pattern, name, 0) == 0)
            info->scope = known[i].scope;
    if (info->scope == KJ_SCOPE_PACKAGE)
        KJ_SET_TEXT(info->repeats, "package-0");
    else if (info->scope == KJ_SCOPE_GPU || info->scope == KJ_SCOPE_CPU)
        KJ_SET_TEXT(info->parent, "package-0");
}

bool kj_emi_describe(const struct kj_emi_channel *channel, struct kj_sensor_info *info)
{
    char name[sizeof channel->name];
    for (size_t i = 0; i < sizeof name; i++)
        name[i] = (char)(channel->name[i] == ' ' ? '-' : tolower(channel->name[i]));
    /* Reading a single core's counter wakes that core, and its package has its joules. */
    if (fnmatch("rapl_package*_core*_core", name, 0) == 0)
        return false;
    if (!describe_rapl(name, info)) {
        describe_other(name, info);
        KJ_SET_TEXT(info->label, *name ? channel->name : "energy meter");
    }
    info->scale = 3.6e-9;
    if (!channel->known_unit)
        KJ_SET_TEXT(info->problem, "it counts in a unit that this release does not know");
    return true;
}

/* Windows keeps a total for each channel, and those of one counter may differ in the last digits.
 */
bool kj_emi_is_same_counter(uint64_t before, uint64_t count, uint64_t after)
{
    uint64_t slack = count / 1000000;
    return count && count + slack >= before && count - slack <= after;
}
