#include "hooks/cuda/buffers.h"

#include "os/os.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define OVERDUE_NS (300 * KJ_MILLISECOND)

static struct loan {
    struct loan *next;
    uint8_t *buffer;
    int64_t since_ns;
    size_t done;
} * loans;

uint8_t *kj_buffer_lend(void)
{
    struct loan *loan = malloc(sizeof *loan);
    uint8_t *buffer = loan ? calloc(1, KJ_BUFFER_SIZE) : NULL;
    if (!buffer) {
        free(loan);
        return NULL;
    }
    *loan = (struct loan){loans, buffer, kj_now_ns(), 0};
    loans = loan;
    return buffer;
}

size_t kj_buffer_return(const uint8_t *buffer)
{
    for (struct loan **link = &loans, *loan; (loan = *link); link = &loan->next) {
        if (loan->buffer != buffer)
            continue;
        size_t done = loan->done;
        *link = loan->next;
        free(loan);
        return done;
    }
    return 0;
}

/* Another profiler may have been given the buffer and freed it, which this call survives. */
static bool copy_safely(void *to, void *from)
{
    return process_vm_readv(getpid(), &(struct iovec){to, KJ_BUFFER_SIZE}, 1,
                            &(struct iovec){from, KJ_BUFFER_SIZE}, 1, 0) == KJ_BUFFER_SIZE;
}

void kj_buffers_read_early(size_t (*read)(uint8_t *copy, size_t done))
{
    static _Alignas(8) uint8_t copy[KJ_BUFFER_SIZE];
    for (struct loan *loan = loans; loan; loan = loan->next)
        if (kj_now_ns() - loan->since_ns > OVERDUE_NS && copy_safely(copy, loan->buffer))
            loan->done = read(copy, loan->done);
}
