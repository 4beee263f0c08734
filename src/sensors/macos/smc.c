/* Power from the System Management Controller: an Intel Mac's parts, and any Mac as a whole. */
#include "sensors/macos/frameworks.h"
#include "sensors/macos/machine.h"
#include "sensors/series.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a key covers is known only from other tools. Of a part's keys, a model has one or none. */
static const struct part {
    const char *name, *label, *parent;
    enum kj_scope scope;
    bool rests; /* may truly read 0 */
    const char *keys[5];
} parts[] = {
    {"system", "whole Mac", "", KJ_SCOPE_SYSTEM, false, {"PSTR"}},
    {"package", "CPU package", "", KJ_SCOPE_PACKAGE, false, {"PCPT", "PCPR", "PCTR"}},
    {"cores", "CPU cores", "package", KJ_SCOPE_CPU, false, {"PC0C", "PCAM", "PCPC"}},
    {"gpu", "integrated GPU", "package", KJ_SCOPE_GPU, true, {"PCPG", "PCGC", "PCGM", "PC0G"}},
    {"discrete-gpu", "discrete GPU", "", KJ_SCOPE_BOARD, true, {"PG0R", "PG0C", "PG1R"}},
    {"memory", "memory", "", KJ_SCOPE_MEMORY, false, {"PC3C", "PMTR"}},
};

enum { CALL = 2, READ = 5, DESCRIBE = 9 };

/* A key or a type is four letters, with the first in the top byte. */
struct message {
    uint32_t key;
    uint8_t version_and_limits[24];
    uint32_t size, type;
    uint8_t attributes[4];
    uint8_t result, status, command;
    uint32_t index;
    uint8_t data[32];
};
_Static_assert(sizeof(struct message) == 80 && offsetof(struct message, command) == 42, "layout");

struct key {
    uint32_t id, code, size, type;
};

struct smc {
    struct kj_apple apple;
    uint32_t connection;
    struct key keys[KJ_COUNT(parts)];
};

static uint32_t big_endian(const void *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}

/* NAN for a type that is not a number. */
static double decode(const struct key *key, const uint8_t *data)
{
    char type[5] = "";
    for (int i = 0; i < 4; i++)
        type[i] = (char)(key->type >> (24 - 8 * i));
    float single;
    if (strcmp(type, "flt ") == 0 && key->size == sizeof single)
        return *(float *)memcpy(&single, data, sizeof single);
    if (strncmp(type, "ui", 2) == 0 && key->size <= sizeof(uint32_t))
        return big_endian(data, key->size);
    bool is_signed = strncmp(type, "sp", 2) == 0;
    if ((!is_signed && strncmp(type, "fp", 2) != 0) || key->size != 2 ||
        !isxdigit((unsigned char)type[3]))
        return NAN;
    int whole = (int)big_endian(data, 2), fraction_bits = (int)strtol(type + 3, NULL, 16);
    return ldexp(is_signed ? (int16_t)whole : whole, -fraction_bits);
}

static bool ask(const struct smc *smc, struct message question, struct message *answer)
{
    size_t size = sizeof *answer;
    *answer = (struct message){0};
    return smc->apple.IOConnectCallStructMethod(smc->connection, CALL, &question, sizeof question,
                                                answer, &size) == 0 &&
           answer->result == 0;
}

static double read_watts(const struct smc *smc, const struct key *key)
{
    struct message answer, question = {.key = key->code, .size = key->size, .command = READ};
    double watts = ask(smc, question, &answer) ? decode(key, answer.data) : NAN;
    return fabs(watts) < 1e6 ? watts : NAN;
}

static void read_keys(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    const struct smc *smc = state;
    for (size_t i = 0; i < KJ_COUNT(parts); i++) {
        const struct key *key = &smc->keys[i];
        double watts = key->id ? read_watts(smc, key) : NAN;
        if (isnan(watts) || (watts == 0 && !parts[i].rests))
            kj_emit_failure(sensors, key->id, kj_now_ns());
        else
            kj_emit_reading(sensors, key->id, kj_now_ns(), llround(watts * 1e6));
    }
}

/* Models list keys that they never fill, so one that shows power is preferred. */
static const char *choose_key(const struct smc *smc, const struct part *part, struct key *chosen)
{
    const char *found = NULL;
    for (const char *const *name = part->keys; *name; name++) {
        struct message answer, question = {.key = big_endian(*name, 4), .command = DESCRIBE};
        if (!ask(smc, question, &answer))
            continue;
        struct key key = {0, question.key, answer.size, answer.type};
        double watts = read_watts(smc, &key);
        if (watts > 0 || (watts == 0 && part->rests && !found)) {
            *chosen = key;
            found = *name;
        }
        if (watts > 0)
            break;
    }
    return found;
}

static struct kj_sensor_info describe(const struct part *part)
{
    struct kj_sensor_info info = {
        .quantity = KJ_POWER, .sampling = KJ_POINT, .scope = part->scope, .scale = 1e-6};
    KJ_SET_TEXT(info.name, part->name);
    KJ_SET_TEXT(info.label, part->label);
    KJ_SET_TEXT(info.parent, part->parent);
    return info;
}

/* False if the model has none of the keys. */
static bool add_parts(struct kj_sensors *sensors, struct smc *smc)
{
    bool any = false;
    /* On Apple Silicon the other keys mean other things, and IOReport has the parts. */
    size_t count = kj_is_apple_silicon(&smc->apple) ? 1 : KJ_COUNT(parts);
    for (size_t i = 0; i < count; i++) {
        const char *key = choose_key(smc, &parts[i], &smc->keys[i]);
        if (!key)
            continue;
        struct kj_sensor_info info = describe(&parts[i]);
        snprintf(info.label, sizeof info.label, "%s (%s)", parts[i].label, key);
        smc->keys[i].id = kj_sensor_add(sensors, &info);
        any = true;
    }
    return any;
}

static bool connect_to_controller(struct smc *smc)
{
    const struct kj_apple *apple = &smc->apple;
    uint32_t service = kj_apple_load(&smc->apple) ? kj_io_service(apple, "AppleSMC", NULL) : 0;
    if (!service)
        return false;
    bool open = apple->IOServiceOpen(service, kj_mac_task(), 0, &smc->connection) == 0;
    apple->IOObjectRelease(service);
    return open;
}

static void disconnect(void *state)
{
    const struct smc *smc = state;
    smc->apple.IOServiceClose(smc->connection);
}

static void add_problem(struct kj_sensors *sensors, const char *problem)
{
    struct kj_sensor_info info = describe(&parts[0]);
    KJ_SET_TEXT(info.problem, problem);
    kj_sensor_add(sensors, &info);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct smc *smc = *options->sysroot ? NULL : kj_sensors_allocate(sensors, sizeof *smc);
    if (!smc)
        return true;
    if (!connect_to_controller(smc)) {
        add_problem(sensors,
                    "the SMC cannot be opened; run outside any sandbox or virtual machine");
        return true;
    }
    struct kj_source source = {.close = disconnect,
                               .state = smc,
                               .thread = "smc",
                               .interval_ns = 10 * KJ_TICK,
                               .slowest_ns = 50 * KJ_TICK,
                               .settle_ns = kj_last_resort_settle_ns(sensors, 2 * KJ_SECOND)};
    if (add_parts(sensors, smc)) {
        source.read = read_keys;
    } else {
        add_problem(sensors, "this model's SMC has no known power key; log `sudo powermetrics` "
                             "beside the run, and add that with --power");
        source.settle_ns = 0;
    }
    kj_source_add(sensors, &source);
    return true;
}

const struct kj_backend kj_smc_backend = {discover};
