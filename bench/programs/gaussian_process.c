/* Fits a Gaussian process: factors the kernel matrix and whitens the observations.
   The size is the number of observations.
   Register block: a Cholesky factorization by columns, in a flat array. */
#include "bench.h"

static double dot(int n, const double *x, const double *y)
{
    double sum = 0.0;
    for (int k = 0; k < n; k++)
        sum += x[k] * y[k];
    return sum;
}

static void factor(int n, const double *kernel, double *lower)
{
    for (int j = 0; j < n; j++) {
        double pivot = sqrt(kernel[j * n + j] - dot(j, &lower[j * n], &lower[j * n]));
        lower[j * n + j] = pivot;
        for (int i = j + 1; i < n; i++)
            lower[i * n + j] = (kernel[i * n + j] - dot(j, &lower[i * n], &lower[j * n])) / pivot;
    }
}

static void whiten(int n, const double *lower, double *y)
{
    for (int i = 0; i < n; i++)
        y[i] = (y[i] - dot(i, &lower[i * n], y)) / lower[i * n + i];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1400);
    double *x = bench_doubles(n, 0, 20), *y = bench_doubles(n, -1, 1);
    double *kernel = bench_alloc((size_t)n * n, sizeof *kernel);
    double *lower = bench_alloc((size_t)n * n, sizeof *lower);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            kernel[i * n + j] = 1.0 / (1.0 + (x[i] - x[j]) * (x[i] - x[j]));
        kernel[i * n + i] += 0.1;
    }

    double start = bench_clock();
    factor(n, kernel, lower);
    whiten(n, lower, y);
    double seconds = bench_clock() - start;

    bench_report(seconds, (n / 3.0 + 1.5) * n * n, sizeof(double), 8.0 * n * n);
    bench_digest_doubles(lower, (size_t)n * n);
    bench_digest_doubles(y, n);
    return bench_finish();
}
