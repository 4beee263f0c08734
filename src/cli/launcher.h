/* What mpirun, srun and their like tell each process of a job. */
#pragma once

struct kj_launcher {
    const char *rank, *size; /* digits; NULL if unknown. A job of one has neither */
};

struct kj_launcher kj_find_launcher(void);

/* "run.kj" becomes "run.RANK.kj", or stays as it is without a rank. Release with free. */
char *kj_path_for_rank(const char *path, const char *rank);
