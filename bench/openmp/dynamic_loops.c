/* Loops whose small iterations are handed out one by one. The size is their number. */
#include <omp.h>

#include "../programs/bench.h"

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1000);
    double *x = bench_doubles(2048, 0, 1);
    double start = bench_clock();
#pragma omp parallel
    for (int round = 0; round < n; round++)
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2048; i += 2)
            x[i] = sqrt(x[i] + x[i + 1]);
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_doubles(x, 2048);
    return bench_finish();
}
