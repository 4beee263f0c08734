/* Turns profiling on for the program's queues, and hides that from it. */
#pragma once

#include "hooks/opencl/devices.h"

struct kj_cl_queue {
    struct kj_cl_queue *next;
    cl_command_queue handle;
    uint32_t number;
    struct kj_cl_device *device; /* NULL if memory ran out */
    bool in_order;
    bool hidden; /* profiling is on, though the program did not ask for it */
    /* The list that the program gave, if it made the queue by a call that takes one. */
    bool listed;
    cl_queue_properties *list;
    size_t list_size;
};

/* For a valid handle. NULL if memory ran out. */
const struct kj_cl_queue *kj_cl_queue(const struct kj_cl *cl, cl_command_queue handle);

/* NULL for a user event. */
cl_command_queue kj_cl_queue_of_event(const struct kj_cl *cl, cl_event event);

/* Replies to a clGet...Info call. */
cl_int kj_cl_answer(const void *answer, size_t answer_size, size_t capacity, void *value,
                    size_t *size);
