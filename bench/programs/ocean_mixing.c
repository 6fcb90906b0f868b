/* Implicit vertical mixing of temperature in ocean columns. The size is the number of columns.
   Lanes: a tridiagonal solver for each column, with scratch arrays that the columns reuse. */
#include "bench.h"

/* mixing[k] couples levels k and k + 1. No heat crosses the surface or the floor. */
static void mix_column(int levels, double dt, const double *mixing, double *temp, double *upper, double *rhs)
{
    double below = dt * mixing[0];
    upper[0] = -below / (1.0 + below);
    rhs[0] = temp[0] / (1.0 + below);
    for (int k = 1; k < levels; k++) {
        double above = dt * mixing[k - 1];
        below = k < levels - 1 ? dt * mixing[k] : 0.0;
        double scale = 1.0 / (1.0 + above + below + above * upper[k - 1]);
        upper[k] = -below * scale;
        rhs[k] = (temp[k] + above * rhs[k - 1]) * scale;
    }
    temp[levels - 1] = rhs[levels - 1];
    for (int k = levels - 2; k >= 0; k--)
        temp[k] = rhs[k] - upper[k] * temp[k + 1];
}

static void mix_ocean(int columns, int levels, int steps, double dt, const double *mixing, double *temp)
{
    double upper[levels], rhs[levels];
    for (int step = 0; step < steps; step++)
        for (int c = 0; c < columns; c++)
            mix_column(levels, dt, mixing + c * levels, temp + c * levels, upper, rhs);
}

int main(int argc, char **argv)
{
    int columns = bench_size(argc, argv, 16000), levels = bench_param(75), steps = bench_param(30);
    size_t cells = (size_t)columns * levels;
    double *mixing = bench_doubles(cells, 1e-5, 1e-3);
    double *temp = bench_doubles(cells, 2, 25);

    double start = bench_clock();
    mix_ocean(columns, levels, steps, 900.0, mixing, temp);
    double seconds = bench_clock() - start;

    bench_report(seconds, 13.0 * cells * steps, sizeof(double), 24.0 * cells);
    bench_digest_doubles(temp, cells);
    return bench_finish();
}
