#include "cli/responses.h"

#include "os/file.h"
#include "os/folder.h"
#include "os/memory.h"
#include "os/process.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AT(field) offsetof(struct kj_response, field)

enum { MOST_BYTES = 16384 };

static const struct {
    const char *name;
    size_t offset;
} keys[] = {{"delay_s", AT(delay_s)},
            {"lag_s", AT(lag_s)},
            {"window_s", AT(window_s)},
            {"converter_hz", AT(converter_hz)},
            {"converter_range_hz", AT(converter_range_hz)},
            {"snapshot_s", AT(snapshot_s)},
            {"limit_w", AT(limit_w)}};

static bool parse(const char *text, double *numbers, size_t count, double least)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !(numbers[i] >= least && numbers[i] <= 1e6))
            return false;
        text = end;
    }
    return !*text;
}

static bool take_host_load(struct kj_response *response, const char *value)
{
    double numbers[2];
    if (response->host_count == KJ_MOST_HOST_LOADS || !parse(value, numbers, 2, 0))
        return false;
    response->host_w[response->host_count] = numbers[0];
    response->host_sd_w[response->host_count++] = numbers[1];
    return true;
}

static int take_key(void *response, const char *section, const char *name, const char *value)
{
    if (strcmp(section, "response") != 0)
        return false;
    for (size_t i = 0; i < KJ_COUNT(keys); i++) /* a clock that runs ahead gives a negative delay */
        if (strcmp(name, keys[i].name) == 0)
            return parse(value, (double *)((char *)response + keys[i].offset), 1,
                         keys[i].offset == AT(delay_s) ? -10 : 0);
    return strcmp(name, "host_load_w") == 0 ? take_host_load(response, value)
                                            : strcmp(name, "description") == 0;
}

/* Returns what ini_parse does: 0, the line of a mistake, or less than 0 without the file. */
static int read_response(const char *path, struct kj_response *response, struct kj_error *error)
{
    *response = KJ_UNKNOWN_RESPONSE;
    char text[MOST_BYTES + 1] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return -1;
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    if (!size || size > MOST_BYTES) {
        kj_set_error(error, "%s is no response, which is a text of 1 to %d bytes", path,
                     MOST_BYTES);
        return 1;
    }
    int line = ini_parse_string(text, take_key, response);
    if (line > 0)
        kj_set_error(error, "%s, line %d: expected a key of [response] and a number from 0 up",
                     path, line);
    return line;
}

bool kj_load_response(const char *name, struct kj_response *response, struct kj_error *error)
{
    char *folder = kj_installed_path("share/kerjoule/responses");
    char *path = strpbrk(name, "/.") ? kj_copy_text(name) : kj_format("%s/%s.ini", folder, name);
    int line = read_response(path, response, error);
    if (line < 0)
        kj_set_error(error, "cannot read the response %s: %s; the profiles are in %s", name,
                     strerror(errno), folder);
    free(path);
    free(folder);
    return line == 0;
}

bool kj_profile_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                   struct kj_error *error)
{
    *response = KJ_UNKNOWN_RESPONSE;
    return !*sensor->response || strpbrk(sensor->response, "/.") ||
           kj_load_response(sensor->response, response, error);
}

/* A card keeps its calibration wherever it is put; any other sensor belongs to its machine. NULL
 * where that is not known. */
static char *calibration_path(const struct kj_sensor_info *sensor, const char *host)
{
    const char *uuid = sensor->hardware.uuid;
    if (!*uuid && !host)
        return NULL;
    char *name = kj_format("%s-%s", *uuid ? uuid : host,
                           *uuid && *sensor->response ? sensor->response : sensor->name);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
    char *relative = kj_format("calibrations/%s.ini", name), *path = kj_user_path(relative);
    free(relative);
    free(name);
    return path;
}

static bool response_on(const char *host, const struct kj_sensor_info *sensor,
                        struct kj_response *response, struct kj_error *error)
{
    char *path = calibration_path(sensor, host);
    int line = path ? read_response(path, response, error) : -1;
    free(path);
    return line < 0 ? kj_profile_of(sensor, response, error) : line == 0;
}

struct host {
    char name[KJ_NAME_SIZE];
};

static struct host this_host(void)
{
    struct host host;
    kj_host_name(host.name, sizeof host.name);
    return host;
}

bool kj_response_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                    struct kj_error *error)
{
    return response_on(this_host().name, sensor, response, error);
}

bool kj_recorded_response_of(const struct kj_recording *recording,
                             const struct kj_sensor_info *sensor, struct kj_response *response,
                             struct kj_error *error)
{
    return response_on(sensor->node ? NULL : kj_recording_fact(recording, KJ_HOST_FACT), sensor,
                       response, error);
}

static void write_response(FILE *file, const struct kj_response *response)
{
    fputs("[response]\ndescription = Learned by kerjoule calibrate\n", file);
    for (size_t i = 0; i < KJ_COUNT(keys); i++) {
        double value = *(const double *)((const char *)response + keys[i].offset);
        if (!isnan(value))
            fprintf(file, "%s = %.6f\n", keys[i].name,
                    keys[i].offset == AT(delay_s) ? value : fabs(value));
    }
    for (size_t i = 0; i < response->host_count; i++)
        fprintf(file, "host_load_w = %.6g %.3g\n", fmax(0, response->host_w[i]),
                response->host_sd_w[i]);
}

char *kj_save_calibration(const struct kj_sensor_info *sensor, const struct kj_response *response,
                          struct kj_error *error)
{
    char *path = calibration_path(sensor, this_host().name);
    if (!path) {
        kj_set_error(error, "there is no folder for the calibration; set HOME or XDG_DATA_HOME");
        return NULL;
    }
    kj_make_folders_for(path);
    FILE *file = kj_file_create_keeping_old(path, error);
    if (file)
        write_response(file, response);
    if (file && kj_file_finish(file, path, error))
        return path;
    free(path);
    return NULL;
}
