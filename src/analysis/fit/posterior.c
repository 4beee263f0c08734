#include "analysis/fit/posterior.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

/* A Gaussian factor on one unknown that stands in for its bounds. */
struct site {
    double precision, pull;
};

static double solve(const struct kj_equations *equations, const struct kj_prior *prior,
                    double inflation, const struct site *sites, struct kj_posterior *posterior)
{
    size_t size = prior->size;
    for (size_t i = 0; i < size; i++) {
        posterior->step[i] = equations->vector[i] / inflation + sites[i].pull;
        for (size_t j = 0; j < size; j++) {
            size_t at = i * size + j;
            posterior->factor[at] = equations->matrix[at] / inflation + prior->precision[at];
            posterior->step[i] += prior->precision[at] * prior->beliefs[j].mean;
        }
        posterior->factor[i * size + i] += sites[i].precision;
    }
    double log_determinant = kj_factor(posterior->factor, size);
    kj_factor_solve(posterior->factor, size, posterior->step);
    return log_determinant;
}

static struct kj_posterior reserve(size_t size)
{
    return (struct kj_posterior){
        .size = size, .step = KJ_NEW(double, size), .factor = KJ_NEW(double, size *size)};
}

/* Pins what lies beyond a bound with a stiff spring, and lets go of what pulls inwards. */
static bool repin(const struct kj_equations *equations, const struct kj_prior *prior,
                  const double *step, struct site *sites)
{
    bool changed = false;
    for (size_t i = 0; i < prior->size; i++) {
        double bounded = kj_clamp(step[i], prior->beliefs[i].low, prior->beliefs[i].high);
        size_t at = i * prior->size + i;
        double stiffness =
            bounded == step[i] ? 0 : 1e6 * (equations->matrix[at] + prior->precision[at]);
        changed |= stiffness != sites[i].precision;
        sites[i] = (struct site){stiffness, stiffness * bounded};
    }
    return changed;
}

void kj_posterior_mode(const struct kj_equations *equations, const struct kj_prior *prior,
                       struct kj_posterior *posterior)
{
    size_t size = prior->size;
    *posterior = reserve(size);
    struct site *sites = KJ_NEW(struct site, size);
    posterior->occam = solve(equations, prior, 1, sites, posterior) - prior->log_determinant;
    double *step = posterior->step;
    for (int round = 0; round < 10 && repin(equations, prior, step, sites); round++)
        solve(equations, prior, 1, sites, posterior);
    for (size_t i = 0; i < size; i++)
        step[i] = kj_clamp(step[i], prior->beliefs[i].low, prior->beliefs[i].high);
    posterior->cost = equations->squares + kj_prior_cost(prior, step);
    for (size_t i = 0; i < size; i++)
        posterior->cost +=
            step[i] * (cblas_ddot((int)size, equations->matrix + i * size, 1, step, 1) -
                       2 * equations->vector[i]);
    free(sites);
}

/* Mean and variance of a unit normal between two bounds. */
static void cut_normal(double low, double high, double *mean, double *variance)
{
    if (low + high < 0) {
        cut_normal(-high, -low, mean, variance);
        *mean = -*mean;
        return;
    }
    if (low > 20) { /* so far out, the tail is exponential */
        *mean = low + fmin(1 / low, (high - low) / 2);
        *variance = kj_square(*mean - low);
        return;
    }
    low = fmax(low, -30);
    high = fmin(high, 40);
    double mass = (erfc(low / M_SQRT2) - erfc(high / M_SQRT2)) * sqrt(M_PI / 2);
    double at_low = exp(-low * low / 2) / mass, at_high = exp(-high * high / 2) / mass;
    *mean = at_low - at_high;
    *variance = kj_clamp(1 + low * at_low - high * at_high - *mean * *mean, 1e-6, 1);
}

/* One step of expectation propagation. Returns how far the mean is to move, in its own sd. */
static double update_site(const struct kj_belief *belief, double mean, double variance,
                          struct site *site)
{
    double others = 1 / variance - site->precision;
    if (!(others > 0) || (isinf(belief->low) && isinf(belief->high)))
        return 0;
    double centre = (mean / variance - site->pull) / others, sd = 1 / sqrt(others), shift, shrink;
    cut_normal((belief->low - centre) / sd, (belief->high - centre) / sd, &shift, &shrink);
    double target = centre + shift * sd, precision = others / fmax(shrink, 1e-8);
    const double pace = 0.7;
    site->precision += pace * (precision - others - site->precision);
    site->pull += pace * (precision * target - others * centre - site->pull);
    return fabs(target - mean) * sqrt(precision) + fabs(log(precision * variance)) / 2;
}

void kj_posterior_spread(const struct kj_equations *equations, const struct kj_prior *prior,
                         double inflation, struct kj_posterior *posterior)
{
    size_t size = prior->size;
    *posterior = reserve(size);
    struct site *sites = KJ_NEW(struct site, size);
    double moved = INFINITY;
    for (int round = 0; round < 25 && moved > 0.03; round++) {
        solve(equations, prior, inflation, sites, posterior);
        kj_factor_invert(posterior->factor, size);
        moved = 0;
        for (size_t i = 0; i < size; i++)
            moved = fmax(moved, update_site(&prior->beliefs[i], posterior->step[i],
                                            posterior->factor[i * size + i], &sites[i]));
    }
    solve(equations, prior, inflation, sites, posterior);
    free(sites);
}

void kj_posterior_draw(const struct kj_posterior *posterior, size_t first, size_t index,
                       uint64_t *seed, double *offsets)
{
    for (size_t i = 0; i < posterior->size; i++)
        offsets[i] = index % 2 ? -offsets[i] : i < first ? 0 : kj_random_normal(seed);
    if (index % 2 == 0)
        kj_factor_colour(posterior->factor, posterior->size, offsets);
}

double kj_noise_inflation(const struct kj_model *model, const struct kj_equations *equations,
                          const struct kj_prior *prior)
{
    size_t size = prior->size;
    int n = (int)size;
    struct kj_posterior plain = reserve(size);
    struct site *sites = KJ_NEW(struct site, size);
    solve(equations, prior, 1, sites, &plain);
    kj_factor_invert(plain.factor, size);
    double *gains = KJ_NEW(double, size *size); /* of each unknown's estimate on each true value */
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, plain.factor, n,
                equations->matrix, n, 0, gains, n);
    double spare = (double)model->count, seen = 0, expected = 1e-9;
    for (size_t i = 0; i < size; i++)
        spare -= gains[i * size + i];
    for (size_t i = 0; i < model->slot_count; i++) {
        const double *covariances = plain.factor + i * size;
        expected += cblas_ddot(n, gains + i * size, 1, covariances, 1) / covariances[i];
        for (size_t stretch = 0; stretch < equations->stretch_count; stretch++)
            seen += kj_square(cblas_ddot(n, covariances, 1, equations->pulls + stretch * size, 1)) /
                    covariances[i];
    }
    free(gains);
    free(sites);
    kj_posterior_free(&plain);
    spare = fmax(spare, 1);
    double scatter = fmax(equations->squares / (double)model->count, seen / expected);
    /* The last factor widens a normal interval to Student's. */
    return fmax(1, scatter * (double)model->count / spare) * (1 + 2.5 / spare);
}

void kj_posterior_free(struct kj_posterior *posterior)
{
    free(posterior->step);
    free(posterior->factor);
}
