/* What ran when, as each kernel's share of short stretches of time. */
#include "os/memory.h"
#include "report/html/panels.h"

#include <math.h>
#include <stdlib.h>

enum { REPLAYS = KJ_COLOURS + 1, LAYERS, MOST_REGIONS = 6 };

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
    bool dense = !timeline->is_close_up && recording->launch_count > KJ_BINS;
    struct stack *stack = new_stack(timeline->range, dense ? KJ_BINS / 6 : KJ_BINS);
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
            add_time(stack, REPLAYS, burst->start_s, burst->end_s);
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
    if (stack->layers[REPLAYS].used)
        fprintf(page->out, "<span class=\"name k%d\">replays</span>", REPLAYS);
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

static void put_region(const struct kj_timeline *timeline, uint32_t name)
{
    const struct kj_recording *recording = timeline->page->result->recording;
    struct stack *stack = new_stack(timeline->range, KJ_BINS);
    for (size_t i = 0; i < recording->region_count; i++)
        if (recording->regions[i].name == name)
            add_time(stack, KJ_COLOURS, recording->regions[i].begin_s, recording->regions[i].end_s);
    struct kj_plot plot = {timeline->page->out, timeline->axis, {.high = 1}, 12};
    fputs("<div class=region><span>", plot.out);
    kj_html_text(plot.out, recording->region_names[name], KJ_NAME_COLUMNS);
    fputs("</span>", plot.out);
    kj_plot_start(&plot, "A region over time");
    put_stack(&plot, stack);
    kj_plot_end(&plot);
    fputs("</div>", plot.out);
    free(stack);
}

void kj_region_panel(const struct kj_timeline *timeline)
{
    const struct kj_recording *recording = timeline->page->result->recording;
    double *times_s = KJ_NEW(double, recording->region_name_count + 1);
    for (size_t i = 0; i < recording->region_count; i++) {
        const struct kj_region *region = &recording->regions[i];
        times_s[region->name] += fmax(0, fmin(region->end_s, timeline->range.to_s) -
                                             fmax(region->begin_s, timeline->range.from_s));
    }
    int shown = 0;
    for (; shown < MOST_REGIONS; shown++) {
        uint32_t longest = 0;
        for (uint32_t i = 0; i < recording->region_name_count; i++)
            longest = times_s[i] > times_s[longest] ? i : longest;
        if (times_s[longest] <= 0)
            break;
        if (!shown) {
            kj_start_title(timeline->page->out, "Regions", "on the host");
            kj_end_title(timeline->page->out);
        }
        put_region(timeline, longest);
        times_s[longest] = 0;
    }
    if (shown)
        fputs("</div>\n", timeline->page->out);
    free(times_s);
}
