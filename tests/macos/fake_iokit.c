/* The registry, the SMC, the kernel, and the way to the frameworks. */
#include "load/meter.h"
#include "macos/fake_mac.h"
#include "os/memory.h"
#include "os/os.h"
#include "sensors/macos/machine.h"

#include <stdlib.h>
#include <string.h>

enum { UART = 1, POWER_MANAGER, CONTROLLER, REFUSED = -1, NO_SUCH_KEY = 132 };

bool fake_has(const char *trait)
{
    const char *traits = getenv("FAKE_MAC");
    return traits && strstr(traits, trait);
}

void *__real_kj_library_open(const char *name);

void *__wrap_kj_library_open(const char *name)
{
    return __real_kj_library_open(name && *name == '/' ? NULL : name);
}

void kj_mac_text(const char *name, char text[KJ_NAME_SIZE])
{
    snprintf(text, KJ_NAME_SIZE, "Fake");
}

int64_t kj_mac_timer_hz(void)
{
    return fake_has("intel") ? KJ_SECOND : FAKE_TIMER_HZ;
}

uint32_t kj_mac_task(void)
{
    return 1;
}

bool kj_mac_busy_ns(int64_t *busy_ns)
{
    *busy_ns = kj_now_ns() / 10;
    return true;
}

static uint32_t next_service, last_service;

kj_cf IOServiceMatching(const char *class_name)
{
    return fake_string(class_name);
}

int IOServiceGetMatchingServices(uint32_t port, kj_cf consumed, uint32_t *iterator)
{
    bool controller = strcmp(fake_bytes(consumed), "AppleSMC") == 0;
    CFRelease(consumed);
    next_service = controller ? CONTROLLER : UART;
    last_service = controller ? CONTROLLER : POWER_MANAGER;
    *iterator = controller || !fake_has("intel");
    return 0;
}

uint32_t IOIteratorNext(uint32_t iterator)
{
    return next_service <= last_service ? next_service++ : 0;
}

int IOObjectRelease(uint32_t object)
{
    return 0;
}

int IORegistryEntryGetName(uint32_t entry, char *name)
{
    snprintf(name, KJ_IO_NAME_SIZE, entry == POWER_MANAGER ? "pmgr" : "uart0");
    return 0;
}

kj_cf IORegistryEntryCreateCFProperty(uint32_t entry, kj_cf key, kj_cf allocator, uint32_t options)
{
    static const uint32_t table[] = {0, 125, 400000000, 600, 800000000, 700, 1200000000, 800};
    bool known = entry == POWER_MANAGER && strcmp(fake_bytes(key), "voltage-states9") == 0;
    return known ? fake_data(table, sizeof table) : NULL;
}

int IOServiceOpen(uint32_t service, uint32_t task, uint32_t type, uint32_t *connection)
{
    *connection = service;
    return fake_has("sandboxed") ? REFUSED : 0;
}

int IOServiceClose(uint32_t connection)
{
    return 0;
}

static const struct key {
    const char *name, *type;
    double watts, meter_part, steps_per_watt;
} keys[] = {
    {"PSTR", "flt ", 30.5, 1, 0}, {"PCPT", "sp78", 0, 0, 256},  {"PCPR", "sp96", 12.25, 1, 64},
    {"PC0C", "{ab1", 9, 0, 1},    {"PCAM", "fpe2", 4.75, 0, 4}, {"PCPG", "sp78", 0, 1, 256},
    {"PC3C", "ui16", 3, 0, 1},
};

/* The message's numbers are little-endian, so its letters lie backwards. */
static void reverse(void *to, const void *from)
{
    for (int i = 0; i < 4; i++)
        ((char *)to)[i] = ((const char *)from)[3 - i];
}

int IOConnectCallStructMethod(uint32_t connection, uint32_t selector, const void *in,
                              size_t in_size, void *out, size_t *out_size)
{
    const uint8_t *question = in;
    uint8_t *answer = memset(out, 0, *out_size);
    if (connection != CONTROLLER || selector != 2 || in_size != 80 || *out_size != 80)
        return REFUSED;
    char name[5] = "";
    reverse(name, question);
    const struct key *key = keys;
    while (key < keys + KJ_COUNT(keys) && strcmp(key->name, name) != 0)
        key++;
    if (key == keys + KJ_COUNT(keys)) {
        answer[40] = NO_SUCH_KEY;
        return 0;
    }
    uint8_t size = key->steps_per_watt ? 2 : 4;
    float watts = (float)(key->watts + key->meter_part * fake_meter_watts(0));
    int steps = (int)(watts * key->steps_per_watt);
    if (question[42] == 9) {
        answer[28] = size;
        reverse(answer + 32, key->type);
    } else if (question[42] == 5 && question[28] == size) {
        uint8_t fixed[] = {(uint8_t)(steps >> 8), (uint8_t)steps};
        memcpy(answer + 48, size == 2 ? (void *)fixed : &watts, size);
    } else {
        return REFUSED;
    }
    return 0;
}
