#include "cli/macos/protection.h"

#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ALLOWS_VARIABLES "com.apple.security.cs.allow-dyld-environment-variables"
#define ALLOWS_LIBRARIES "com.apple.security.cs.disable-library-validation"

static const uint32_t UNIVERSAL = 0xcafebabe, MACH_O = 0xfeedfacf;
enum { HEADER_SIZE = 32, SIGNATURE_COMMAND = 0x1d, HARDENED = 0x10000, MOST_PARTS = 4096 };
enum { CODE_DIRECTORY = 0, ENTITLEMENTS = 5 };

/* 0 past the end. */
static uint32_t little_at(FILE *file, off_t at)
{
    uint32_t word;
    return fseeko(file, at, SEEK_SET) == 0 && fread(&word, sizeof word, 1, file) == 1 ? word : 0;
}

static uint32_t big_at(FILE *file, off_t at)
{
    return __builtin_bswap32(little_at(file, at));
}

/* 0 if there is none. A universal file is signed alike for each processor, so the first will do. */
static off_t find_signature(FILE *file)
{
    off_t start = big_at(file, 0) == UNIVERSAL ? big_at(file, 16) : 0, at = start + HEADER_SIZE;
    uint32_t commands = little_at(file, start) == MACH_O ? little_at(file, start + 16) : 0;
    for (uint32_t i = 0; i < commands && i < MOST_PARTS; i++, at += little_at(file, at + 4))
        if (little_at(file, at) == SIGNATURE_COMMAND)
            return start + little_at(file, at + 8);
    return 0;
}

static off_t find_blob(FILE *file, off_t signature, uint32_t slot)
{
    uint32_t count = signature ? big_at(file, signature + 8) : 0;
    for (off_t i = 0; i < count && i < MOST_PARTS; i++)
        if (big_at(file, signature + 12 + 8 * i) == slot)
            return signature + big_at(file, signature + 16 + 8 * i);
    return 0;
}

static bool grants(const char *entitlements, const char *key)
{
    const char *found = strstr(entitlements, key);
    char value[8] = "";
    return found && sscanf(found + strlen(key), "</key> <%7[a-z]", value) == 1 &&
           strcmp(value, "true") == 0;
}

static bool is_hardened_against_us(FILE *file)
{
    off_t signature = find_signature(file), directory = find_blob(file, signature, CODE_DIRECTORY);
    if (!directory || !(big_at(file, directory + 12) & HARDENED))
        return false;
    char text[16384] = "";
    off_t entitlements = find_blob(file, signature, ENTITLEMENTS);
    /* The text follows the blob's length. */
    if (entitlements && big_at(file, entitlements + 4))
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
    return !grants(text, ALLOWS_VARIABLES) || !grants(text, ALLOWS_LIBRARIES);
}

static char *obstacle_in(const char *path, bool (*is_restricted)(const char *))
{
    if (is_restricted(path))
        return kj_format("System Integrity Protection strips the hook from %s and from all that it "
                         "starts. Run the program itself, or have the script start it with "
                         "DYLD_INSERT_LIBRARIES=\"$KERJOULE_HOOK\" before its name.",
                         path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID))
        return kj_format("macOS strips the hook from %s, because it changes user or group. Run a "
                         "copy that does not.",
                         path);
    FILE *file = fopen(path, "r");
    bool hardened = file && is_hardened_against_us(file);
    if (file)
        fclose(file);
    return hardened ? kj_format("The hardened runtime keeps the hook out of %s. Sign a copy "
                                "without it: codesign --force --sign - COPY",
                                path)
                    : NULL;
}

char *kj_hook_obstacle(const char *path, bool (*is_restricted)(const char *path))
{
    char interpreter[512];
    FILE *file = fopen(path, "r");
    bool is_script = file && fscanf(file, "#!%511s", interpreter) == 1;
    if (file)
        fclose(file);
    return obstacle_in(is_script ? interpreter : path, is_restricted);
}
