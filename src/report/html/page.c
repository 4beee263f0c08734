/* One file that needs no script and no network. docs/pictures.md describes it. */
#include "report/html/page.h"

#include "os/memory.h"
#include "report/findings.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_SENTENCES = 40, MOST_DEVICES_NAMED = 3 };

/* A kernel has the same colour on every device. */
static uint8_t *choose_colours(const struct kj_result *result)
{
    const char *symbols[KJ_COLOURS];
    uint8_t *colours = KJ_NEW(uint8_t, result->kernel_count), taken = 0;
    for (size_t rank = 0; rank < result->kernel_count; rank++) {
        const char *symbol = result->kernels[result->ranking[rank]].symbol;
        uint8_t colour = 0;
        while (colour < taken && strcmp(symbols[colour], symbol) != 0)
            colour++;
        if (colour == taken && taken < KJ_COLOURS)
            symbols[taken++] = symbol;
        colours[result->ranking[rank]] = colour;
    }
    return colours;
}

static void put_title(const struct kj_page *page)
{
    const char *command = kj_recording_fact(page->result->recording, "command");
    char *title = kj_copy_text(command ? command : "Energy report");
    for (char *at = title; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    kj_html_text(page->out, title, KJ_NAME_COLUMNS);
    free(title);
}

static void put_byline(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    FILE *out = page->out;
    fputs("<p class=byline><b>kerjoule</b>", out);
    for (size_t i = 0, named = 0; i < result->device_count && named < MOST_DEVICES_NAMED; i++) {
        if (!result->devices[i].used || !*result->devices[i].name)
            continue;
        fputs("<span>", out);
        kj_html_text(out, result->devices[i].name, KJ_NAME_COLUMNS);
        fputs("</span>", out);
        named++;
    }
    double start_s = result->recording->wall_s + result->window.from_s;
    char date[40];
    struct tm *parts = start_s > 0 && start_s < 1e11 ? gmtime(&(time_t){(time_t)start_s}) : NULL;
    if (parts && strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", parts))
        fprintf(out, "<span>%s</span>", date);
    if (result->partial)
        fputs("<span class=\"tag estimated\">partial</span>", out);
    fputs("</p>", out);
}

static void put_total(FILE *out, const char *name, struct kj_figure figure)
{
    if (strcmp(figure.text, "-") == 0)
        return;
    fprintf(out, "<div><dt>%s<dd>", name);
    kj_html_text(out, figure.text, KJ_NAME_COLUMNS);
    fputs("</div>", out);
}

static void put_header(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    FILE *out = page->out;
    fputs("<header>", out);
    put_byline(page);
    fputs("<h1>", out);
    put_title(page);
    fputs("</h1><dl class=totals>", out);
    put_total(out, "Measured energy",
              isnan(result->energy_j) ? (struct kj_figure){"unknown"}
                                      : kj_figure(result->energy_j, "J"));
    put_total(out, "Time", kj_figure(result->duration_s, "s"));
    put_total(out, "Mean power", kj_figure(result->energy_j / result->duration_s, "W"));
    int64_t launches = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        launches += result->kernels[i].tally.launches;
    if (launches) {
        if (result->outside_j < result->energy_j)
            put_total(out, "Spent in kernels",
                      kj_figure_of_share(1 - result->outside_j / result->energy_j));
        put_total(out, "Launches", kj_figure_of_count(launches));
    }
    fputs("</dl></header>\n", out);
}

static void put_findings(const struct kj_page *page)
{
    FILE *out = page->out;
    for (size_t i = 0; i < page->diagnosis->finding_count && i < MOST_SENTENCES; i++) {
        struct kj_wording wording =
            kj_word_finding(page->result, page->diagnosis, &page->diagnosis->findings[i]);
        fputs("<article class=finding><h2>", out);
        kj_html_text(out, wording.summary, KJ_SENTENCE_COLUMNS);
        fputs("</h2><p>", out);
        kj_html_text(out, wording.evidence, KJ_SENTENCE_COLUMNS);
        fputs("<p><b>Next</b> ", out);
        kj_html_text(out, wording.next_step, KJ_SENTENCE_COLUMNS);
        fputs("</article>\n", out);
        kj_wording_free(&wording);
    }
}

static void put_warnings(const struct kj_page *page)
{
    size_t count = page->result->warning_count;
    for (size_t i = 0; i < count && i < MOST_SENTENCES; i++) {
        fputs("<p class=warning>", page->out);
        kj_html_text(page->out, page->result->warnings[i], KJ_SENTENCE_COLUMNS);
        fputs("</p>\n", page->out);
    }
    if (count > MOST_SENTENCES)
        fprintf(page->out, "<p class=warning>The table format lists %zu more warnings.</p>\n",
                count - MOST_SENTENCES);
}

void kj_write_html(FILE *out, const struct kj_result *result,
                   __attribute__((unused)) const struct kj_report_options *options)
{
    struct kj_page page = {out, result, result->diagnosis, choose_colours(result)};
    fputs("<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
          "<meta http-equiv=Content-Security-Policy "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    put_title(&page);
    fprintf(out, " · kerjoule</title>\n<style>\n%s</style>\n<main>\n", kj_html_style);
    put_header(&page);
    put_findings(&page);
    put_warnings(&page);
    kj_html_timeline(&page);
    kj_html_energies(&page);
    kj_html_splits(&page);
    kj_html_regions(&page);
    kj_html_efficiency(&page);
    kj_html_replays(&page);
    kj_html_close_up(&page);
    kj_html_durations(&page);
    kj_html_details(&page);
    fputs("</main></html>\n", out);
    free(page.colours);
}
