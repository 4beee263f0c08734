/* The sensors, and what is known of the machine. */
#include "report/html/page.h"

enum { MOST_ROWS = 100 };

static void put_status(const struct kj_page *page, size_t index)
{
    FILE *out = page->out;
    const struct kj_sensor_use *use = &page->result->uses[index];
    fprintf(out, "<td class=words>%s", kj_verdict_name(use->verdict));
    if (use->verdict == KJ_INSIDE || use->verdict == KJ_REPEATS) {
        fputc(' ', out);
        kj_html_text(out, page->result->uses[use->other].info->name, KJ_NAME_COLUMNS);
    }
    if (use->verdict == KJ_COUNTED && use->info->gain_error > 0)
        fprintf(out, "; its gain may be off by %.0f %%, which the intervals leave out",
                100 * use->info->gain_error);
}

static void put_sensors(const struct kj_page *page)
{
    FILE *out = page->out;
    size_t rows = 0;
    for (size_t i = 0; i < page->result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &page->result->sensors[i];
        const struct kj_sensor_use *use = &page->result->uses[i];
        if (use->verdict == KJ_NOT_ENERGY || rows++ >= MOST_ROWS)
            continue;
        if (rows == 1) {
            fputs("<section id=sensors><h2>Sensors</h2>", out);
            kj_html_start_table(out, "sensors",
                                (const char *[]){"Sensor", "Covers", "Power", "Energy", "", NULL});
        }
        fputs("<tr><td>", out);
        kj_html_text(out, use->info->name, KJ_NAME_COLUMNS);
        fprintf(out, "<td>%s", kj_scope_name(use->info->scope));
        kj_html_cell(out, kj_figure(sensor->energy_j / sensor->duration_s, "W"));
        kj_html_cell(out, kj_figure(sensor->energy_j, "J"));
        put_status(page, i);
    }
    kj_html_more_rows(out, rows, MOST_ROWS);
    if (rows) {
        kj_html_end_table(out);
        fputs("</section>\n", out);
    }
}

void kj_html_details(const struct kj_page *page)
{
    const struct kj_recording *recording = page->result->recording;
    FILE *out = page->out;
    put_sensors(page);
    fputs("<footer><dl>", out);
    for (size_t i = 0; i < recording->fact_count && i < MOST_ROWS; i++) {
        fputs("<dt>", out);
        kj_html_text(out, recording->facts[i].key, KJ_NAME_COLUMNS);
        fputs("<dd>", out);
        kj_html_text(out, recording->facts[i].value, KJ_SENTENCE_COLUMNS);
    }
    fputs("<dt>written by<dd>kerjoule " KJ_VERSION "</dl></footer>\n", out);
}
