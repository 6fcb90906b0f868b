/* Turns independent noise into draws of correlated asset returns. The size is the number of draws.
   Register block: a triangular product of VLAs, of odd order. */
#include "bench.h"

static void correlate(int draws, int assets, const double mean[assets], double root[assets][assets],
                      double noise[draws][assets], double returns[draws][assets])
{
    for (int d = 0; d < draws; d++) {
        for (int a = 0; a < assets; a++) {
            returns[d][a] = mean[a];
            for (int b = 0; b <= a; b++)
                returns[d][a] += root[a][b] * noise[d][b];
        }
    }
}

int main(int argc, char **argv)
{
    int draws = bench_size(argc, argv, 3001), assets = bench_param(503);
    size_t count = (size_t)draws * assets;
    double *mean = bench_doubles(assets, 0, 0.1);
    double (*root)[assets] = (void *)bench_doubles((size_t)assets * assets, 0, 0.05);
    double (*noise)[assets] = (void *)bench_doubles(count, -1, 1);
    double (*returns)[assets] = bench_alloc(draws, sizeof *returns);

    double start = bench_clock();
    correlate(draws, assets, mean, root, noise, returns);
    double seconds = bench_clock() - start;

    bench_report(seconds, (assets + 1.0) * count, sizeof(double), 16.0 * count + 4.0 * assets * assets);
    bench_digest_doubles((double *)returns, count);
    return bench_finish();
}
