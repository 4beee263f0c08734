/* Prints what a recording holds that no report shows, a line for each item. */
#include "record/load.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct kj_recording all;
    struct kj_error error;
    kj_recording_init(&all);
    if (argc != 2 || !kj_recording_load(&all, argv[1], &error))
        return 1;
    for (size_t i = 0; i < all.device_count; i++)
        printf("device\t%.9f\n", all.devices[i].opened_s);
    for (size_t i = 0; i < all.kind_count; i++)
        printf("kind\t%s\t%" PRId64 "\n", all.kinds[i].symbol, all.kinds[i].size);
    for (size_t i = 0; i < all.launch_count; i++) {
        const struct kj_launch *launch = &all.launches[i];
        printf("launch\t%.9f\t%.9f\t%" PRIu32 "\n", launch->issued_s, launch->start_s,
               all.lanes[launch->lane].thread);
    }
    for (size_t i = 0; i < all.region_count; i++) {
        const struct kj_region *region = &all.regions[i];
        printf("region\t%s\t%.9f\t%.9f\t%" PRIu32 "\n", all.region_names[region->name],
               region->begin_s, region->end_s, all.lanes[region->lane].thread);
    }
    kj_recording_free(&all);
    return 0;
}
