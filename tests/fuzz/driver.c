/* Stands in for libFuzzer, without its guidance.
 *
 * usage: fuzz ROUNDS FILE...
 *
 * Tries each file, and so many seeded mutations of it. Prints how many inputs were accepted. After
 * a crash, the cause is in the file named input. */
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 1 << 16 };

static unsigned seed = 1;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, __attribute__((unused)) size_t room)
{
    if (size < 2)
        return size;
    size_t at = (size_t)rand_r(&seed) % size, length = (size_t)rand_r(&seed) % (size - at) % 16;
    memmove(data + at, data + at + length, size - at - length);
    data[at] ^= (uint8_t)(1 << rand_r(&seed) % 8);
    return size - length;
}

int main(int argc, char **argv)
{
    static uint8_t original[ROOM], changed[ROOM];
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return 2;
        size_t size = fread(original, 1, ROOM, file);
        fclose(file);
        LLVMFuzzerTestOneInput(original, size);
        for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
            memcpy(changed, original, size);
            LLVMFuzzerTestOneInput(
                changed, LLVMFuzzerCustomMutator(changed, size, ROOM, (unsigned)rand_r(&seed)));
        }
    }
    fprintf(stderr, "%zu\n", accepted_inputs);
    return 0;
}
