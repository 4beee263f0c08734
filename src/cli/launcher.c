#include "cli/launcher.h"

#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* MPI's own come first, since mpirun inside a Slurm job inherits Slurm's. A batch script has a
 * SLURM_PROCID too, but only a task of srun has a step. */
static const struct {
    const char *rank, *size;
    bool needs_size;
} variables[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", false},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", false},
    {"PMI_RANK", "PMI_SIZE", false},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
    {"PALS_RANKID", "PMI_SIZE", false},
    {"PMIX_RANK", "PMI_SIZE", false},
};

static const char *number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text && !text[strspn(text, "0123456789")] ? text : NULL;
}

struct kj_launcher kj_find_launcher(void)
{
    for (size_t i = 0; i < KJ_COUNT(variables); i++) {
        struct kj_launcher found = {number_in(variables[i].rank), number_in(variables[i].size)};
        if (!found.rank || (variables[i].needs_size && !found.size))
            continue;
        return found.size && strcmp(found.size, "1") == 0 ? (struct kj_launcher){0} : found;
    }
    return (struct kj_launcher){0};
}

char *kj_path_for_rank(const char *path, const char *rank)
{
    if (!rank)
        return kj_copy_text(path);
    const char *dot = strrchr(path, '.');
    const char *extension = dot && strcmp(dot, ".kj") == 0 ? dot : path + strlen(path);
    return kj_format("%.*s.%s%s", (int)(extension - path), path, rank, extension);
}
