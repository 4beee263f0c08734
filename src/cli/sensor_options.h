/* The options of every command that reads sensors. */
#pragma once

#include "cli/command.h"

/* Fills a struct kj_sensor_options. */
extern const struct kj_option kj_sensor_option_list[];

struct kj_sensors *kj_open_chosen_sensors(const struct kj_sensor_options *options,
                                          struct kj_error *error);
