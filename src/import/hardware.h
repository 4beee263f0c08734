/* The ways in which a file names a device. */
#pragma once

#include "record/records.h"

/* Takes a GPU's UUID or PCI address; false for any other text. */
bool kj_read_hardware_id(const char *text, struct kj_hardware_id *hardware);

/* "GPU 1" for 1, so that a log and a kernels file that number their devices alike agree. */
void kj_label_device(const char *text, char label[KJ_NAME_SIZE]);
