/* Finds NVIDIA's cards. */
#include "sensors/nvml/card.h"

#include <ctype.h>
#include <string.h>

enum { MOST_CARDS = 256 };

struct poll {
    const struct kj_card *card;
    uint32_t id;
    kj_card_query *query;
};

static void read_poll(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    const struct poll *poll = state;
    int64_t raw = 0, before_ns = kj_now_ns();
    bool sound = poll->query(poll->card, &raw);
    int64_t time_ns = before_ns + (kj_now_ns() - before_ns) / 2;
    kj_emit(sensors, KJ_RECORD_READING,
            &(struct kj_reading_record){poll->id, !sound, time_ns, raw});
}

void kj_card_poll(struct kj_sensors *sensors, const struct kj_card *card, uint32_t id,
                  kj_card_query *query, struct kj_source rates)
{
    struct poll *poll = id ? kj_sensors_allocate(sensors, sizeof *poll) : NULL;
    if (!poll)
        return;
    *poll = (struct poll){card, id, query};
    rates.read = read_poll;
    rates.state = poll;
    kj_source_add(sensors, &rates);
}

static void identify(struct kj_card *card)
{
    const struct kj_nvml *nvml = card->nvml;
    struct kj_sensor_info *board = &card->board;
    char text[96] = "";
    if (nvml->name && !nvml->name(card->handle, text, sizeof text - 1))
        KJ_SET_TEXT(board->label, text);
    if (nvml->uuid && !nvml->uuid(card->handle, text, sizeof text - 1)) {
        size_t length = 0;
        for (const char *at = text; *at && length < 32; at++)
            if (isxdigit((unsigned char)*at))
                board->hardware.uuid[length++] = (char)tolower((unsigned char)*at);
    }
    struct nvml_pci pci;
    if (nvml->pci && !nvml->pci(card->handle, &pci))
        snprintf(board->hardware.pci, sizeof board->hardware.pci, "%04x:%02x:%02x.0", pci.domain,
                 pci.bus, pci.device);
    int major, minor;
    if (nvml->capability && !nvml->capability(card->handle, &major, &minor))
        card->capability = major * 10 + minor;
}

static struct kj_sensor_info describe_board(const char *name)
{
    struct kj_sensor_info info = {.label = "NVIDIA GPU",
                                  .quantity = KJ_POWER,
                                  .sampling = KJ_POINT,
                                  .scope = KJ_SCOPE_BOARD,
                                  .scale = 1e-3,
                                  .gain_error = 0.05};
    KJ_SET_TEXT(info.name, name);
    return info;
}

static void add_unreadable(struct kj_sensors *sensors, const struct kj_nvml *nvml, const char *name,
                           int status)
{
    const char *fix = "see whether `nvidia-smi` works";
    if (status == NVML_DRIVER_NOT_LOADED)
        fix = "load it with `sudo modprobe nvidia`, or start the container with --gpus all";
    else if (status == NVML_VERSION_MISMATCH)
        fix = "the driver was updated, so restart the machine";
    else if (status == NVML_NO_PERMISSION)
        fix = "ask for access to /dev/nvidia*, or for this GPU in your job";
    struct kj_sensor_info info = describe_board(name);
    snprintf(info.problem, sizeof info.problem, "NVIDIA's driver gave error %d (%s); %s", status,
             nvml->error_text ? nvml->error_text(status) : "no text", fix);
    kj_sensor_add(sensors, &info);
}

static void add_card(struct kj_sensors *sensors, const struct kj_nvml *nvml, uint32_t index,
                     uint32_t count)
{
    char name[32];
    snprintf(name, sizeof name, "nvidia%u", index);
    struct kj_card *card = kj_sensors_allocate(sensors, sizeof *card);
    if (!card)
        return;
    *card = (struct kj_card){.nvml = nvml, .card_count = count, .board = describe_board(name)};
    int status = nvml->handle(index, &card->handle);
    if (status) {
        add_unreadable(sensors, nvml, name, status);
        return;
    }
    identify(card);
    kj_card_add_power(sensors, card);
    kj_card_add_status(sensors, card);
}

static void shut_down(void *state)
{
    const struct kj_nvml *nvml = state;
    if (nvml->shutdown)
        nvml->shutdown();
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct kj_nvml *nvml = kj_sensors_allocate(sensors, sizeof *nvml);
    if (*options->sysroot || !nvml || !kj_nvml_load(nvml))
        return true;
    uint32_t count = 0;
    int status = nvml->init();
    if (!status) {
        kj_source_add(sensors, &(struct kj_source){.close = shut_down, .state = nvml});
        status = nvml->count(&count);
    }
    if (status) {
        add_unreadable(sensors, nvml, "nvidia", status);
        return true;
    }
    char version[80] = "";
    if (nvml->driver_version && !nvml->driver_version(version, sizeof version - 1))
        kj_fact_add(sensors, "NVIDIA driver", version);
    for (uint32_t i = 0; i < count && i < MOST_CARDS; i++)
        add_card(sensors, nvml, i, count);
    return true;
}

const struct kj_backend kj_nvml_backend = {discover};
