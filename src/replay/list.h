/* Arrays that grow inside a user's process, where running out of memory must be survived. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more element of an array that only ever grew through this call. */
#define KJ_MAKE_ROOM(array, count) kj_make_room(&(array), count, sizeof *(array))

static inline bool kj_make_room(void *pointer_to_array, size_t count, size_t size)
{
    if (count & (count - 1))
        return true;
    void *array;
    memcpy(&array, pointer_to_array, sizeof array);
    array = realloc(array, (count ? 2 * count : 1) * size);
    if (array)
        memcpy(pointer_to_array, &array, sizeof array);
    return array != NULL;
}
