/* What Level Zero's Sysman says of an Intel GPU's clock, as laid out in zes_api.h. */
#pragma once

#include "sensors/backend.h"

enum { KJ_ZES_PCI_PROPERTIES = 0x2, KJ_ZES_FREQ_PROPERTIES = 0x9, KJ_ZES_FREQ_STATE = 0x1b };
enum { KJ_ZES_FREQ_DOMAIN_GPU = 0 };

struct kj_zes_pci_properties {
    int type;
    void *next;
    uint32_t domain, bus, device, function;
    int32_t generation, width;
    int64_t bandwidth;
    uint8_t has_counters[3];
};

/* Clocks are in MHz, and negative where they are unknown. */
struct kj_zes_freq_properties {
    int type;
    void *next;
    int domain;
    uint8_t on_subdevice;
    uint32_t subdevice;
    uint8_t can_control, has_throttle_event;
    double lowest, highest;
};

struct kj_zes_freq_range {
    double lowest, highest;
};

struct kj_zes_freq_state {
    int type;
    void *next;
    double volts, requested, sustainable, efficient, actual;
    uint32_t throttle_reasons;
};

struct kj_sensor_info kj_sysman_describe(const struct kj_zes_pci_properties *pci);
/* Bits of enum kj_throttle. */
int64_t kj_sysman_throttle(uint32_t reasons);
