#include "os/memory.h"
#include "report/table.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 3, LONGEST_NAME = 40 };

char *kj_group_names(const struct kj_result *result, const struct kj_group_row *group, size_t most)
{
    char *names = kj_copy_text("");
    for (size_t i = 0; i < group->kernel_count && i <= most; i++) {
        char *name = kj_fitted_text(result->kernels[group->kernels[i]].short_name, LONGEST_NAME);
        char *longer = i < most ? kj_format("%s%s%s", names, i ? ", " : "", name)
                                : kj_format("%s and %zu more", names, group->kernel_count - most);
        free(name);
        free(names);
        names = longer;
    }
    return names;
}

static bool has_earlier_namesake(const struct kj_result *result, const struct kj_group_row *group,
                                 size_t member)
{
    const char *name = result->kernels[group->kernels[member]].short_name;
    for (size_t i = 0; i < member; i++)
        if (strncmp(result->kernels[group->kernels[i]].short_name, name, strcspn(name, "<") + 1) ==
            0)
            return true;
    return false;
}

/* A regular expression for the kernels' own names. NULL where there are too many to type, since
 * bench takes the heaviest by itself. */
static char *pattern_for(const struct kj_result *result, const struct kj_group_row *group)
{
    if (group->kernel_count > 2 * MOST_NAMED)
        return NULL;
    size_t size = 1;
    for (size_t i = 0; i < group->kernel_count; i++)
        size += 2 * strlen(result->kernels[group->kernels[i]].short_name) + 1;
    char *pattern = KJ_NEW(char, size), *at = pattern;
    for (size_t i = 0; i < group->kernel_count; i++) {
        if (result->kernels[group->kernels[i]].activity == KJ_TRANSFER ||
            has_earlier_namesake(result, group, i))
            continue;
        if (at > pattern)
            *at++ = '|';
        for (const char *name = result->kernels[group->kernels[i]].short_name;
             *name && *name != '<'; name++) {
            if (strchr("\\^$.|?*+()[]{}", *name))
                *at++ = '\\';
            *at++ = *name;
        }
    }
    char *word = *pattern ? kj_shell_word(pattern) : NULL;
    free(pattern);
    return word;
}

static void print_group(FILE *out, const struct kj_result *result, const struct kj_group_row *group)
{
    char *names = kj_group_names(result, group, MOST_NAMED), *pattern = pattern_for(result, group);
    char *sentence = kj_format("%s run together, so the sensor cannot tell them apart.", names);
    kj_print_paragraph(out, "  ", sentence);
    const char *program = kj_recording_fact(result->recording, "command");
    char *command = kj_format("kerjoule bench%s%s -- %s", pattern ? " --kernel " : "",
                              pattern ? pattern : "", program ? program : "PROGRAM");
    char *printable = kj_printable_text(command);
    fprintf(out, "  To measure each: %s\n", printable);
    free(printable);
    free(command);
    free(sentence);
    free(pattern);
    free(names);
}

void kj_print_groups(FILE *out, const struct kj_result *result)
{
    for (size_t i = 0; i < result->group_count && i < MOST_NAMED; i++)
        print_group(out, result, &result->groups[i]);
    if (result->group_count > MOST_NAMED)
        fprintf(out, "  The same holds for %zu more groups.\n", result->group_count - MOST_NAMED);
    if (result->group_count)
        fputc('\n', out);
}
