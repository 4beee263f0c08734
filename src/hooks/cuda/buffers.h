/* The buffers that CUPTI writes its records into. All of these need the lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { KJ_BUFFER_SIZE = 256 * 1024 };

/* NULL if memory has run out. */
uint8_t *kj_buffer_lend(void);
/* Forgets it, and returns how many of its bytes were read early. Release it with free. */
size_t kj_buffer_return(const uint8_t *buffer);

/* CUPTI keeps a buffer until all its launches have ended, which on a busy GPU may take many
 * seconds. So `read` gets a copy of each that is overdue. It goes on from `done`, and returns how
 * far it found finished records. */
void kj_buffers_read_early(size_t (*read)(uint8_t *copy, size_t done));
