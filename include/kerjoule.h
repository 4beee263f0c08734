/* libkerjoule: the energy of parts of a program. Link with -lkerjoule.
 *
 * No call prints or exits. Values are SI, and what is unknown is NAN. */
#ifndef KERJOULE_H
#define KERJOULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define KJ_API __attribute__((visibility("default")))
#else
#define KJ_API
#endif

/* ---- Regions ----
 *
 * These calls need no set-up, may come from any thread, and never touch a sensor or a driver. They
 * do nothing unless `kerjoule run` or a meter is recording. Do not call them in a signal handler.
 */

/* Starts a region on this thread. Regions nest, up to 256 deep. The name need not outlive the call,
 * and regions of one name share a row of the report. Kernels that the thread launches belong to
 * the region even if they run after its end, so there is no need to wait for the device. */
KJ_API void kj_begin(const char *name);

/* Ends this thread's innermost region. */
KJ_API void kj_end(void);

/* Adds to the work of this thread's innermost region, from which reports give GFLOPS/W and joules
 * per item. Items are whatever you count, such as steps or tokens. Pass 0 for what you do not. */
KJ_API void kj_work(double flops, double bytes, double items);

/* Hands the last regions to `kerjoule run`, as happens at exit. Call it before _exit or exec. */
KJ_API void kj_finish(void);

/* ---- Measuring without the command ----
 *
 * A meter reads sensors in the background. It serves one thread at a time, in the process that
 * opened it. Calls that can fail return NULL or -1, and kj_last_error says why. */

struct kj_meter;

/* Zero whatever you do not set. */
struct kj_meter_options {
    /* Names or patterns as `kerjoule sensors` lists them, up to a NULL. Without any, the meter adds
     * up all that hold each joule once, less accelerators that stay idle while another works. */
    const char *const *sensors;
    const char *sysroot; /* a folder holding sys/, in place of this machine */
    const char *board;   /* a board file that lists I2C chips */
    /* A file for `kerjoule report` and `kerjoule compare`, which gets the readings and all regions
     * until the meter is closed. One that is there already is kept as FILE.old. */
    const char *recording;
};

/* `options` may be NULL. Fails if no sensor of energy can be read. */
KJ_API struct kj_meter *kj_meter_open(const struct kj_meter_options *options);

/* Takes NULL too. Fails if the recording could not be written; the meter is gone either way. */
KJ_API int kj_meter_close(struct kj_meter *meter);

/* Why this thread's last failed call failed, and what to do. */
KJ_API const char *kj_last_error(void);

struct kj_sensor_energy {
    const char *name;
    const char *scope;             /* "board", "package", "memory" and so on */
    double energy_j, above_idle_j; /* NAN for one that failed, or is too slow for the rests */
    int counted; /* 0 for one that lies inside or repeats another, or stayed idle */
};

/* Of one call of a function, or of one window. Its pointers hold until the meter's next use. */
struct kj_measurement {
    double energy_j;                    /* the counted sensors' whole draw */
    double energy_low_j, energy_high_j; /* its 95 % interval, without the sensors' gain error */
    double above_idle_j;                /* the same less idle power */
    double time_s, power_w, idle_w;
    double gflops_per_s, gflops_per_w, j_per_item; /* from time_s and energy_j, given the work */
    double first_call_s;                           /* the cold call, which is not measured */
    int64_t calls;                                 /* how many were */
    const char *warning;                           /* NULL, or sentences to show to the user */
    const struct kj_sensor_energy *sensors;
    size_t sensor_count;
};

/* Zero whatever you do not set. A callback that returns anything but 0 ends the measurement. */
struct kj_job {
    int (*run)(void *context);
    /* Returns when the device has done all that `run` gave it, as clFinish does. May be NULL only
     * if `run` itself waits. */
    int (*wait)(void *context);
    void *context;
    const char *name;           /* of its region in a recording; "measured" if NULL */
    double flops, bytes, items; /* the work of one call */
    double precision;           /* half the interval's relative width; 0.02 if 0 */
    double limit_s;             /* from the third on, no round starts later; 30 if 0 */
};

/* Warms the function up, then calls it in rounds until the interval is as tight as asked. Between
 * rounds it rests, so that the sensors catch up and show idle power. Reaching the time limit is no
 * failure: the interval is then wider, and the warning says so. */
KJ_API int kj_measure(struct kj_meter *meter, const struct kj_job *job,
                      struct kj_measurement *result);

/* Measure a stretch of the program once. Each call rests as kj_measure does, typically for 0.15 to
 * 0.6 s, which is not part of the result. Wait for your device before each. The stretch is also a
 * region of the given name, so start and stop it on one thread. */
KJ_API int kj_meter_start(struct kj_meter *meter, const char *name);
KJ_API int kj_meter_stop(struct kj_meter *meter, struct kj_measurement *result);

#ifdef __cplusplus
}
#endif

#endif
