/* A parallel loop over rows, each with a parallel loop of its own. The size is the number of sweeps. */
#include <omp.h>

#include "../programs/bench.h"

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 50);
    double *grid = bench_doubles(64 * 256, 0, 1);
    omp_set_max_active_levels(2);
    double start = bench_clock();
    for (int sweep = 0; sweep < n; sweep++)
#pragma omp parallel for
        for (int row = 0; row < 64; row++)
#pragma omp parallel for
            for (int i = 256 * row; i < 256 * (row + 1); i++)
                grid[i] = 0.5 * grid[i] + 1;
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_doubles(grid, 64 * 256);
    return bench_finish();
}
