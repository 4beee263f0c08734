/* A stand-in for NVIDIA's libnvidia-ml.so.1.
 *
 * Put build/tests/lib/fake-nvml on LD_LIBRARY_PATH, and give no --sysroot. FAKE_NVML describes the
 * cards: semicolons between cards, and spaces between a card's settings, such as
 * "watts=50; watts=300 lacks=samples,counter". Unset, it is one H100 at 100 W.
 *
 *   watts=100        constant power
 *   energy_file=F    or: follow the running total of microjoules in this file
 *   counter_watts=W  the energy counter disagrees, and counts this
 *   limit=700        the power limit in watts; default_limit=700
 *   capability=90    compute capability 9.0
 *   uuid=GPU-...     by default GPU-00000000-0000-0000-0000-0000000000NN, NN = index + 1 in hex
 *   bus=B            PCI address 0000:B:00.0 in decimal; by default index + 1
 *   clock=1980 maximum_clock=1980 reasons=0 temperature=45 load=0 processes=0
 *   NAME_file=F      any of watts, limit and the line above, read anew from a file at each call
 *   lacks=A,B        calls that are not supported: samples, instant, usage, counter, status.
 *                    Without instant, the call succeeds and the field's own status fails.
 *   handle_error=N   the card cannot be opened
 *   init_error=N     on the first card: the library does not start
 *   costs=1          calls take the CPU time that they take on an H100
 *
 * Like the driver, it keeps 120 samples 20 ms apart, stamped with the wall clock, and leaves
 * rubbish above 32-bit values. */
#include "sensors/nvml/library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define API __attribute__((visibility("default")))
#define RUBBISH INT64_C(0x5eadbeef00000000)
enum { MOST_CARDS = 16, DEPTH = 120, PERIOD_US = 20000, NOT_SUPPORTED = 3, UNSIGNED_INT = 1 };

static struct card {
    char settings[2048];
    struct nvml_sample ring[DEPTH];
    uint64_t taken;
    int64_t sampled_us;
    double watts, joules, file_joules;
    bool follows_file;
} cards[MOST_CARDS];
static uint32_t card_count, users;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t follower;
static atomic_bool following;

static int64_t microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static bool text(const struct card *card, const char *name, char value[512])
{
    char key[64];
    snprintf(key, sizeof key, " %s=", name);
    const char *at = strstr(card->settings, key);
    return at && sscanf(at + strlen(key), "%511s", value) == 1;
}

static double number(const struct card *card, const char *name, double otherwise)
{
    char key[64], value[512];
    snprintf(key, sizeof key, "%s_file", name);
    FILE *file = text(card, key, value) ? fopen(value, "re") : NULL;
    bool found = file && fgets(value, sizeof value, file);
    if (file)
        fclose(file);
    return found || text(card, name, value) ? strtod(value, NULL) : otherwise;
}

static bool lacks(const struct card *card, const char *call)
{
    char value[512];
    return text(card, "lacks", value) && strstr(value, call);
}

static void spend(const struct card *card, int64_t cost_us)
{
    if (!number(card, "costs", 0))
        return;
    int64_t until_us = microseconds(CLOCK_THREAD_CPUTIME_ID) + cost_us;
    while (microseconds(CLOCK_THREAD_CPUTIME_ID) < until_us)
        continue;
}

static void push(struct card *card, int64_t time_us)
{
    card->joules += number(card, "counter_watts", card->watts) * (time_us - card->sampled_us) / 1e6;
    card->sampled_us = time_us;
    int64_t offset_us = microseconds(CLOCK_REALTIME) - microseconds(CLOCK_MONOTONIC);
    card->ring[card->taken++ % DEPTH] = (struct nvml_sample){
        (uint64_t)(time_us + offset_us), {.bits64 = RUBBISH | (uint32_t)(card->watts * 1e3)}};
}

