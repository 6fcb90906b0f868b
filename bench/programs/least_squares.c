/* Linear regression by modified Gram-Schmidt QR. The size is the number of observations.
   Ordered accumulation: a QR factorization in place, over flat arrays with index macros. */
#include "bench.h"

#define X(i, j) x[(size_t)(j) * m + (i)]
#define R(i, j) r[(i) * n + (j)]

/* x is m by n, stored by columns, and is overwritten by Q. */
static void factor(int m, int n, double *x, double *r)
{
    for (int k = 0; k < n; k++) {
        double norm = 0.0;
        for (int i = 0; i < m; i++)
            norm += X(i, k) * X(i, k);
        R(k, k) = sqrt(norm);
        for (int i = 0; i < m; i++)
            X(i, k) /= R(k, k);
        for (int j = k + 1; j < n; j++) {
            R(k, j) = 0.0;
            for (int i = 0; i < m; i++)
                R(k, j) += X(i, k) * X(i, j);
            for (int i = 0; i < m; i++)
                X(i, j) -= R(k, j) * X(i, k);
        }
    }
}

int main(int argc, char **argv)
{
    int m = bench_size(argc, argv, 2400), n = m / 4 + 1;
    double *x = bench_doubles((size_t)m * n, -1, 1);
    double *y = bench_doubles(m, 0, 10);
    double *r = bench_alloc((size_t)n * n, sizeof(double));
    double *beta = bench_alloc(n, sizeof(double));

    double start = bench_clock();
    factor(m, n, x, r);
    for (int k = n - 1; k >= 0; k--) {
        double sum = 0.0;
        for (int i = 0; i < m; i++)
            sum += X(i, k) * y[i];
        for (int j = k + 1; j < n; j++)
            sum -= R(k, j) * beta[j];
        beta[k] = sum / R(k, k);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 2.0 * m * n * n + 3.0 * m * n + 1.0 * n * n, sizeof(double), 16.0 * m * n + 4.0 * n * n);
    bench_digest_doubles(r, (size_t)n * n);
    bench_digest_doubles(beta, n);
    return bench_finish();
}
