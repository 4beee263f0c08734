/* Reading the small text files of sysfs, or of a copy of it. */
#pragma once

#include "sensors/backend.h"

struct kj_path {
    char text[1024];
};

struct kj_path kj_path(const char *format, ...) KJ_PRINTF(1);
struct kj_path kj_join(const struct kj_path *folder, const char *name);
const char *kj_path_name(const struct kj_path *path);
/* With links followed; unchanged if it does not exist. */
struct kj_path kj_path_resolved(const struct kj_path *path);

bool kj_sysfs_has(const struct kj_path *folder, const char *name);
/* Without white space at the end; empty on failure. */
bool kj_sysfs_text(const struct kj_path *folder, const char *name, char *text, size_t size);
#define KJ_SYSFS_TEXT(folder, name, array) kj_sysfs_text(folder, name, array, sizeof(array))
bool kj_sysfs_is(const struct kj_path *folder, const char *name, const char *expected);
int64_t kj_sysfs_number(const struct kj_path *folder, const char *name, int64_t otherwise);

/* The entries of a folder that match a pattern, with numbers in order. Release with free. */
struct kj_path *kj_sysfs_list(struct kj_path folder, const char *pattern, size_t *count);

/* A file that stays open, to be read again and again. */
struct kj_attribute {
    int handle; /* -1 when closed */
    char *path; /* set outside sysfs, where a file can be replaced by another */
};

/* On failure it says why, and what to do, in the sensor's problem. The sensor may be NULL. */
bool kj_attribute_open(struct kj_attribute *attribute, struct kj_path path,
                       struct kj_sensor_info *sensor);
void kj_attribute_close(struct kj_attribute *attribute);
/* How many bytes came, or 0. */
size_t kj_attribute_bytes(struct kj_attribute *attribute, void *bytes, size_t size);
bool kj_attribute_text(struct kj_attribute *attribute, char *text, size_t size);
/* The file's leading integer. */
bool kj_attribute_number(struct kj_attribute *attribute, int64_t *number);

/* Turns a sensor's files into its raw value. */
typedef bool kj_decoder(struct kj_attribute *files, size_t count, int64_t *raw);
/* The number in one file, or the product of several. */
kj_decoder kj_decode_number;
/* The reading is stamped with the middle of the read. */
struct kj_reading_record kj_read_files(uint32_t id, kj_decoder *decode, struct kj_attribute *files,
                                       size_t count);

/* Finds the runs of digits in a text, and returns how many. */
size_t kj_parse_numbers(const char *text, int64_t *numbers, size_t capacity);
/* Shell patterns separated by |, in any letter case. */
bool kj_matches(const char *pattern, const char *text);
