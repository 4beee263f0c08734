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

#ifdef __cplusplus
}
#endif

#endif
