/* The steps of kj_analyse. Each fills its part of the result. */
#pragma once

#include "analysis/result.h"

/* sensor_rows.c */
void kj_open_ledgers(struct kj_result *result, const struct kj_analysis_options *options);
/* window.c */
bool kj_choose_window(struct kj_result *result, const struct kj_analysis_options *options,
                      struct kj_error *error);
/* sensor_rows.c */
void kj_sum_sensors(struct kj_result *result);
/* kernel_rows.c */
bool kj_list_kernels(struct kj_result *result, struct kj_error *error);
/* matching.c */
void kj_match_sensors(struct kj_result *result);
/* sensor_rows.c */
void kj_sum_total(struct kj_result *result);
/* Sums a sensor and the total again by the lag that its fit found. False, and nothing changes, if
 * that matters little. */
bool kj_adopt_fitted_lag(struct kj_result *result, uint32_t sensor);
/* attribution.c */
void kj_fit_sensors(struct kj_result *result, const struct kj_analysis_options *options);
/* tallies.c */
void kj_count_launches(struct kj_result *result);
void kj_tally_energy(struct kj_result *result);
void kj_rank_kernels(struct kj_result *result);
/* groups.c */
void kj_group_kernels(struct kj_result *result);
/* run_checks.c and sensor_checks.c */
void kj_check_run(struct kj_result *result);
void kj_check_sensors(struct kj_result *result);

/* Shared by those steps. */
bool kj_same_hardware(const struct kj_hardware_id *a, const struct kj_hardware_id *b);
bool kj_other_hardware(const struct kj_hardware_id *a, const struct kj_hardware_id *b);
bool kj_measures_device(const struct kj_device_row *device, uint32_t sensor);
