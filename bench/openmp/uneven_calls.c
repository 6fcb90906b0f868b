/* The program's own loop over uneven jobs calls a function that heddle can share. The size is that of the largest job. */
#include <omp.h>

#include "../programs/bench.h"

static void settle(int count, double *x)
{
    for (int i = 0; i < count; i++)
        x[i] = exp(-x[i]) * cos(x[i]);
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 400000);
    double *x = bench_doubles(2 * (size_t)n, 0, 1);
    double start = bench_clock();
#pragma omp parallel for schedule(dynamic)
    for (int job = 0; job < 9; job++)
        for (int pass = 0; pass < 20; pass++)
            settle(job ? n / 64 : n, job ? x + n + job * (n / 64) : x);
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_doubles(x, 2 * (size_t)n);
    return bench_finish();
}
