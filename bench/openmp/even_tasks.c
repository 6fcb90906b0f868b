/* A task for each call of a doubly recursive function, with no cut-off. The size is its argument. */
#include <omp.h>

#include "../programs/bench.h"

static int paths(int n)
{
    if (n < 2)
        return 1;
    int near, far;
#pragma omp task shared(near)
    near = paths(n - 1);
#pragma omp task shared(far)
    far = paths(n - 2);
#pragma omp taskwait
    return near + far;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 29);
    int count;
    double start = bench_clock();
#pragma omp parallel
#pragma omp single
    count = paths(n);
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_ints(&count, 1);
    return bench_finish();
}
