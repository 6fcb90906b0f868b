/* The sequential matrix product that heddle gets. */
#include "product.h"

static void multiply(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, usual_order);
    size_t count = (size_t)n * n;
    double *a = bench_doubles(count, 0, 1), *b = bench_doubles(count, 0, 1), *c = bench_alloc(count, sizeof *c);
    double start = bench_clock();
    multiply(n, a, b, c);
    return report_product(bench_clock() - start, n, c);
}
