/* Light in a layered dielectric, by finite differences in time. The size is the number of cells.
   Time tiles: a 1-D stencil of two staggered fields, each updated in place. */
#include "bench.h"

static void propagate(long cells, int steps, const double *response, double *electric, double *magnetic)
{
    const double courant = 0.5;
    for (int t = 0; t < steps; t++) {
        for (long i = 0; i < cells - 1; i++)
            magnetic[i] += courant * (electric[i + 1] - electric[i]);
        for (long i = 1; i < cells - 1; i++)
            electric[i] += response[i] * (magnetic[i] - magnetic[i - 1]);
    }
}

int main(int argc, char **argv)
{
    long cells = bench_size(argc, argv, 2000000);
    int steps = bench_param(200);
    double *response = bench_alloc(cells, sizeof *response);
    double *electric = bench_doubles(cells, -1e-3, 1e-3);
    double *magnetic = bench_alloc(cells, sizeof *magnetic);
    for (long i = 0; i < cells; i++) {
        double phase = (i - cells / 2) / 40.0;
        electric[i] += 1.0 / (1.0 + phase * phase);
        response[i] = i / 100 % 2 ? 0.5 / 2.25 : 0.5;
    }

    double start = bench_clock();
    propagate(cells, steps, response, electric, magnetic);
    double seconds = bench_clock() - start;

    bench_report(seconds, 6.0 * cells * steps, sizeof(double), 40.0 * cells);
    bench_digest_doubles(electric, cells);
    bench_digest_doubles(magnetic, cells);
    return bench_finish();
}
