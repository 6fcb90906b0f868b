/* The Bayesian evidence for a Weibull model of lifetimes, by the midpoint rule over its two parameters.
   The size is the number of points along each.
   Ordered fold: one floating-point sum of costly terms that call libm. */
#include "bench.h"

static double log_likelihood(double shape, double scale, int n, const double *lifetime)
{
    double sum = 0.0;
    for (int i = 0; i < n; i++) {
        double z = lifetime[i] / scale;
        sum += log(shape / scale) + (shape - 1.0) * log(z) - pow(z, shape);
    }
    return sum;
}

/* The prior is uniform: shape from 0.5 to 3, scale from 1 to 6. */
static double evidence(int points, int n, const double *lifetime)
{
    double total = 0.0;
    for (int a = 0; a < points; a++) {
        double shape = 0.5 + 2.5 * (a + 0.5) / points;
        for (int b = 0; b < points; b++) {
            double scale = 1.0 + 5.0 * (b + 0.5) / points;
            total += exp(log_likelihood(shape, scale, n, lifetime));
        }
    }
    return total / points / points;
}

int main(int argc, char **argv)
{
    int points = bench_size(argc, argv, 700), n = bench_param(25);
    double *lifetime = bench_doubles(n, 0.5, 6);

    double start = bench_clock();
    double result = evidence(points, n, lifetime);
    double seconds = bench_clock() - start;

    bench_report(seconds, (7.0 * n + 8) * points * points, sizeof(double), 8.0 * n);
    bench_digest_doubles(&result, 1);
    return bench_finish();
}
