/* The parts of sensors that the CPU and a GPU share. */
#include "report/html/page.h"
#include "report/split.h"

static void put_split(const struct kj_page *page, const struct kj_split *split)
{
    FILE *out = page->out;
    fputs("<h3>", out);
    kj_html_text(out, page->result->uses[split->sensor].info->name, KJ_NAME_COLUMNS);
    fprintf(out, "%s</h3>", split->separable ? "" : " (cannot tell)");
    kj_html_start_table(out, "figures",
                        (const char *[]){"Part", "Mean power", "Energy", "Share", NULL});
    for (size_t i = 0; i < KJ_SPLIT_PARTS; i++) {
        struct kj_split_part part = kj_split_part(page->result, split, i);
        fprintf(out, "<tr><td><div>%s</div>", part.name);
        for (size_t j = 0; j < KJ_SPLIT_CELLS; j++)
            kj_html_cell(out, part.cells[j]);
    }
    kj_html_end_table(out);
}

void kj_html_splits(const struct kj_page *page)
{
    if (!page->result->split_count)
        return;
    fprintf(page->out, "<section id=splits><h2>GPU, CPU and idle</h2><p class=note>%s</p>\n",
            kj_split_note);
    for (size_t i = 0; i < page->result->split_count && i < KJ_MOST_DEVICES_DRAWN; i++)
        put_split(page, &page->result->splits[i]);
    fputs("</section>\n", page->out);
}
