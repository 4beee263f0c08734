#include "cli/model/subcommands.h"

#include <string.h>

static int model(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "fit") == 0)
        return kj_model_fit_command.run(argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "predict") == 0)
        return kj_model_predict_command.run(argc - 1, argv + 1);
    kj_parse_options(&kj_model_command, (struct kj_option_group[]){{0}}, argc, argv);
    return kj_complain("model needs fit or predict; see kerjoule model --help");
}

const struct kj_command kj_model_command = {
    .name = "model",
    .summary = "Fit a power model, or estimate with one where there is no sensor",
    .usage = "fit TABLE|FILE... -o MODEL\n"
             "       kerjoule model predict MODEL --clock MHZ [OPTION...]",
    .examples = "  kerjoule model fit table.csv -o board.ini\n"
                "  kerjoule model predict board.ini --clock 768 --busy 0.5\n"
                "  kerjoule model predict --help    (lists its options, as does fit)\n",
    .run = model,
};
