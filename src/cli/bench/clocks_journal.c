#include "cli/bench/clocks_journal.h"

#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct entry {
    struct kj_path folder;
    int64_t values[KJ_CLOCK_FILES];
};

/* These folders are emptied when the machine starts, just as the settings are. */
static struct kj_path folder_for(const char *sysroot)
{
    const char *own = getenv("XDG_RUNTIME_DIR");
    return *sysroot || geteuid() == 0 || !own ? kj_path("%s/run", sysroot) : kj_path("%s", own);
}

static struct kj_path path_for(const char *sysroot)
{
    struct kj_path folder = folder_for(sysroot);
    return kj_join(&folder, "kerjoule-clocks");
}

bool kj_journal_exists(const char *sysroot)
{
    struct stat status;
    return lstat(path_for(sysroot).text, &status) == 0 && status.st_size > 0;
}

int kj_journal_open(const char *sysroot, struct kj_error *error)
{
    struct kj_path path = path_for(sysroot);
    mkdir(folder_for(sysroot).text, 0755);
    int journal = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
    if (journal < 0) {
        kj_set_error(error, "cannot write %s: %s; run kerjoule with sudo", path.text,
                     strerror(errno));
    } else if (flock(journal, LOCK_EX | LOCK_NB) != 0) {
        kj_set_error(error, "another kerjoule is holding clocks; wait for it to end");
        close(journal);
        journal = -1;
    }
    return journal;
}

void kj_journal_close(int journal)
{
    if (journal >= 0)
        close(journal);
}

bool kj_journal_write(int journal, const struct kj_clock_knob *knob,
                      const int64_t values[KJ_CLOCK_FILES])
{
    struct entry entry = {0};
    KJ_SET_TEXT(entry.folder.text, kj_path_resolved(&knob->folder).text);
    memcpy(entry.values, values, sizeof entry.values);
    return pwrite(journal, &entry, sizeof entry, 0) == sizeof entry;
}

bool kj_journal_read(int journal, const struct kj_clock_knob *knob, int64_t values[KJ_CLOCK_FILES])
{
    struct entry entry;
    if (pread(journal, &entry, sizeof entry, 0) != sizeof entry ||
        strncmp(entry.folder.text, kj_path_resolved(&knob->folder).text, sizeof entry.folder) != 0)
        return false;
    memcpy(values, entry.values, sizeof entry.values);
    return true;
}

bool kj_journal_clear(int journal)
{
    return ftruncate(journal, 0) == 0;
}
