#include "os/memory.h"
#include "report/html/page.h"
#include "report/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void kj_html_text(FILE *out, const char *text, int columns)
{
    char *fitted = kj_fitted_text(text, columns);
    for (const char *at = fitted; *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(fitted);
}

/* Where a name first differs from that of a heavy kernel which would look the same once cut; 0 if
 * there is none. */
static size_t telling_part(const struct kj_result *result, const char *name, int columns)
{
    enum { COMPARED = 32 };
    char *cut = kj_fitted_text(name, columns);
    size_t at = 0;
    for (size_t rank = 0; !at && rank < result->kernel_count && rank < COMPARED; rank++) {
        const char *other = result->kernels[result->ranking[rank]].short_name;
        char *other_cut = kj_fitted_text(other, columns);
        if (strcmp(cut, other_cut) == 0 && strcmp(name, other) != 0)
            while (name[at] && name[at] == other[at])
                at++;
        free(other_cut);
    }
    free(cut);
    while (at && name[at - 1] != '_')
        at--;
    return at;
}

void kj_html_kernel(const struct kj_page *page, uint32_t kernel, int columns)
{
    const struct kj_kernel_row *row = &page->result->kernels[kernel];
    fprintf(page->out, "<span class=\"name k%d\" title=\"", page->colours[kernel]);
    kj_html_text(page->out, row->name, 400);
    fputs("\">", page->out);
    const char *name = row->short_name;
    size_t head = strcspn(name, "_"), rest = telling_part(page->result, name, columns);
    char *label =
        rest > head + 1 ? kj_format("%.*s…%s", (int)head, name, name + rest) : kj_copy_text(name);
    kj_html_text(page->out, label, columns);
    free(label);
    fputs("</span>", page->out);
}

struct kj_figure kj_figure_of_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct kj_figure figure = {""};
    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            figure.text[at++] = ',';
        figure.text[at++] = digits[i];
    }
    return figure;
}

void kj_html_start_table(FILE *out, const char *class, const char *const *headings)
{
    fprintf(out, "<div class=scroll><table class=\"%s\"><thead><tr>", class);
    for (; *headings; headings++)
        fprintf(out, "<th>%s", *headings);
    fputs("<tbody>\n", out);
}

void kj_html_more_rows(FILE *out, size_t count, size_t shown)
{
    if (count > shown)
        fprintf(out, "<tr class=rest><td>%zu more", count - shown);
}

void kj_html_end_table(FILE *out)
{
    fputs("</table></div>\n", out);
}

void kj_html_cell(FILE *out, struct kj_figure figure)
{
    fputs("<td>", out);
    kj_html_text(out, strcmp(figure.text, "-") ? figure.text : "–", KJ_NAME_COLUMNS);
}
