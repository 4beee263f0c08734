/* The charts that share a time axis. */
#pragma once

#include "report/html/page.h"
#include "report/html/plot.h"

struct kj_timeline {
    const struct kj_page *page;
    struct kj_time_range range;
    struct kj_axis axis;
    bool is_close_up;
};

/* The limit may be NULL. */
void kj_power_panel(const struct kj_timeline *timeline, uint32_t sensor,
                    const struct kj_signal *limit);
void kj_clock_panel(const struct kj_timeline *timeline, const struct kj_chip_history *chip);
void kj_temperature_panel(const struct kj_timeline *timeline, const struct kj_signal *temperature);
void kj_kernel_panel(const struct kj_timeline *timeline, uint32_t device);
void kj_region_panel(const struct kj_timeline *timeline);

/* A panel's title. Keys to its colours may follow until kj_end_title. */
void kj_start_title(FILE *out, const char *title, const char *detail);
void kj_end_title(FILE *out);