static void catch_up(struct card *card)
{
    pthread_mutex_lock(&lock);
    while (!card->follows_file && card->sampled_us + PERIOD_US <= microseconds(CLOCK_MONOTONIC)) {
        card->watts = number(card, "watts", 100);
        push(card, card->sampled_us + PERIOD_US);
    }
    pthread_mutex_unlock(&lock);
}

static void *follow_files(void *unused)
{
    while (following) {
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_US * 1000}, NULL);
        for (struct card *card = cards; card < cards + card_count; card++)
            catch_up(card);
        pthread_mutex_lock(&lock);
        for (struct card *card = cards; card < cards + card_count; card++) {
            double joules = card->follows_file ? number(card, "energy", -1) / 1e6 : -1;
            int64_t now_us = microseconds(CLOCK_MONOTONIC);
            if (joules < 0)
                continue;
            card->watts = (joules - card->file_joules) * 1e6 / (double)(now_us - card->sampled_us);
            card->file_joules = joules;
            push(card, now_us);
        }
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

API int nvmlInit_v2(void)
{
    if (users)
        return users++, 0;
    const char *at = getenv("FAKE_NVML");
    at = at ? at : "watts=100";
    for (card_count = 0; *at && card_count < MOST_CARDS; card_count++) {
        struct card *card = &cards[card_count];
        int length = (int)strcspn(at, ";");
        *card = (struct card){.joules = 1e6};
        snprintf(card->settings, sizeof card->settings, " %.*s", length, at);
        at += length + (at[length] == ';');
        card->follows_file = strstr(card->settings, " energy_file=");
        card->file_joules = number(card, "energy", 0) / 1e6;
        card->sampled_us = microseconds(CLOCK_MONOTONIC) - !card->follows_file * DEPTH * PERIOD_US;
        following |= strstr(card->settings, "_file=") != NULL;
    }
    int status = (int)number(cards, "init_error", 0);
    if (!status && !users++ && following)
        pthread_create(&follower, NULL, follow_files, NULL);
    return status;
}

API int nvmlShutdown(void)
{
    if (!--users && atomic_exchange(&following, false))
        pthread_join(follower, NULL);
    return 0;
}

API const char *nvmlErrorString(int status)
{
    return status == NVML_VERSION_MISMATCH ? "Driver/library version mismatch" : "Fake error";
}

API int nvmlSystemGetDriverVersion(char *version, uint32_t size)
{
    snprintf(version, size, "580.00");
    return 0;
}

API int nvmlDeviceGetCount_v2(uint32_t *count)
{
    *count = card_count;
    return 0;
}

API int nvmlDeviceGetHandleByIndex_v2(uint32_t index, struct card **card)
{
    *card = &cards[index];
    return (int)number(*card, "handle_error", 0);
}

API int nvmlDeviceGetName(const struct card *card, char *name, uint32_t size)
{
    snprintf(name, size, "Fake NVIDIA GPU %d", (int)(card - cards));
    return 0;
}

API int nvmlDeviceGetUUID(const struct card *card, char *uuid, uint32_t size)
{
    char value[512];
    if (!text(card, "uuid", value))
        snprintf(value, sizeof value, "GPU-00000000-0000-0000-0000-%012x", (int)(card - cards) + 1);
    snprintf(uuid, size, "%s", value);
    return 0;
}

API int nvmlDeviceGetPciInfo_v3(const struct card *card, struct nvml_pci *pci)
{
    *pci = (struct nvml_pci){.bus = (uint32_t)number(card, "bus", (double)(card - cards) + 1)};
    snprintf(pci->address, sizeof pci->address, "00000000:%02X:00.0", pci->bus);
    return 0;
}

API int nvmlDeviceGetCudaComputeCapability(const struct card *card, int *major, int *minor)
{
    int capability = (int)number(card, "capability", 90);
    *major = capability / 10;
    *minor = capability % 10;
    return 0;
}

