/* Dynamic time warping of recordings against a template. The size is the length of a recording.
   Wavefront: dynamic programming in a VLA of doubles. */
#include "bench.h"

static double least_of(double a, double b, double c)
{
    double least = a < b ? a : b;
    return c < least ? c : least;
}

static double warp(int n, int m, const double signal[n], const double template[m], double cost[n][m])
{
    cost[0][0] = fabs(signal[0] - template[0]);
    for (int j = 1; j < m; j++)
        cost[0][j] = cost[0][j - 1] + fabs(signal[0] - template[j]);
    for (int i = 1; i < n; i++) {
        cost[i][0] = cost[i - 1][0] + fabs(signal[i] - template[0]);
        for (int j = 1; j < m; j++)
            cost[i][j] = fabs(signal[i] - template[j]) + least_of(cost[i - 1][j - 1], cost[i - 1][j], cost[i][j - 1]);
    }
    return cost[n - 1][m - 1];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 2500), m = bench_param(2000), recordings = bench_param(30);
    double *template = bench_doubles(m, -1, 1);
    double (*signal)[n] = (void *)bench_doubles((size_t)recordings * n, -1, 1);
    double (*cost)[m] = bench_alloc(n, sizeof *cost);
    double *distance = bench_alloc(recordings, sizeof *distance);

    double start = bench_clock();
    for (int r = 0; r < recordings; r++)
        distance[r] = warp(n, m, signal[r], template, cost);
    double seconds = bench_clock() - start;

    bench_report(seconds, 5.0 * n * m * recordings, sizeof(double), 8.0 * n * (m + recordings));
    bench_digest_doubles(distance, recordings);
    bench_digest_doubles((double *)cost, (size_t)n * m);
    return bench_finish();
}
