/* Stands in for a text as a key. At 64 bits, a clash among a program's names is out of reach. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t kj_hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

static inline uint64_t kj_hash_bytes(const char *bytes, size_t left)
{
    uint64_t hash = kj_hash_number(1, left), word;
    for (; left >= sizeof word; left -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = kj_hash_number(hash, word);
    }
    word = 0;
    memcpy(&word, bytes, left);
    return kj_hash_number(hash, word);
}

static inline uint64_t kj_hash_text(const char *text)
{
    return kj_hash_bytes(text, strlen(text));
}
