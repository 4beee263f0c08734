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

void kj_html_kernel(const struct kj_page *page, uint32_t kernel, int columns)
{
    const struct kj_kernel_row *row = &page->result->kernels[kernel];
    fprintf(page->out, "<span class=\"name k%d\" title=\"", page->colours[kernel]);
    kj_html_text(page->out, row->name, 400);
    fputs("\">", page->out);
    kj_html_text(page->out, row->short_name, columns);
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
