/* Clocks, threads and dynamic loading. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define KJ_SECOND INT64_C(1000000000)
#define KJ_MILLISECOND INT64_C(1000000)

/* The host's clock, which stamps everything: it never steps. Except on Windows, it stops
 * during a suspend. */
int64_t kj_now_ns(void);
/* Gains on the host's clock by the length of each suspend. */
int64_t kj_uptime_ns(void);
/* Since 1970; may step. */
int64_t kj_wall_ns(void);
void kj_sleep_until(int64_t time_ns);

uint32_t kj_process_id(void);
uint32_t kj_thread_id(void);
const char *kj_program_name(void);

/* The thread takes no signals, so that a program's handlers run where it expects them. */
bool kj_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* A sleep that another thread can cut short. */
struct kj_alarm {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool rung;
    void *timer; /* what Windows waits on instead */
};

void kj_alarm_init(struct kj_alarm *alarm);
void kj_alarm_ring(struct kj_alarm *alarm);
/* True if it rang since the last wait. */
bool kj_alarm_wait_until(struct kj_alarm *alarm, int64_t time_ns);

void *kj_library_open(const char *name);
void *kj_library_symbol(void *library, const char *name);
/* Why the last open on this thread failed. */
const char *kj_library_error(void);
