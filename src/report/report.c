#include "report/report.h"

#include "os/memory.h"

#include <strings.h>

static const struct kj_format formats[] = {
    {"table", kj_write_table}, {"json", kj_write_json},   {"csv", kj_write_csv},
    {"html", kj_write_html},   {"trace", kj_write_trace},
};

const struct kj_format *kj_format_named(const char *name, struct kj_error *error)
{
    for (size_t i = 0; i < KJ_COUNT(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    kj_set_error(error, "there is no format '%s'; choose table, json, csv, html or trace", name);
    return NULL;
}
