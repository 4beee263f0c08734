/* CRC-32 as in zlib, which the hooks may not link. It takes four bytes a step. */
#include "record/format.h"

#include <pthread.h>

static uint32_t table[4][256];

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 1; bit <= 32; bit++) {
            /* As a choice, GCC 12 for 32-bit ARM drops half of the constant at -O1. */
            crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
            if (bit % 8 == 0)
                table[bit / 8 - 1][byte] = crc;
        }
    }
}

uint32_t kj_crc32(const uint8_t *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    uint32_t crc = UINT32_MAX;
    for (; size >= 4; bytes += 4, size -= 4) {
        crc ^= kj_load_u32(bytes);
        crc = table[3][crc & 255] ^ table[2][crc >> 8 & 255] ^ table[1][crc >> 16 & 255] ^
              table[0][crc >> 24];
    }
    for (; size; bytes++, size--)
        crc = crc >> 8 ^ table[0][(crc ^ *bytes) & 255];
    return ~crc;
}
