#include "cli/responses.h"

#include "os/memory.h"
#include "os/process.h"

#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY(field)                                                                                 \
    {                                                                                              \
#field, offsetof(struct kj_response, field)                                                \
    }

static const struct {
    const char *name;
    size_t offset;
} keys[] = {KEY(delay_s), KEY(lag_s), KEY(window_s), KEY(converter_hz), KEY(snapshot_s)};

static int take_key(void *response, const char *section, const char *name, const char *value)
{
    for (size_t i = 0; i < KJ_COUNT(keys); i++) {
        if (strcmp(name, keys[i].name) != 0)
            continue;
        char *end;
        double number = *(double *)((char *)response + keys[i].offset) = strtod(value, &end);
        return strcmp(section, "response") == 0 && end != value && !*end && number >= 0 &&
               isfinite(number);
    }
    return strcmp(name, "description") == 0;
}

bool kj_load_response(const char *name, struct kj_response *response, struct kj_error *error)
{
    char *folder = kj_installed_path("share/kerjoule/responses");
    char *path = strpbrk(name, "/.") ? kj_copy_text(name) : kj_format("%s/%s.ini", folder, name);
    *response = KJ_UNKNOWN_RESPONSE;
    int line = ini_parse(path, take_key, response);
    if (line < 0)
        kj_set_error(error, "cannot read the response %s: %s; the profiles are in %s", name,
                     strerror(errno), folder);
    else if (line)
        kj_set_error(error, "%s, line %d: expected a key of [response] and a number from 0 up",
                     path, line);
    free(path);
    free(folder);
    return line == 0;
}

bool kj_response_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                    struct kj_error *error)
{
    *response = KJ_UNKNOWN_RESPONSE;
    return !*sensor->response || strpbrk(sensor->response, "/.") ||
           kj_load_response(sensor->response, response, error);
}
