#include "cli/calibrate/outcome.h"

#include "analysis/fit/numbers.h"
#include "cli/calibrate/device.h"
#include "cli/responses.h"
#include "os/memory.h"
#include "report/figures.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_EXPLAINED 0.5    /* of the readings' variance */
#define LEAST_CONTRAST 1.03    /* between the powers of the two kernels */
#define CONVERTER_RANGE_HZ 1.5 /* many times what a board's rate drifts by as it warms */

/* An earlier calibration must not shape the new one. */
static struct kj_response profile_of(void *context, const struct kj_sensor_info *sensor)
{
    (void)context;
    struct kj_response response;
    struct kj_error error;
    return kj_profile_of(sensor, &response, &error) ? response : KJ_UNKNOWN_RESPONSE;
}

static double explained_share(const struct kj_sensor_row *sensor)
{
    double count = (double)sensor->reading_count, mean_w = 0, variance = 0;
    for (size_t i = 0; i < sensor->reading_count; i++)
        mean_w += sensor->readings[i].watts / count;
    for (size_t i = 0; i < sensor->reading_count; i++)
        variance += kj_square(sensor->readings[i].watts - mean_w) / count;
    return 1 - kj_square(sensor->fit.residual_w) / variance;
}

static bool followed_load(const struct kj_result *result, const struct kj_sensor_row *sensor)
{
    double burn_w = NAN, nap_w = NAN;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const struct kj_tally *tally = &result->kernels[i].tally;
        *(strcmp(result->kernels[i].symbol, KJ_BURN_NAME) == 0 ? &burn_w : &nap_w) =
            tally->energy.joules / tally->known_s;
    }
    return burn_w > LEAST_CONTRAST * nap_w && explained_share(sensor) > LEAST_EXPLAINED;
}

static struct kj_response learned_by(const struct kj_sensor_row *sensor)
{
    struct kj_response response = sensor->fit.response;
    if (response.converter_hz > 0) {
        response.converter_range_hz = CONVERTER_RANGE_HZ;
    } else if (sensor->response.converter_hz > 0) { /* a later run may yet find it */
        response.converter_hz = sensor->response.converter_hz;
        response.snapshot_s = sensor->response.snapshot_s;
    }
    return response;
}

static void print_response(const struct kj_sensor_row *sensor, const char *path)
{
    const struct kj_response *response = &sensor->fit.response;
    char *name = kj_printable_text(sensor->series->info.name), *place = kj_printable_text(path);
    printf("%s\n  delay      %s\n  lag        %s\n  window     %s\n", name,
           kj_figure(response->delay_s, "s").text, kj_figure(response->lag_s, "s").text,
           kj_figure(response->window_s, "s").text);
    if (response->converter_hz > 0)
        printf("  converter  %.2f Hz, in snapshots of %s\n", response->converter_hz,
               kj_figure(response->snapshot_s, "s").text);
    else
        puts("  converter  none found");
    for (size_t i = 0; i < response->host_count; i++) {
        double watts = response->host_w[i], reach_w = 2 * response->host_sd_w[i];
        printf("  CPU        %s per unit of load\n",
               kj_figure_with_interval(watts, fmax(0, watts - reach_w), watts + reach_w, "W").text);
    }
    printf("  saved in   %s\n", place);
    free(place);
    free(name);
}

static bool save_all(const struct kj_result *result, struct kj_error *error)
{
    size_t saved = 0;
    kj_set_error(error, "no sensor measures that OpenCL device. See kerjoule sensors, or choose "
                        "another device with --device");
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[i];
        if (!sensor->fitted)
            continue;
        if (!followed_load(result, sensor)) {
            kj_set_error(error,
                         "the readings of %s did not follow the load, so nothing was saved. Close "
                         "other programs and try again, or give a longer --duration",
                         sensor->series->info.name);
            continue;
        }
        struct kj_response response = learned_by(sensor);
        char *path = kj_save_calibration(&sensor->series->info, &response, error);
        if (!path)
            return false;
        print_response(sensor, path);
        free(path);
        saved++;
    }
    return saved;
}

bool kj_save_calibrations(struct kj_recording *recording, struct kj_error *error)
{
    struct kj_analysis_options options = {
        .skip_s = NAN, .duration_s = NAN, .response_of = profile_of};
    struct kj_result result = {0};
    bool saved = kj_analyse(recording, &options, &result, error) && save_all(&result, error);
    kj_result_free(&result);
    return saved;
}
