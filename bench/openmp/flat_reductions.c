/* Many short parallel counts. The size is their number. */
#include <omp.h>

#include "../programs/bench.h"

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 100000);
    double *x = bench_doubles(2048, 0, 1);
    int count = 0;
    double start = bench_clock();
    for (int round = 0; round < n; round++)
#pragma omp parallel for reduction(+ : count)
        for (int i = 0; i < 2048; i++)
            count += x[i] < 0.1;
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_ints(&count, 1);
    return bench_finish();
}
