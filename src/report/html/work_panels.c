/* What ran when, as each kernel's share of short stretches of time. */
#include "analysis/regions/regions.h"
#include "os/memory.h"
#include "report/html/panels.h"

#include <math.h>
#include <stdlib.h>

enum { LAYERS = KJ_DARK_COLOUR + 1, MOST_REGIONS = 5 };

struct layer {
    double shares[KJ_BINS];
    bool used;
};

struct stack {
    struct kj_time_range range;
    int bins;
    struct layer layers[LAYERS];
};

static struct stack *new_stack(struct kj_time_range range, int bins)
{
    struct stack *stack = KJ_NEW(struct stack, 1);
    stack->range = range;
    stack->bins = bins;
    return stack;
}

static void add_time(struct stack *stack, int layer, double from_s, double to_s)
{
    double per_s = stack->bins / (stack->range.to_s - stack->range.from_s);
    double from = fmax(0, (from_s - stack->range.from_s) * per_s);
    double to = fmin(stack->bins, (to_s - stack->range.from_s) * per_s);
    for (int i = from < to ? (int)from : stack->bins; i < to; i++) {
        stack->layers[layer].shares[i] += fmin(to, i + 1) - fmax(from, i);
        stack->layers[layer].used = true;
    }
}

/* The height of the layers up to this one. Kernels that overlap divide the whole. */
static double level(const struct stack *stack, int layer, int bin)
{
    double below = 0, all = 0;
    for (int i = 0; i < LAYERS; i++) {
        below += i <= layer ? stack->layers[i].shares[bin] : 0;
        all += stack->layers[i].shares[bin];
    }
    return below / fmax(1, all);
}

/* Each layer is drawn from the floor, the highest first, so that no seams show between them. */
static void put_stack(const struct kj_plot *plot, const struct stack *stack)
{
    kj_plot_start_paths(plot, stack->bins);
    for (int layer = LAYERS; layer-- > 0;) {
        if (!stack->layers[layer].used)
            continue;
        fprintf(plot->out, "<path class=\"layer k%d\" d=\"M0 %d", layer, plot->height);
        double y = plot->height;
        for (int i = 0; i <= stack->bins; i++) {
            double next =
                round(2 * kj_plot_y(plot, i < stack->bins ? level(stack, layer, i) : 0)) / 2;
            if (next != y)
                fprintf(plot->out, "H%dV%g", i, y = next);
        }
        fputs("\"/>", plot->out);
    }
    kj_plot_end_paths(plot);
}

static struct stack *stack_kernels(const struct kj_timeline *timeline, uint32_t device)
{
    const struct kj_result *result = timeline->page->result;
    const struct kj_recording *recording = result->recording;
    /* Where launches are too many to tell apart, wider stretches show their mix more calmly. */
    size_t crowd = timeline->is_close_up ? 0 : recording->launch_count / KJ_BINS;
    struct stack *stack = new_stack(timeline->range, KJ_BINS / (crowd > 20 ? 9 : crowd ? 3 : 1));
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        uint32_t kernel = result->sizes[result->size_of_kind[launch->kind]].kernel;
        if (result->kernels[kernel].device == device)
            add_time(stack, timeline->page->colours[kernel], launch->start_s, launch->end_s);
    }
    for (size_t i = 0; i < recording->burst_count; i++) {
        const struct kj_burst *burst = &recording->bursts[i];
        if (result->device_of[recording->kinds[burst->kind].device] == device)
            add_time(stack, KJ_DARK_COLOUR, burst->start_s, burst->end_s);
    }
    return stack;
}

static void put_kernel_keys(const struct kj_page *page, const struct stack *stack, uint32_t device)
{
    fputs("<p class=keys>", page->out);
    for (size_t rank = 0; rank < page->result->kernel_count; rank++) {
        uint32_t kernel = page->result->ranking[rank];
        if (page->colours[kernel] < KJ_COLOURS && page->result->kernels[kernel].device == device)
            kj_html_kernel(page, kernel, KJ_KEY_COLUMNS);
    }
    if (stack->layers[KJ_COLOURS].used)
        fprintf(page->out, "<span class=\"name k%d\">others</span>", KJ_COLOURS);
    if (stack->layers[KJ_DARK_COLOUR].used)
        fprintf(page->out, "<span class=\"name k%d\">replays</span>", KJ_DARK_COLOUR);
    fputs("</p>", page->out);
}

void kj_kernel_panel(const struct kj_timeline *timeline, uint32_t device)
{
    FILE *out = timeline->page->out;
    struct stack *stack = stack_kernels(timeline, device);
    kj_start_title(out, "Kernels", "share of the time");
    kj_end_title(out);
    if (!timeline->is_close_up)
        put_kernel_keys(timeline->page, stack, device);
    struct kj_plot plot = {out,
                           timeline->axis,
                           {.high = 1, .step = 1, .factor = 0.01, .unit = "%"},
                           timeline->is_close_up ? 40 : 64};
    kj_plot_start(&plot, "Kernels over time");
    put_stack(&plot, stack);
    kj_plot_end(&plot);
    fputs("</div>\n", out);
    free(stack);
}

static void put_region(const struct kj_timeline *timeline, uint32_t row)
{
    const struct kj_result *result = timeline->page->result;
    struct stack *stack = new_stack(timeline->range, KJ_BINS);
    for (size_t i = 0; i < result->recording->region_count; i++) {
        const struct kj_region *region = &result->recording->regions[i];
        if (result->regions->row_of_name[region->name] == row)
            add_time(stack, KJ_DARK_COLOUR, region->begin_s, result->regions->ends_s[i]);
    }
    struct kj_plot plot = {timeline->page->out, timeline->axis, {.high = 1}, 8};
    fputs("<p class=region>", plot.out);
    kj_html_text(plot.out, result->regions->rows[row].name, KJ_NAME_COLUMNS);
    fputs("</p>", plot.out);
    kj_plot_start(&plot, "A region over time");
    put_stack(&plot, stack);
    kj_plot_end(&plot);
    free(stack);
}

void kj_region_panel(const struct kj_timeline *timeline)
{
    size_t count = timeline->page->result->regions->count;
    if (!count)
        return;
    kj_start_title(timeline->page->out, "Regions", count > MOST_REGIONS ? "the heaviest" : "");
    kj_end_title(timeline->page->out);
    for (uint32_t row = 0; row < count && row < MOST_REGIONS; row++)
        put_region(timeline, row);
    fputs("</div>\n", timeline->page->out);
}
