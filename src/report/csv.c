/* One table: the kernels, then what was spent outside them, the total, and each sensor and its
 * parts. */
#include "analysis/regions/regions.h"
#include "os/memory.h"
#include "report/report.h"
#include "report/split.h"
#include "report/text.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct row {
    const char *type, *name, *symbol, *device, *basis;
    struct kj_tally tally;
};

static void put_text(FILE *out, const char *text)
{
    fputc(',', out);
    if (!text || !*text)
        return;
    char *printable = kj_printable_text(text);
    /* A spreadsheet would run text that starts like a formula. */
    char first = printable[strspn(printable, " ")];
    char *guarded = kj_format("%s%s", first && strchr("=+-@", first) ? "'" : "", printable);
    csv_fwrite(out, guarded, strlen(guarded));
    free(guarded);
    free(printable);
}

static void put_number(FILE *out, double value)
{
    fprintf(out, isfinite(value) ? ",%.12g" : ",", value);
}

static void put_row(FILE *out, struct row row)
{
    fputs(row.type, out);
    put_text(out, row.name);
    put_text(out, row.symbol);
    put_text(out, row.device);
    fprintf(out, row.symbol ? ",%" PRId64 : ",", row.tally.launches);
    put_number(out, row.tally.time_s);
    put_number(out, row.tally.energy.joules);
    put_number(out, row.tally.energy.low_j);
    put_number(out, row.tally.energy.high_j);
    put_number(out, row.tally.above_idle_j);
    fprintf(out, ",%s\n", row.basis ? row.basis : "");
}

static void put_sum(FILE *out, const char *type, const char *name, double time_s, double energy_j)
{
    put_row(out,
            (struct row){
                .type = type,
                .name = name,
                .tally = {.time_s = time_s, .energy = {energy_j, NAN, NAN}, .above_idle_j = NAN}});
}

static void put_split(FILE *out, const struct kj_result *result, const struct kj_split *split)
{
    for (size_t i = 0; i < KJ_SPLIT_PARTS; i++) {
        struct kj_split_part part = kj_split_part(result, split, i);
        put_row(out,
                (struct row){
                    "sensor part",
                    part.name,
                    NULL,
                    result->uses[split->sensor].info->name,
                    kj_basis_name(kj_split_basis(split)),
                    {.time_s = split->duration_s, .energy = part.energy, .above_idle_j = NAN}});
    }
}

void kj_write_csv(FILE *out, const struct kj_result *result,
                  __attribute__((unused)) const struct kj_report_options *options)
{
    fputs("type,name,symbol,device,launches,time_s,energy_j,energy_low_j,energy_high_j,"
          "above_idle_j,basis\n",
          out);
    for (size_t i = 0; i < result->kernel_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[result->ranking[i]];
        put_row(out,
                (struct row){kernel->activity == KJ_TRANSFER ? "transfer" : "kernel", kernel->name,
                             kernel->symbol, result->devices[kernel->device].name,
                             kj_basis_name(kernel->basis), kernel->tally});
    }
    for (size_t i = 0; i < result->regions->count; i++) {
        const struct kj_region_row *region = &result->regions->rows[i];
        put_row(out, (struct row){"region", region->name, region->name, NULL,
                                  kj_basis_name(region->basis), region->tally});
    }
    put_sum(out, "outside", NULL, NAN, result->outside_j);
    put_sum(out, "total", NULL, result->duration_s, result->energy_j);
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->uses[i].verdict != KJ_NOT_ENERGY)
            put_sum(out, result->uses[i].verdict == KJ_COUNTED ? "sensor" : "uncounted sensor",
                    result->uses[i].info->name, result->sensors[i].duration_s,
                    result->sensors[i].energy_j);
    for (size_t i = 0; i < result->split_count; i++)
        put_split(out, result, &result->splits[i]);
}
