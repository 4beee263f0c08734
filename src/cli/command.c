#include "cli/command.h"

#include "os/memory.h"
#include "report/text.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 64, FIRST_CODE = 256, HELP_COLUMN = 26 };

struct parser {
    const struct kj_command *command;
    const struct kj_option *options[MOST_OPTIONS];
    void *targets[MOST_OPTIONS];
    struct option long_options[MOST_OPTIONS + 2];
    char letters[2 * MOST_OPTIONS + 4];
    size_t count;
};

int kj_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = kj_format_list(format, arguments), *printable = kj_printable_text(text);
    va_end(arguments);
    fprintf(stderr, "kerjoule: %s\n", printable);
    free(printable);
    free(text);
    return KJ_EXIT_ERROR;
}

static void print_help(const struct parser *parser)
{
    const struct kj_command *command = parser->command;
    printf("%s\n\nUsage: kerjoule %s %s\n\nOptions:\n", command->summary, command->name,
           command->usage);
    for (size_t i = 0; i < parser->count; i++) {
        const struct kj_option *option = parser->options[i];
        char letter[] = {'-', option->letter, ',', ' ', 0};
        char *form = kj_format("  %s--%s %s", option->letter ? letter : "", option->name,
                               option->argument ? option->argument : "");
        char *lead = kj_format("%-*s ", HELP_COLUMN, form);
        kj_print_paragraph(stdout, lead, option->help);
        free(lead);
        free(form);
    }
    printf("\nExamples:\n%s", command->examples);
}

static void add_option(struct parser *parser, const struct kj_option *option, void *target)
{
    size_t at = parser->count++, end = strlen(parser->letters);
    bool has_argument = option->type != KJ_OPTION_FLAG;
    parser->options[at] = option;
    parser->targets[at] = (char *)target + option->offset;
    parser->long_options[at] = (struct option){
        option->name, has_argument, NULL, option->letter ? option->letter : FIRST_CODE + (int)at};
    if (option->letter)
        snprintf(parser->letters + end, 3, has_argument ? "%c:" : "%c", option->letter);
}

static bool store(const struct kj_option *option, void *target, const char *text)
{
    /* Lists live as long as the arguments that they point into. */
    static const char **lists[MOST_OPTIONS];
    static size_t list_count;
    if (option->type == KJ_OPTION_FLAG) {
        *(bool *)target = true;
    } else if (option->type == KJ_OPTION_TEXT) {
        *(const char **)target = text;
    } else if (option->type == KJ_OPTION_TEXTS) {
        struct kj_texts *texts = target;
        size_t at = 0;
        while (at < list_count && lists[at] != texts->items)
            at++;
        list_count += at == list_count;
        *KJ_APPEND(lists[at], texts->count) = text;
        texts->items = lists[at];
    } else {
        char *end;
        *(double *)target = strtod(text, &end);
        return end != text && !*end && isfinite(*(double *)target);
    }
    return true;
}

static void take(struct parser *parser, int code, const char *word)
{
    const char *name = parser->command->name;
    if (code == 'h') {
        print_help(parser);
        exit(0);
    }
    if (code == ':')
        exit(kj_complain("%s needs a value; see kerjoule %s --help", word, name));
    for (size_t i = 0; i < parser->count; i++) {
        if (parser->long_options[i].val != code)
            continue;
        if (!store(parser->options[i], parser->targets[i], optarg))
            exit(kj_complain("--%s needs a number, not '%s'", parser->options[i]->name, optarg));
        return;
    }
    exit(kj_complain("%s has no option %s; see kerjoule %s --help", name, word, name));
}

int kj_parse_options(const struct kj_command *command, const struct kj_option_group *groups,
                     int argc, char **argv)
{
    struct parser parser = {.command = command};
    KJ_SET_TEXT(parser.letters, command->runs_program ? "+:h" : ":h");
    for (; groups->options; groups++)
        for (const struct kj_option *option = groups->options;
             option->name && parser.count < MOST_OPTIONS; option++)
            add_option(&parser, option, groups->target);
    parser.long_options[parser.count] = (struct option){"help", no_argument, NULL, 'h'};
    for (int code;
         (code = getopt_long(argc, argv, parser.letters, parser.long_options, NULL)) >= 0;) {
        char letter[] = {'-', (char)optopt, 0};
        take(&parser, code,
             code == '?' && optopt > 0 && optopt < FIRST_CODE ? letter : argv[optind - 1]);
    }
    return optind;
}
