#include "import/import.h"

#include "os/memory.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct plain {
    struct kj_recording *recording;
    bool (*take)(struct plain *plain);
    char cells[3][4096];
    size_t cell_count, row, refused_row;
};

static void on_cell(void *text, size_t length, void *context)
{
    struct plain *plain = context;
    if (plain->cell_count < KJ_COUNT(plain->cells))
        KJ_SET_TEXT(plain->cells[plain->cell_count++], length ? (char *)text : "");
}

static void on_row(__attribute__((unused)) int end, void *context)
{
    struct plain *plain = context;
    if (!plain->refused_row && !plain->take(plain))
        plain->refused_row = plain->row + 1;
    plain->row++;
    plain->cell_count = 0;
}

static bool read_plain(const char *path, struct plain *plain, struct kj_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return KJ_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    char block[65536];
    for (size_t length; (length = fread(block, 1, sizeof block, file));)
        csv_parse(&parser, block, length, on_cell, on_row, plain);
    csv_fini(&parser, on_cell, on_row, plain);
    csv_free(&parser);
    fclose(file);
    return !plain->refused_row ||
           KJ_FAIL(error, "%s: cannot read row %zu", path, plain->refused_row);
}

static bool take_reading(struct plain *plain)
{
    struct kj_recording *recording = plain->recording;
    if (plain->row == 0) {
        bool energy = strcmp(plain->cells[1], "energy_j") == 0;
        struct kj_sensor_info info = {.quantity = energy ? KJ_ENERGY : KJ_POWER,
                                      .sampling = energy ? KJ_COUNTER : KJ_POINT,
                                      .scale = 1};
        KJ_SET_TEXT(info.name, plain->cells[1]);
        kj_recording_add_series(recording, &info);
        return !strcmp(plain->cells[0], "time_s") && (energy || !strcmp(info.name, "power_w"));
    }
    struct kj_series *series = &recording->series[recording->series_count - 1];
    *KJ_APPEND(series->readings, series->reading_count) =
        (struct kj_reading){strtod(plain->cells[0], NULL), strtod(plain->cells[1], NULL)};
    return true;
}

static bool take_launch(struct plain *plain)
{
    struct kj_recording *recording = plain->recording;
    if (plain->row == 0) {
        *KJ_APPEND(recording->devices, recording->device_count) =
            (struct kj_device){.process = KJ_NONE, .clock = KJ_NONE, .opened_s = NAN};
        return !strcmp(plain->cells[1], "start_s") && !strcmp(plain->cells[2], "end_s");
    }
    uint32_t kind = 0;
    while (kind < recording->kind_count &&
           strcmp(recording->kinds[kind].symbol, plain->cells[0]) != 0)
        kind++;
    if (kind == recording->kind_count)
        *KJ_APPEND(recording->kinds, recording->kind_count) = (struct kj_kind){
            .symbol = kj_copy_text(plain->cells[0]), .device = recording->device_count - 1};
    *KJ_APPEND(recording->launches, recording->launch_count) = (struct kj_launch){
        strtod(plain->cells[1], NULL), strtod(plain->cells[2], NULL), NAN, kind, KJ_NONE};
    return true;
}

bool kj_import_power(const char *path, const struct kj_import_options *options,
                     struct kj_recording *recording, struct kj_error *error)
{
    (void)options;
    return read_plain(path, &(struct plain){.recording = recording, .take = take_reading}, error);
}

bool kj_import_kernels(const char *path, const struct kj_import_options *options,
                       struct kj_recording *recording, struct kj_error *error)
{
    (void)options;
    return read_plain(path, &(struct plain){.recording = recording, .take = take_launch}, error);
}
