#include "record/choice.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

static bool mark_named(const struct kj_recording *recording, const char *name, bool *kept)
{
    bool found = false;
    for (size_t i = 0; i < recording->series_count; i++) {
        const struct kj_sensor_info *info = &recording->series[i].info;
        if (kj_measures_energy(info) &&
            (strcmp(info->name, name) == 0 || strcmp(info->label, name) == 0))
            found = kept[i] = true;
    }
    return found;
}

static void drop_others(struct kj_recording *recording, const bool *kept)
{
    uint32_t *moved_to = KJ_NEW(uint32_t, recording->series_count), count = 0;
    for (size_t i = 0; i < recording->series_count; i++) {
        moved_to[i] =
            kept[i] || !kj_measures_energy(&recording->series[i].info) ? count++ : KJ_NONE;
        if (moved_to[i] == KJ_NONE)
            free(recording->series[i].readings);
        else
            recording->series[moved_to[i]] = recording->series[i];
    }
    recording->series_count = count;
    size_t gap_count = 0;
    for (size_t i = 0; i < recording->gap_count; i++) {
        struct kj_gap gap = recording->gaps[i];
        if (gap.series != KJ_NONE && (gap.series = moved_to[gap.series]) == KJ_NONE)
            free(gap.cause);
        else
            recording->gaps[gap_count++] = gap;
    }
    recording->gap_count = gap_count;
    free(moved_to);
}

bool kj_keep_sensors(struct kj_recording *recording, const char *const *names, size_t count,
                     struct kj_error *error)
{
    bool *kept = KJ_NEW(bool, recording->series_count), found = true;
    for (size_t i = 0; found && i < count; i++)
        found = mark_named(recording, names[i], kept) ||
                KJ_FAIL(error, "no sensor is named '%s'; the report without --sensor lists them",
                        names[i]);
    if (found && count) {
        drop_others(recording, kept);
        *KJ_APPEND(recording->facts, recording->fact_count) =
            (struct kj_fact){kj_copy_text(KJ_CHOSEN_FACT), kj_copy_text("yes")};
    }
    free(kept);
    return found;
}
