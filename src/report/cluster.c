#include "report/cluster.h"

#include "analysis/cluster.h"
#include "os/memory.h"
#include "report/figures.h"
#include "report/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ROWS = 20, NAME_WIDTH = 33 };

static size_t devices_used(const struct kj_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->device_count; i++)
        count += result->devices[i].used;
    return count;
}

bool kj_is_brief_cluster(const struct kj_result *result, const struct kj_report_options *options)
{
    return result->cluster && !options->all &&
           (devices_used(result) > 1 || result->recording->node_count > 1);
}

static void print_heading(FILE *out, const char *first)
{
    fprintf(out, "  %-*s %11s %9s %17s %17s %6s\n", NAME_WIDTH, first, "launches", "time", "power",
            "energy", "share");
}

static void print_tally(FILE *out, const struct kj_result *result, char *name,
                        const struct kj_tally *tally, bool estimated)
{
    fputs("  ", out);
    kj_print_cell(out, name, -NAME_WIDTH);
    fprintf(out, " %11" PRId64, tally->launches);
    kj_print_cell(out, kj_figure(tally->time_s, "s").text, 10);
    kj_print_cell(out, kj_figure_of_energy(tally->energy, tally->known_s, "W").text, 18);
    kj_print_cell(out, kj_figure_of_energy(tally->energy, 1, "J").text, 18);
    /* Estimates are in no total, so they have no share of it. */
    kj_print_cell(
        out, estimated ? "est." : kj_figure_of_share(tally->energy.joules / result->energy_j).text,
        7);
    fputc('\n', out);
    free(name);
}

static void end_list(FILE *out, size_t shown, size_t count)
{
    if (count > shown)
        fprintf(out, "  %zu more (--all lists them)\n", count - shown);
    fputc('\n', out);
}

void kj_print_cluster_kernels(FILE *out, const struct kj_result *result)
{
    const struct kj_cluster *cluster = result->cluster;
    fprintf(out, "Kernels over %zu devices (--all shows each device and sensor)\n\n",
            devices_used(result));
    print_heading(out, "kernel");
    size_t i = 0;
    for (; i < cluster->kernel_count && i < MOST_ROWS; i++) {
        const struct kj_cluster_kernel *kernel = &cluster->kernels[i];
        const char *name = kernel->first->short_name;
        print_tally(out, result,
                    kernel->basis > KJ_FITTED
                        ? kj_format("%s (%s)", name, kj_basis_name(kernel->basis))
                        : kj_copy_text(name),
                    &kernel->tally, kernel->basis == KJ_ESTIMATED);
    }
    end_list(out, i, cluster->kernel_count);
}

static void print_nodes(FILE *out, const struct kj_result *result, size_t most)
{
    const struct kj_recording *recording = result->recording;
    fprintf(out, "  %-*s %11s %45s\n", NAME_WIDTH, "node", "ranks", "energy");
    size_t i = 0;
    for (; i < recording->node_count && i < most; i++) {
        fputs("  ", out);
        kj_print_cell(out, recording->nodes[i], -NAME_WIDTH);
        fprintf(out, " %11zu", result->cluster->nodes[i].rank_count);
        kj_print_cell(out, kj_figure(result->cluster->nodes[i].energy_j, "J").text, 46);
        fputc('\n', out);
    }
    end_list(out, i, recording->node_count);
}

void kj_print_ranks(FILE *out, const struct kj_result *result,
                    const struct kj_report_options *options)
{
    if (!result->cluster)
        return;
    const struct kj_recording *recording = result->recording;
    size_t most = options->all ? SIZE_MAX : MOST_ROWS, i = 0;
    print_heading(out, "kernels of");
    for (; i < recording->rank_count && i < most; i++) {
        const struct kj_rank_row *row = &result->cluster->ranks[i];
        const char *node = recording->nodes[row->rank->node];
        print_tally(out, result,
                    row->rank->number == KJ_NONE
                        ? kj_format("a run on %s", node)
                        : kj_format("rank %" PRIu32 " on %s", row->rank->number, node),
                    &row->tally, row->estimated);
    }
    end_list(out, i, recording->rank_count);
    print_nodes(out, result, most);
}

void kj_json_add_cluster(json_t *root, const struct kj_result *result)
{
    if (!result->cluster)
        return;
    const struct kj_recording *recording = result->recording;
    json_t *cluster = kj_json_add_object(root, "cluster");
    json_t *kernels = kj_json_add_array(cluster, "kernels");
    for (size_t i = 0; i < result->cluster->kernel_count; i++) {
        const struct kj_cluster_kernel *kernel = &result->cluster->kernels[i];
        json_t *object = kj_json_append_object(kernels);
        kj_json_set_text(object, "name", kernel->first->name);
        kj_json_set_text(object, "symbol", kernel->first->symbol);
        json_object_set_new(object, "devices", json_integer((json_int_t)kernel->device_count));
        kj_json_set_tally(object, &kernel->tally);
        kj_json_set_text(object, "basis", kj_basis_name(kernel->basis));
    }
    json_t *ranks = kj_json_add_array(cluster, "ranks");
    for (size_t i = 0; i < recording->rank_count; i++) {
        const struct kj_rank_row *row = &result->cluster->ranks[i];
        json_t *object = kj_json_append_object(ranks);
        json_object_set_new(object, "rank",
                            row->rank->number == KJ_NONE ? json_null()
                                                         : json_integer(row->rank->number));
        kj_json_set_text(object, "node", recording->nodes[row->rank->node]);
        kj_json_set_tally(object, &row->tally);
        json_object_set_new(object, "estimated", json_boolean(row->estimated));
    }
    json_t *nodes = kj_json_add_array(cluster, "nodes");
    for (size_t i = 0; i < recording->node_count; i++) {
        const struct kj_node_row *row = &result->cluster->nodes[i];
        json_t *object = kj_json_append_object(nodes);
        kj_json_set_text(object, "name", recording->nodes[i]);
        json_object_set_new(object, "ranks", json_integer((json_int_t)row->rank_count));
        kj_json_set_number(object, "energy_j", row->energy_j);
    }
}
