/* The potential of a charged plate in an earthed frame, by successive over-relaxation.
   The size is the side of the grid.
   Wavefront: sweeps in place, over row pointers. */
#include "bench.h"

static void relax(double **phi, double **charge, int n, double omega, int sweeps)
{
    int sweep, i, j;
    double residual;

    for (sweep = 0; sweep < sweeps; sweep++) {
        for (i = 1; i <= n; i++) {
            for (j = 1; j <= n; j++) {
                residual = 0.25 * (phi[i - 1][j] + phi[i + 1][j] + phi[i][j - 1] + phi[i][j + 1] + charge[i][j]) -
                           phi[i][j];
                phi[i][j] += omega * residual;
            }
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1200), sweeps = bench_param(40);
    double **phi = bench_alloc(n + 2, sizeof *phi), **charge = bench_alloc(n + 2, sizeof *charge);
    for (int i = 0; i < n + 2; i++) {
        phi[i] = bench_alloc(n + 2, sizeof **phi);
        charge[i] = bench_doubles(n + 2, -1, 1);
    }

    double start = bench_clock();
    relax(phi, charge, n, 1.8, sweeps);
    double seconds = bench_clock() - start;

    bench_report(seconds, 8.0 * n * n * sweeps, sizeof(double), 24.0 * n * n);
    for (int i = 0; i < n + 2; i++)
        bench_digest_doubles(phi[i], n + 2);
    return bench_finish();
}
