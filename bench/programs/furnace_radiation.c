/* Radiant heat exchange among the wall patches of a furnace. The size is the number of patches.
   Ordered accumulation: LU factorization with partial pivoting over row pointers, then two substitutions. */
#include "bench.h"

static void lu_factor(double **a, int *order, int n)
{
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k + 1; i < n; i++)
            if (fabs(a[i][k]) > fabs(a[pivot][k]))
                pivot = i;
        if (pivot != k) {
            double *row = a[k];
            a[k] = a[pivot];
            a[pivot] = row;
            int index = order[k];
            order[k] = order[pivot];
            order[pivot] = index;
        }
        for (int i = k + 1; i < n; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] * a[k][j];
        }
    }
}

static void lu_solve(double **a, const int *order, int n, const double *b, double *x)
{
    for (int i = 0; i < n; i++) {
        x[i] = b[order[i]];
        for (int j = 0; j < i; j++)
            x[i] -= a[i][j] * x[j];
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++)
            x[i] -= a[i][j] * x[j];
        x[i] /= a[i][i];
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1350);
    double **a = bench_alloc(n, sizeof *a);
    int *order = bench_alloc(n, sizeof *order);
    double *emitted = bench_doubles(n, 1e3, 9e4), *radiosity = bench_alloc(n, sizeof(double));
    /* The matrix is the identity less reflectance times the view factors. */
    for (int i = 0; i < n; i++) {
        double reflectance = bench_random(0.1, 0.7);
        a[i] = bench_doubles(n, 0, 2.0 / n);
        for (int j = 0; j < n; j++)
            a[i][j] = i == j ? 1.0 : -reflectance * a[i][j];
        order[i] = i;
    }

    double start = bench_clock();
    lu_factor(a, order, n);
    lu_solve(a, order, n, emitted, radiosity);
    double seconds = bench_clock() - start;

    bench_report(seconds, 2.0 * n * n * n / 3 + 2.0 * n * n, sizeof(double), 16.0 * n * n);
    bench_digest_doubles(radiosity, n);
    return bench_finish();
}
