/* This process's stream to the recorder, and the ids that have been described in it. */
#pragma once

#include "record/stream.h"

/* Guards everything below. CUPTI calls us with its own locks held, so whoever holds this one calls
 * nothing in CUPTI or the driver that could wait. */
void kj_cuda_lock(void);
void kj_cuda_unlock(void);

bool kj_cuda_open(void);
bool kj_cuda_is_open(void);
void kj_cuda_write(enum kj_record_type type, const void *record);
/* False once the recorder is gone. */
bool kj_cuda_flush(void);
void kj_cuda_close(void);
/* In the child of a fork. */
void kj_cuda_abandon(void);

/* Each describes its subject on first sight. The kind's `id` is ignored. */
uint32_t kj_cuda_kind_id(struct kj_kind_record kind);
uint32_t kj_cuda_region_name_id(const char *name);
/* False for an id from before a fork. */
bool kj_cuda_id_holds(uint32_t id);

/* These take the lock themselves. */
void kj_cuda_put(enum kj_record_type type, const void *record);
void kj_cuda_note(const char *format, ...) KJ_PRINTF(1);

/* kj_thread_id, without a system call each time. */
uint32_t kj_cuda_thread(void);