API int nvmlDeviceGetSamples(struct card *card, int kind, uint64_t after_us, int *type,
                             uint32_t *count, struct nvml_sample *samples)
{
    if (kind != NVML_TOTAL_POWER_SAMPLES || lacks(card, "samples"))
        return NOT_SUPPORTED;
    spend(card, 170);
    catch_up(card);
    uint32_t found = 0;
    pthread_mutex_lock(&lock);
    for (uint64_t i = card->taken > DEPTH ? card->taken - DEPTH : 0; i < card->taken; i++)
        if (card->ring[i % DEPTH].wall_us > after_us && found < *count)
            samples[found++] = card->ring[i % DEPTH];
    pthread_mutex_unlock(&lock);
    *type = UNSIGNED_INT;
    *count = found;
    return found ? 0 : NVML_NOT_FOUND;
}

static uint32_t milliwatts(struct card *card)
{
    catch_up(card);
    pthread_mutex_lock(&lock);
    uint32_t value = (uint32_t)(card->watts * 1e3);
    pthread_mutex_unlock(&lock);
    return value;
}

API int nvmlDeviceGetFieldValues(struct card *card, int count, struct nvml_field *fields)
{
    for (struct nvml_field *field = fields; field < fields + count; field++) {
        bool known = field->id == NVML_FIELD_POWER_INSTANT && !lacks(card, "instant");
        field->status = known ? 0 : NOT_SUPPORTED;
        field->type = UNSIGNED_INT;
        field->value.bits64 = RUBBISH | (known ? milliwatts(card) : 12345);
    }
    return 0;
}

API int nvmlDeviceGetPowerUsage(struct card *card, uint32_t *value)
{
    *value = milliwatts(card);
    return lacks(card, "usage") ? NOT_SUPPORTED : 0;
}

API int nvmlDeviceGetTotalEnergyConsumption(struct card *card, uint64_t *millijoules)
{
    if (lacks(card, "counter"))
        return NOT_SUPPORTED;
    spend(card, 2300);
    catch_up(card);
    pthread_mutex_lock(&lock);
    *millijoules = (uint64_t)(card->joules * 1e3);
    pthread_mutex_unlock(&lock);
    return 0;
}

static int status(const struct card *card, const char *name, double otherwise, double scale,
                  uint32_t *value)
{
    *value = (uint32_t)(number(card, name, otherwise) * scale);
    return lacks(card, "status") ? NOT_SUPPORTED : 0;
}

API int nvmlDeviceGetEnforcedPowerLimit(const struct card *card, uint32_t *value)
{
    return status(card, "limit", 700, 1e3, value);
}

API int nvmlDeviceGetPowerManagementDefaultLimit(const struct card *card, uint32_t *value)
{
    return status(card, "default_limit", 700, 1e3, value);
}

API int nvmlDeviceGetClockInfo(const struct card *card, int kind, uint32_t *value)
{
    return kind == NVML_CLOCK_SM ? status(card, "clock", 1980, 1, value) : NOT_SUPPORTED;
}

API int nvmlDeviceGetMaxClockInfo(const struct card *card, int kind, uint32_t *value)
{
    return kind == NVML_CLOCK_SM ? status(card, "maximum_clock", 1980, 1, value) : NOT_SUPPORTED;
}

API int nvmlDeviceGetTemperature(const struct card *card, int kind, uint32_t *value)
{
    return kind ? NOT_SUPPORTED : status(card, "temperature", 45, 1, value);
}

API int nvmlDeviceGetUtilizationRates(const struct card *card, struct nvml_utilization *load)
{
    return status(card, "load", 0, 1, &load->gpu);
}

API int nvmlDeviceGetCurrentClocksEventReasons(const struct card *card, uint64_t *bits)
{
    uint32_t value;
    int result = status(card, "reasons", 0, 1, &value);
    *bits = value;
    return result;
}

API int nvmlDeviceGetComputeRunningProcesses_v3(const struct card *card, uint32_t *count,
                                                void *list)
{
    int result = list ? NOT_SUPPORTED : status(card, "processes", 0, 1, count);
    return !result && *count ? NVML_INSUFFICIENT_SIZE : result;
}
