/* What sensors and hooks tell the recorder. docs/recording.md describes the bytes.
 *
 * The numbers of every enum here are stored in recordings: append, never reorder. Times are
 * nanoseconds on the host's monotonic clock unless a field names another clock. Ids are chosen by
 * the sender, hold within its stream, and are described before they are used. A sensor or device
 * that is described again replaces its description. Zero and "" mean "not stated". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KJ_NAME_SIZE = 128, KJ_SENTENCE_SIZE = 512 };

/* What ties a sensor to a device. */
struct kj_hardware_id {
    char uuid[40]; /* 32 lower-case hex digits */
    char pci[16];  /* such as 0000:3b:00.0 */
};

enum kj_quantity {
    KJ_ENERGY,          /* J */
    KJ_POWER,           /* W */
    KJ_VOLTAGE,         /* V */
    KJ_CURRENT,         /* A */
    KJ_TEMPERATURE,     /* degrees Celsius */
    KJ_CLOCK,           /* Hz, as granted; 0 while asleep */
    KJ_CLOCK_REQUESTED, /* Hz */
    KJ_CLOCK_LIMIT,     /* Hz: the highest that the present settings allow */
    KJ_CLOCK_MAXIMUM,   /* Hz: the highest that the hardware has */
    KJ_THROTTLE,        /* bits of enum kj_throttle */
    KJ_POWER_LIMIT,     /* W, as enforced */
    KJ_POWER_DEFAULT,   /* W: the limit that the device has unless someone changes it */
    KJ_LOAD,            /* busy share, 0 to 1 */
    KJ_BUSY_TIME,       /* s, a counter; of a CPU, the mean over its cores */
    KJ_IDLE_TIME,       /* s asleep, a counter */
    KJ_PROCESSES,       /* how many hold the device */
    KJ_QUANTITIES
};

enum kj_throttle {
    KJ_THROTTLE_POWER = 1,
    KJ_THROTTLE_HEAT = 2,
    KJ_THROTTLE_CURRENT = 4,
    KJ_THROTTLE_SETTING = 8,
    KJ_THROTTLE_OTHER = 16,
};

enum kj_sampling {
    KJ_COUNTER, /* a running total */
    KJ_POINT,   /* the value at about its time stamp */
    /* The mean over window_s before its stamp. Without window_s, the mean since the reading
     * before it, and for the first reading over period_s. */
    KJ_AVERAGE,
    KJ_SAMPLINGS
};

enum kj_scope {
    KJ_SCOPE_UNKNOWN,
    KJ_SCOPE_SYSTEM,  /* the whole machine, so it contains every other sensor */
    KJ_SCOPE_PACKAGE, /* a socket, die, APU or module, with any GPU built into it */
    KJ_SCOPE_CPU,     /* CPU cores alone */
    KJ_SCOPE_GPU,     /* a GPU alone: a domain of a package, or a rail or chip of a board */
    KJ_SCOPE_MEMORY,
    KJ_SCOPE_BOARD, /* a whole accelerator card, or one of the inputs that add up to it */
    KJ_SCOPE_RAIL,  /* any other part */
    KJ_SCOPES
};

static inline const char *kj_scope_name(enum kj_scope scope)
{
    static const char *const names[KJ_SCOPES] = {"unknown", "system", "package", "cpu",
                                                 "gpu",     "memory", "board",   "rail"};
    return names[scope];
}

/* One series of readings. */
struct kj_sensor_info {
    uint32_t id;
    char name[KJ_NAME_SIZE];  /* unique on its machine */
    char label[KJ_NAME_SIZE]; /* the hardware, as people call it */
    enum kj_quantity quantity;
    enum kj_sampling sampling;
    enum kj_scope scope;
    struct kj_hardware_id hardware;
    char parent[KJ_NAME_SIZE];   /* the sensor that contains this one */
    char repeats[KJ_NAME_SIZE];  /* a better sensor of the same joules */
    char response[KJ_NAME_SIZE]; /* its response profile */
    double scale;                /* SI units per raw unit */
    double range;                /* a counter wraps here; SI */
    double period_s;             /* a new value comes this often */
    double window_s;
    double lag_s;                   /* of a first-order filter that the values have passed */
    double limit_w;                 /* sustained power cannot pass this */
    double gain_error;              /* relative */
    uint32_t clock;                 /* the clock of its stamps; 0 is the host's */
    char problem[KJ_SENTENCE_SIZE]; /* why it cannot be read, and the fix */
    uint32_t node;                  /* not stored: its machine, once recordings are merged */
};

struct kj_reading_record {
    uint32_t sensor;
    bool failed;
    int64_t time_ns;
    int64_t raw;
};

/* A stretch whose energy is unknown whatever the readings around it say. */
struct kj_gap_record {
    uint32_t sensor; /* 0 for all */
    int64_t from_ns, to_ns;
    const char *cause; /* a clause: "the machine was suspended" */
};

