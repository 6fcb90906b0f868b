/* The sequential heat stencil that heddle gets. */
#include <string.h>

#include "heat.h"

static double *heat(int n, int steps, double *u, double *next)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                next[i * n + j] = RELAXED(u, i * n + j, n);
        double *old = u;
        u = next;
        next = old;
    }
    return u;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, usual_side);
    double *u = bench_doubles((size_t)n * n, 0, 1), *next = bench_alloc((size_t)n * n, sizeof *next);
    memcpy(next, u, (size_t)n * n * sizeof *u);
    double start = bench_clock();
    u = heat(n, bench_param(usual_steps), u, next);
    return report_heat(bench_clock() - start, n, u);
}
