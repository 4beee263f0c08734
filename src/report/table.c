#include "report/table.h"

#include "os/memory.h"
#include "report/cluster.h"
#include "report/figures.h"
#include "report/findings.h"
#include "report/regions.h"
#include "report/replays.h"
#include "report/split.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>

static void print_status(FILE *out, const struct kj_result *result, const struct kj_sensor_use *use)
{
    fprintf(out, "   %s", kj_verdict_name(use->verdict));
    if (use->verdict == KJ_INSIDE || use->verdict == KJ_REPEATS) {
        char *other = kj_fitted_text(result->uses[use->other].info->name, 24);
        fprintf(out, " %s", other);
        free(other);
    }
    if (use->verdict == KJ_COUNTED && use->info->gain_error > 0)
        fprintf(out, "; its gain may be off by %.0f %%", 100 * use->info->gain_error);
    fputc('\n', out);
}

static void print_sensors(FILE *out, const struct kj_result *result,
                          const struct kj_report_options *options)
{
    fprintf(out, "Total %s over %s%s\n",
            isnan(result->energy_j) ? "energy unknown" : kj_figure(result->energy_j, "J").text,
            kj_figure(result->duration_s, "s").text, result->partial ? " (partial)" : "");
    if (kj_is_brief_cluster(result, options))
        return;
    bool first = true;
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[i];
        const struct kj_sensor_use *use = &result->uses[i];
        if (use->verdict == KJ_NOT_ENERGY)
            continue;
        if (first)
            fprintf(out, "\n  %-32s %-8s %9s %10s\n", "sensor", "scope", "power", "energy");
        first = false;
        fputs("  ", out);
        kj_print_cell(out, use->info->name, -32);
        fprintf(out, " %-8s ", kj_scope_name(use->info->scope));
        kj_print_cell(out, kj_figure(sensor->energy_j / sensor->duration_s, "W").text, 9);
        kj_print_cell(out, kj_figure(sensor->energy_j, "J").text, 11);
        print_status(out, result, use);
    }
}

void kj_write_table(FILE *out, const struct kj_result *result,
                    const struct kj_report_options *options)
{
    if (kj_is_brief_cluster(result, options)) {
        kj_print_cluster_kernels(out, result);
    } else {
        kj_print_kernels(out, result, options);
        kj_print_groups(out, result);
    }
    kj_print_ranks(out, result, options);
    kj_print_splits(out, result);
    kj_print_replays(out, result);
    kj_print_regions(out, result, options);
    kj_print_efficiency(out, result, options);
    kj_print_diagnosis(out, result, result->diagnosis);
    print_sensors(out, result, options);
    for (size_t i = 0; i < result->warning_count; i++) {
        if (!i)
            fputc('\n', out);
        kj_print_paragraph(out, "  ! ", result->warnings[i]);
    }
}
