/* Smoothing of many growth curves by a second-difference penalty, with the penalty's weight chosen on held-out days.
   The size is the number of curves. Each fit solves a five-band system in shared scratch arrays. */
#include "bench.h"

/* Solves (W + lambda D'D) z = W y by an LDL' factorization. d, c and e are scratch, and n is at least 4. */
static void smooth(int n, const double *y, const double *w, double lambda, double *z, double *d, double *c, double *e)
{
    d[0] = w[0] + lambda;
    c[0] = -2 * lambda / d[0];
    e[0] = lambda / d[0];
    z[0] = w[0] * y[0];
    d[1] = w[1] + 5 * lambda - d[0] * c[0] * c[0];
    c[1] = (-4 * lambda - d[0] * c[0] * e[0]) / d[1];
    e[1] = lambda / d[1];
    z[1] = w[1] * y[1] - c[0] * z[0];
    for (int i = 2; i < n; i++) {
        double diagonal = i < n - 2 ? 6 : i == n - 2 ? 5 : 1;
        double beside = i < n - 2 ? -4 : -2;
        d[i] = w[i] + diagonal * lambda - c[i - 1] * c[i - 1] * d[i - 1] - e[i - 2] * e[i - 2] * d[i - 2];
        c[i] = (beside * lambda - d[i - 1] * c[i - 1] * e[i - 1]) / d[i];
        e[i] = lambda / d[i];
        z[i] = w[i] * y[i] - c[i - 1] * z[i - 1] - e[i - 2] * z[i - 2];
    }
    z[n - 1] /= d[n - 1];
    z[n - 2] = z[n - 2] / d[n - 2] - c[n - 2] * z[n - 1];
    for (int i = n - 3; i >= 0; i--)
        z[i] = z[i] / d[i] - c[i] * z[i + 1] - e[i] * z[i + 2];
}

static void fit_curves(int curves, int days, int trials, const double *height, const double *weight, double *fitted, double *chosen)
{
    double *d = malloc(days * sizeof *d), *c = malloc(days * sizeof *c), *e = malloc(days * sizeof *e);
    double *z = malloc(days * sizeof *z), *training = malloc(days * sizeof *training);
    if (!d || !c || !e || !z || !training) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    for (int s = 0; s < curves; s++) {
        const double *y = height + (size_t)s * days, *w = weight + (size_t)s * days;
        for (int i = 0; i < days; i++)
            training[i] = i % 5 == 2 ? 0.0 : w[i];
        double lambda = 1.0, best_lambda = 1.0, best_error = INFINITY;
        for (int t = 0; t < trials; t++) {
            smooth(days, y, training, lambda, z, d, c, e);
            double error = 0.0;
            for (int i = 2; i < days; i += 5)
                error += w[i] * (y[i] - z[i]) * (y[i] - z[i]);
            if (error < best_error) {
                best_error = error;
                best_lambda = lambda;
            }
            lambda *= 6.0;
        }
        smooth(days, y, w, best_lambda, fitted + (size_t)s * days, d, c, e);
        chosen[s] = best_lambda;
    }
    free(d);
    free(c);
    free(e);
    free(z);
    free(training);
}

int main(int argc, char **argv)
{
    int curves = bench_size(argc, argv, 4000), days = bench_param(365), trials = bench_param(8);
    size_t count = (size_t)curves * days;
    double *height = bench_doubles(count, -4, 4), *weight = bench_doubles(count, 0.5, 1.5);
    double *fitted = bench_alloc(count, sizeof *fitted), *chosen = bench_alloc(curves, sizeof *chosen);
    for (int s = 0; s < curves; s++) {
        double adult = bench_random(60, 140), spurt = bench_random(100, 250), span = bench_random(8, 50);
        for (int i = 0; i < days; i++)
            height[(size_t)s * days + i] += adult / (1 + exp((spurt - i) / span));
    }

    double start = bench_clock();
    fit_curves(curves, days, trials, height, weight, fitted, chosen);
    double seconds = bench_clock() - start;

    bench_report(seconds, (24.0 * (trials + 1) + 0.8 * trials) * count, sizeof(double), 24.0 * count + 8.0 * curves);
    bench_digest_doubles(fitted, count);
    bench_digest_doubles(chosen, curves);
    return bench_finish();
}
