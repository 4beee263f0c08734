/* Rails: the channels of monitor chips. Drivers give them numbers and at best a label; what each
 * one covers on a given board comes from the rules in rails.ini. */
#pragma once

#include "sensors/ina.h"
#include "sensors/linux/device.h"

enum { KJ_CHANNEL_SIZE = 32 };

struct kj_rail {
    struct kj_chip chip;
    char channel[KJ_CHANNEL_SIZE];  /* such as power1 */
    char label[KJ_NAME_SIZE];       /* the driver's, or "" */
    char files[2][KJ_CHANNEL_SIZE]; /* a reading; or a current and, once known, its voltage */
    kj_decoder *decode;
    struct kj_sensor_info info;

    /* From the rules. */
    char voltage[KJ_CHANNEL_SIZE], inside[KJ_NAME_SIZE], repeats[KJ_NAME_SIZE];
    bool ignored, averages, on_card, spans_chips;
};

struct kj_rails {
    struct kj_rail *items;
    size_t count;
};

/* NULL without memory, or past the most that we take. Earlier addresses go stale. */
struct kj_rail *kj_rail_add(struct kj_rails *rails, const struct kj_chip *chip, const char *channel,
                            enum kj_quantity quantity, double scale);

/* By its channel or its label. */
bool kj_rail_matches(const struct kj_rail *rail, const char *pattern);

void kj_find_hwmon_rails(struct kj_rails *rails, const char *sysroot);
/* Finds the voltage of a rail that has only a current. False if nothing says which it is. */
bool kj_pair_current(struct kj_rail *rail);
/* The drivers of Hardkernel's and NVIDIA's own kernels, which do without hwmon. */
void kj_find_vendor_rails(struct kj_sensors *sensors, struct kj_rails *rails, const char *sysroot);

bool kj_apply_rules(struct kj_rails *rails, const struct kj_sensor_options *options,
                    struct kj_error *error);
