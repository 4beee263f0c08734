/* docs/reports.md lists the fields. */
#include "analysis/efficiency.h"
#include "report/cluster.h"
#include "report/findings.h"
#include "report/json_values.h"
#include "report/regions.h"
#include "report/replays.h"
#include "report/report.h"
#include "report/split.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

enum { JSON_VERSION = 1 };

static const char *if_stated(const char *text)
{
    return *text ? text : NULL;
}

static void add_ranges(json_t *array, const struct kj_result *result,
                       const struct kj_ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++) {
        json_t *range = kj_json_append_object(array);
        kj_json_set_number(range, "start_s", ranges->items[i].from_s - result->window.from_s);
        kj_json_set_number(range, "end_s", ranges->items[i].to_s - result->window.from_s);
    }
}

static void add_total(json_t *total, const struct kj_result *result)
{
    kj_json_set_number(total, "energy_j", result->energy_j);
    kj_json_set_number(total, "duration_s", result->duration_s);
    kj_json_set_number(total, "outside_j", result->outside_j);
    struct kj_tally tally = kj_total_tally(result);
    kj_json_set_work(total, &tally, result->work);
    add_ranges(kj_json_add_array(total, "gaps"), result, &result->gaps);
}

static void add_run(json_t *run, const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    json_object_set_new(run, "partial", json_boolean(result->partial));
    bool exited = !isnan(recording->end_s) && (!recording->signal || recording->exit_status);
    json_object_set_new(run, "exit_status",
                        exited ? json_integer(recording->exit_status) : json_null());
    json_object_set_new(run, "signal",
                        recording->signal ? json_integer(recording->signal) : json_null());
    json_t *facts = kj_json_add_object(run, "facts");
    for (size_t i = 0; i < recording->fact_count; i++) {
        char *key = kj_valid_text(recording->facts[i].key);
        kj_json_set_text(facts, key, recording->facts[i].value);
        free(key);
    }
}

static void add_fit(json_t *object, const struct kj_fit *fit)
{
    kj_json_set_number(object, "idle_w", fit->idle_w);
    kj_json_set_number(object, "residual_w", fit->residual_w);
    kj_json_set_number(object, "delay_s", fit->response.delay_s);
    kj_json_set_number(object, "lag_s", fit->response.lag_s);
    kj_json_set_number(object, "window_s", fit->response.window_s);
    kj_json_set_number(object, "converter_hz",
                       fit->response.converter_hz > 0 ? fit->response.converter_hz : NAN);
}

static void add_sensor(json_t *object, const struct kj_result *result, size_t index)
{
    const struct kj_sensor_row *sensor = &result->sensors[index];
    const struct kj_sensor_use *use = &result->uses[index];
    kj_json_set_text(object, "name", use->info->name);
    kj_json_set_text(object, "label", if_stated(use->info->label));
    kj_json_set_text(object, "scope", kj_scope_name(use->info->scope));
    kj_json_set_number(object, "energy_j", sensor->energy_j);
    kj_json_set_number(object, "duration_s", sensor->duration_s);
    json_object_set_new(object, "counted", json_boolean(use->verdict == KJ_COUNTED));
    kj_json_set_text(object, "status", kj_verdict_name(use->verdict));
    bool related = use->verdict == KJ_INSIDE || use->verdict == KJ_REPEATS;
    kj_json_set_text(object, "other", related ? result->uses[use->other].info->name : NULL);
    kj_json_set_text(object, "problem", sensor->problem);
    kj_json_set_number(object, "gain_error",
                       use->info->gain_error > 0 ? use->info->gain_error : NAN);
    json_object_set_new(object, "missing", json_integer((json_int_t)sensor->ledger.missing));
    json_object_set_new(object, "rejected", json_integer((json_int_t)sensor->ledger.rejected));
    add_ranges(kj_json_add_array(object, "gaps"), result, &sensor->unknown);
    if (sensor->fitted)
        add_fit(kj_json_add_object(object, "fit"), &sensor->fit);
    else
        json_object_set_new(object, "fit", json_null());
}

