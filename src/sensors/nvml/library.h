/* The part of NVIDIA's management library that we call. It comes with the driver. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    NVML_SUCCESS = 0,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_VERSION_MISMATCH = 18,
};
enum { NVML_TOTAL_POWER_SAMPLES = 0, NVML_CLOCK_SM = 1, NVML_TEMPERATURE_GPU = 0 };
enum { NVML_FIELD_POWER_INSTANT = 186 };

union nvml_value {
    double real;
    int32_t signed32;
    uint16_t unsigned16;
    uint32_t unsigned32;
    unsigned long unsigned_long;
    int64_t bits64;
};

struct nvml_sample {
    uint64_t wall_us;
    union nvml_value value;
};

struct nvml_field {
    uint32_t id, scope;
    int64_t wall_us, latency_us;
    int type, status;
    union nvml_value value;
};

struct nvml_pci {
    char short_address[16];
    uint32_t domain, bus, device, device_id, subsystem_id;
    char address[32];
};

struct nvml_utilization {
    uint32_t gpu, memory;
};

/* Any but the first three is NULL where the driver is too old to have it. */
struct kj_nvml {
    int (*init)(void);
    int (*count)(uint32_t *);
    int (*handle)(uint32_t index, void **);
    int (*shutdown)(void);
    const char *(*error_text)(int);
    int (*driver_version)(char *, uint32_t size);
    int (*name)(void *, char *, uint32_t size);
    int (*uuid)(void *, char *, uint32_t size);
    int (*pci)(void *, struct nvml_pci *);
    int (*capability)(void *, int *major, int *minor);
    int (*samples)(void *, int kind, uint64_t after_us, int *type, uint32_t *count,
                   struct nvml_sample *);
    int (*fields)(void *, int count, struct nvml_field *);
    int (*power)(void *, uint32_t *milliwatts);
    int (*energy)(void *, uint64_t *millijoules);
    int (*limit)(void *, uint32_t *milliwatts);
    int (*default_limit)(void *, uint32_t *milliwatts);
    int (*clock)(void *, int kind, uint32_t *megahertz);
    int (*maximum_clock)(void *, int kind, uint32_t *megahertz);
    int (*reasons)(void *, uint64_t *bits);
    int (*temperature)(void *, int kind, uint32_t *celsius);
    int (*utilization)(void *, struct nvml_utilization *);
    int (*processes)(void *, uint32_t *count, void *list);
};

/* False on a machine without the library. */
bool kj_nvml_load(struct kj_nvml *nvml);

/* Only the bytes of the stated type are set. False for a type that we do not know. */
bool kj_nvml_number(int type, union nvml_value value, int64_t *number);

/* The driver's library, wherever this system keeps it, or NULL. */
void *kj_nvml_open(void);
