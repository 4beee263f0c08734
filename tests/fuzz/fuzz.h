/* The targets run in a folder that seeds.py made. FUZZ_TARGET names one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
/* libFuzzer's own, or that of driver.c. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Change a few values and keep the framing and checksums right. They return the new size. */
size_t mutate_recording(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t mutate_text(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Samples an agent that sends these bytes, into a recording. */
bool record_agent(const uint8_t *data, size_t size, const char *path);

/* How many inputs were not refused. */
extern size_t accepted_inputs;
