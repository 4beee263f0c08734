/* What the choice knows of each device, kernel and size. */
#pragma once

#include "cli/bench/choice.h"

#include <regex.h>
#include <uthash.h>

struct kj_tallied_device {
    char *key;
    struct kj_tallied_kernel *kernels;
    double time_s;
    /* An epoch ends when a kernel runs for the first time, as the program has then moved on. */
    double epoch_s;
    unsigned epoch;
    int offered_kernels, ranked_picks;
    UT_hash_handle hh;
};

struct kj_tallied_kernel {
    char *symbol;
    struct kj_tallied_device *device;
    struct kj_candidate *sizes;
    double time_s, heaviest_size_s;
    double epoch_s; /* holds if `epoch` is its device's */
    unsigned epoch;
    bool named, launched, offered, chosen, replayed;
    int known_at_last_offer, quiet_offers;
    struct kj_budget budget;
    char *refusal;
    int attempts_left;
    int64_t retry_ns;
    UT_hash_handle hh;
};

struct kj_candidate {
    int64_t size;
    struct kj_tallied_kernel *kernel;
    int64_t launches;
    double time_s, squared_s2, shortest_s, longest_s;
    unsigned offers;
    bool replayed, skips_next;
    UT_hash_handle hh;
};

struct kj_choice {
    struct kj_pattern {
        const char *text;
        regex_t compiled;
        bool matched;
    } * patterns;
    size_t pattern_count;
    int top;
    int64_t start_ns;
    struct kj_tallied_device *devices;
    struct kj_candidate **of_kind; /* NULL for a transfer */
    size_t kind_count;
};

struct kj_candidate *kj_candidate_for(struct kj_choice *choice, const struct kj_device_info *device,
                                      const char *symbol, int64_t size);

/* How many kernels of its device have taken longer: in all, or in this epoch. */
int kj_rank_of(const struct kj_tallied_kernel *kernel, bool in_epoch);
