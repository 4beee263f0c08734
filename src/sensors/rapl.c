#include "sensors/rapl.h"

#include <string.h>

static const struct {
    const char *domain, *label;
    enum kj_scope scope;
} domains[] = {
    {"package", "CPU package", KJ_SCOPE_PACKAGE}, {"core", "CPU cores", KJ_SCOPE_CPU},
    {"uncore", "integrated GPU", KJ_SCOPE_GPU},   {"dram", "memory", KJ_SCOPE_MEMORY},
    {"psys", "platform", KJ_SCOPE_SYSTEM},
};

struct kj_sensor_info kj_rapl_describe(const char *domain, const char *place)
{
    struct kj_sensor_info info = {.quantity = KJ_ENERGY,
                                  .sampling = KJ_COUNTER,
                                  .scope = KJ_SCOPE_RAIL,
                                  .response = "rapl",
                                  .period_s = 0.001};
    const char *label = domain;
    for (size_t i = 0; i < KJ_COUNT(domains); i++) {
        if (!strcmp(domains[i].domain, domain)) {
            info.scope = domains[i].scope;
            label = domains[i].label;
        }
    }
    snprintf(info.name, sizeof info.name, "%s%s%s", domain, *place ? "-" : "", place);
    snprintf(info.label, sizeof info.label, "%s%s%s", label, *place ? " " : "", place);
    /* Memory is listed under its package, but is not part of the package's count. */
    if (info.scope == KJ_SCOPE_CPU || info.scope == KJ_SCOPE_GPU || info.scope == KJ_SCOPE_RAIL)
        snprintf(info.parent, sizeof info.parent, "package-%s", *place ? place : "0");
    return info;
}