static void add_device(json_t *object, const struct kj_result *result,
                       const struct kj_device_row *device)
{
    kj_json_set_text(object, "name", if_stated(device->name));
    kj_json_set_text(object, "uuid", if_stated(device->info->hardware.uuid));
    kj_json_set_text(object, "pci", if_stated(device->info->hardware.pci));
    json_t *sensors = kj_json_add_array(object, "sensors");
    for (size_t i = 0; i < device->sensor_count; i++)
        json_array_append_new(sensors, kj_json_text(result->uses[device->sensors[i]].info->name));
}

static void add_kernel(json_t *object, const struct kj_result *result,
                       const struct kj_kernel_row *kernel)
{
    kj_json_set_text(object, "name", kernel->name);
    kj_json_set_text(object, "symbol", kernel->symbol);
    kj_json_set_text(object, "device", if_stated(result->devices[kernel->device].name));
    kj_json_set_text(object, "type", kernel->activity == KJ_TRANSFER ? "transfer" : "kernel");
    kj_json_set_tally(object, &kernel->tally);
    kj_json_set_work(object, &kernel->tally, kernel->work);
    kj_json_set_text(object, "basis", kj_basis_name(kernel->basis));
    json_object_set_new(object, "group",
                        kernel->group == KJ_NONE ? json_null() : json_integer(kernel->group));
    json_t *sizes = kj_json_add_array(object, "sizes");
    for (uint32_t i = 0; kernel->size_count > 1 && i < kernel->size_count; i++) {
        const struct kj_size_row *size = &result->sizes[kernel->first_size + i];
        json_t *entry = kj_json_append_object(sizes);
        json_object_set_new(entry, "smallest", json_integer(size->smallest));
        json_object_set_new(entry, "largest", json_integer(size->largest));
        kj_json_set_tally(entry, &size->tally);
    }
}

static void add_group(json_t *object, const struct kj_result *result,
                      const struct kj_group_row *group)
{
    json_t *symbols = kj_json_add_array(object, "symbols");
    for (size_t i = 0; i < group->kernel_count; i++)
        json_array_append_new(symbols, kj_json_text(result->kernels[group->kernels[i]].symbol));
    kj_json_set_tally(object, &group->tally);
}

void kj_write_json(FILE *out, const struct kj_result *result,
                   __attribute__((unused)) const struct kj_report_options *options)
{
    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(JSON_VERSION));
    add_total(kj_json_add_object(root, "total"), result);
    add_run(kj_json_add_object(root, "run"), result);
    json_t *sensors = kj_json_add_array(root, "sensors");
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->uses[i].verdict != KJ_NOT_ENERGY)
            add_sensor(kj_json_append_object(sensors), result, i);
    json_t *devices = kj_json_add_array(root, "devices");
    for (size_t i = 0; i < result->device_count; i++)
        if (result->devices[i].used)
            add_device(kj_json_append_object(devices), result, &result->devices[i]);
    json_t *kernels = kj_json_add_array(root, "kernels");
    for (size_t i = 0; i < result->kernel_count; i++)
        add_kernel(kj_json_append_object(kernels), result, &result->kernels[result->ranking[i]]);
    json_t *groups = kj_json_add_array(root, "groups");
    for (size_t i = 0; i < result->group_count; i++)
        add_group(kj_json_append_object(groups), result, &result->groups[i]);
    kj_json_add_regions(kj_json_add_array(root, "regions"), result);
    kj_json_add_diagnosis(root, result, result->diagnosis);
    kj_json_add_replays(root, result);
    kj_json_add_splits(root, result);
    kj_json_add_cluster(root, result);
    json_t *warnings = kj_json_add_array(root, "warnings");
    for (size_t i = 0; i < result->warning_count; i++)
        json_array_append_new(warnings, kj_json_text(result->warnings[i]));
    kj_json_print(out, root);
}
