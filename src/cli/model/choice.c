#include "cli/model/choice.h"

#include "cli/model/model_file.h"
#include "os/memory.h"
#include "os/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool load_model(const char *name, struct kj_power_model *model, struct kj_error *error)
{
    char *folder = kj_installed_path("share/kerjoule/models");
    FILE *file = fopen(name, "r");
    if (!file && errno == ENOENT && !strpbrk(name, "/.")) {
        char *path = kj_format("%s/%s.ini", folder, name);
        file = fopen(path, "r");
        free(path);
    }
    bool loaded = file ? kj_read_model(file, name, model, error)
                       : KJ_FAIL(error, "cannot read the model %s: %s; the shipped ones are in %s",
                                 name, strerror(errno), folder);
    snprintf(model->name, sizeof model->name, "the model %s", name);
    if (file)
        fclose(file);
    free(folder);
    return loaded;
}

bool kj_load_chosen_model(struct kj_model_choice *choice, struct kj_error *error)
{
    const double most = 1e6;
    bool rated = !isnan(choice->rated_w), supplied = !isnan(choice->amperes);
    if (supplied == isnan(choice->volts))
        return KJ_FAIL(error, "--voltage and --current go together");
    if ((choice->name != NULL) + rated + supplied > 1)
        return KJ_FAIL(error, "give one of a model, --tdp, and --voltage with --current");
    if (choice->rated_w <= 0 || choice->volts <= 0 || choice->amperes <= 0 ||
        fmax(choice->rated_w, choice->volts * choice->amperes) > most)
        return KJ_FAIL(error,
                       "--tdp, --voltage and --current must be above 0, and give under 1 MW");
    if (rated || supplied)
        choice->model = rated ? kj_rated_model(choice->rated_w)
                              : kj_supply_model(choice->volts, choice->amperes);
    return !choice->name || load_model(choice->name, &choice->model, error);
}

const struct kj_power_model *kj_chosen_model(const struct kj_model_choice *choice)
{
    return *choice->model.name ? &choice->model : NULL;
}
