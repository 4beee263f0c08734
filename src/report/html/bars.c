#include "report/html/bars.h"

#include <math.h>

double kj_bar_size(const struct kj_bars *table, const struct kj_tally *tally)
{
    return table->by_time ? tally->time_s : tally->energy.joules;
}

static void put_bar(const struct kj_bars *table, const struct kj_tally *tally, int colour,
                    enum kj_basis basis)
{
    FILE *out = table->page->out;
    double per_cent = 100 / table->longest_bar, length = kj_bar_size(table, tally) * per_cent;
    fputs("<td class=bar>", out);
    if (!isfinite(length))
        return;
    fprintf(out,
            "<svg class=\"k%d %s\" height=14 aria-hidden=true><rect y=2 height=10 rx=1.5 "
            "width=\"%.2f%%\"/>",
            colour, basis ? kj_basis_name(basis) : "", fmax(0.2, fmin(100, length)));
    double low = fmax(0, tally->energy.low_j * per_cent), high = tally->energy.high_j * per_cent;
    if (isfinite(high)) {
        fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=7 y2=\"7\"/>", low, fmin(100, high));
        for (int end = 0; end < (high <= 100.01 ? 2 : 1); end++)
            fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=4 y2=\"10\"/>", end ? high : low,
                    end ? high : low);
    }
    fputs("</svg>", out);
}

static void put_energy(FILE *out, struct kj_figure figure, enum kj_basis basis)
{
    struct kj_figure marked;
    snprintf(marked.text, sizeof marked.text, "≈ %s", figure.text);
    kj_html_cell(out, basis == KJ_ESTIMATED && *figure.text != '-' ? marked : figure);
}

void kj_bars_figures(const struct kj_bars *table, const struct kj_tally *tally, bool is_sum,
                     int colour, enum kj_basis basis)
{
    FILE *out = table->page->out;
    kj_html_cell(out, kj_figure_of_count(tally->launches));
    kj_html_cell(out, kj_figure(tally->time_s, "s"));
    if (!table->by_time) {
        put_energy(out, kj_figure(is_sum ? NAN : kj_energy_per_launch(tally), "J"), basis);
        put_energy(out, kj_figure_of_energy(tally->energy, tally->known_s, "W"), basis);
        put_energy(out, kj_figure_of_energy(tally->energy, 1, "J"), basis);
    }
    put_bar(table, tally, colour, basis);
    kj_html_cell(out, kj_figure_of_share(kj_bar_size(table, tally) / table->whole));
    fputc('\n', out);
}

void kj_bars_start(const struct kj_bars *table, const char *what, const char *count)
{
    if (table->by_time)
        kj_html_start_table(table->page->out, "energy by-time",
                            (const char *[]){what, count, "Time", "", "Share", NULL});
    else
        kj_html_start_table(table->page->out, "energy",
                            (const char *[]){what, count, "Time", "Each", "Power", "Energy",
                                             "with its 95 % interval", "Share", NULL});
}

void kj_bars_admit(struct kj_bars *table, const struct kj_tally *tally)
{
    table->longest_bar =
        fmax(table->longest_bar, fmax(kj_bar_size(table, tally), tally->energy.high_j));
}

void kj_bars_start_row(FILE *out, enum kj_basis basis)
{
    fprintf(out, "<tr%s><td><div>", basis == KJ_ESTIMATED ? " class=estimated" : "");
}

void kj_bars_end_name(FILE *out, enum kj_basis basis)
{
    if (basis != KJ_NO_BASIS)
        fprintf(out, "<span class=\"tag %s\">%s</span>", kj_basis_name(basis),
                kj_basis_name(basis));
    fputs("</div>", out);
}