/* Another clock read value_ns at some moment between two readings of the host's. */
struct kj_clock_record {
    uint32_t clock;
    int64_t earliest_ns, latest_ns, value_ns;
};

/* Opens the stream of a hook or of the library. */
struct kj_process_record {
    uint32_t pid;
    const char *source; /* "OpenCL", "CUDA" or "library" */
    const char *program;
    int64_t time_ns;
};

/* Closes a stream. Without it, the stream's last moments are missing. */
struct kj_end_record {
    int64_t time_ns;
};

enum kj_device_type {
    KJ_DEVICE_UNKNOWN,
    KJ_DEVICE_CPU,
    KJ_DEVICE_GPU,
    KJ_DEVICE_ACCELERATOR,
    KJ_DEVICE_TYPES
};

struct kj_device_info {
    uint32_t id;
    char name[KJ_NAME_SIZE];
    enum kj_device_type type;
    struct kj_hardware_id hardware; /* of the whole card */
    uint32_t integrated;            /* shares the host's memory */
    uint32_t partition;             /* part of a card that others may be using */
    uint32_t compute_units;
    uint32_t clock;    /* the clock of its launches; 0 is the host's */
    int64_t opened_ns; /* when the process got a context on it, which raises idle power */
    uint32_t node;     /* not stored: its machine, once recordings are merged */
};

enum kj_activity { KJ_KERNEL, KJ_TRANSFER, KJ_ACTIVITIES };

/* One kernel at one size. */
struct kj_kind_record {
    uint32_t id, device;
    enum kj_activity activity;
    int64_t size; /* work-items, or a transfer's bytes; senders may round it to bound their table */
    const char *symbol;
};

struct kj_launch_record {
    uint32_t kind, queue, thread;
    int64_t start_ns, end_ns; /* on the device's clock */
    int64_t issued_ns;        /* when the thread asked for it */
};

/* Launches that ran but could not be recorded. */
struct kj_loss_record {
    int64_t launches;
    const char *cause; /* a clause */
};

struct kj_region_name_record {
    uint32_t id;
    const char *name;
};

struct kj_work {
    double flops, bytes, items;
};

struct kj_region_record {
    uint32_t name, thread;
    int64_t begin_ns, duration_ns;
    struct kj_work work;
};

/* One kernel repeated back to back by `bench`. These repeats are not the program's launches. */
struct kj_burst_record {
    uint32_t kind;
    int64_t start_ns, end_ns; /* on the device's clock */
    int64_t launches;
    int64_t busy_ns; /* the launches' own time, without the pauses between them */
    uint32_t units;  /* compute units kept busy, where those are varied */
    double clock_hz; /* where the clock is held */
};

/* The measured program's life, written at its start and again at its end. */
struct kj_run_record {
    int64_t start_ns, end_ns;
    int64_t wall_ns; /* start_ns as time since 1970 */
    uint32_t exit_status, signal;
};

/* Such as the command, the host or a driver's version. */
struct kj_fact_record {
    const char *key, *value;
};

#define KJ_HOST_FACT "host"
#define KJ_CHOSEN_FACT "sensors chosen" /* the user named them */
#define KJ_RANK_FACT "rank"
#define KJ_RANKS_FACT "ranks"
/* The key of a fact that says that the named sensor's accelerator did none of the work. */
#define KJ_IDLE_FACT "idle %s"
/* And of one that says that kj_measure chose how often the work ran. */
#define KJ_REPEATED_FACT "repeated"

/* A sentence for the report's warnings, with a cause and a next step. */
struct kj_note_record {
    const char *text;
};

enum kj_record_type {
    KJ_RECORD_READING = 1,
    KJ_RECORD_LAUNCH,
    KJ_RECORD_SENSOR,
    KJ_RECORD_GAP,
    KJ_RECORD_CLOCK,
    KJ_RECORD_PROCESS,
    KJ_RECORD_END,
    KJ_RECORD_DEVICE,
    KJ_RECORD_KIND,
    KJ_RECORD_LOSS,
    KJ_RECORD_REGION_NAME,
    KJ_RECORD_REGION,
    KJ_RECORD_BURST,
    KJ_RECORD_RUN,
    KJ_RECORD_FACT,
    KJ_RECORD_NOTE,
    KJ_RECORD_TYPES
};

/* Whatever takes records: a writer, a recording in memory, a live view. The record and its texts
 * are valid only during the call. */
struct kj_sink {
    void (*put)(void *context, enum kj_record_type type, const void *record);
    void *context;
};

static inline void kj_put(const struct kj_sink *sink, enum kj_record_type type, const void *record)
{
    sink->put(sink->context, type, record);
}

static inline bool kj_measures_energy(const struct kj_sensor_info *sensor)
{
    return sensor->quantity == KJ_ENERGY || sensor->quantity == KJ_POWER;
}
