/* Power models as INI files. docs/models.md describes the keys. */
#pragma once

#include "analysis/model/power_model.h"

#include <stdio.h>

void kj_write_model(FILE *out, const struct kj_power_model *model);

/* `path` is for messages. */
bool kj_read_model(FILE *file, const char *path, struct kj_power_model *model,
                   struct kj_error *error);
