/* The particle-particle ladder term of coupled-cluster theory. The size is the number of virtual orbitals.
   Register block: a contraction of four-index tensors over two indices, with odd extents. */
#include "bench.h"

static void add_ladder(int no, int nv, double integral[nv][nv][nv][nv], double amplitude[no][no][nv][nv],
                       double residual[no][no][nv][nv])
{
    int i, j, a, b, c, d;

    for (i = 0; i < no; i++)
        for (j = 0; j < no; j++)
            for (a = 0; a < nv; a++)
                for (b = 0; b < nv; b++) {
                    double sum = 0.0;
                    for (c = 0; c < nv; c++)
                        for (d = 0; d < nv; d++)
                            sum += integral[a][c][b][d] * amplitude[i][j][c][d];
                    residual[i][j][a][b] += 0.5 * sum;
                }
}

int main(int argc, char **argv)
{
    int nv = bench_size(argc, argv, 41), no = bench_param(11);
    size_t pairs = (size_t)nv * nv, doubles = pairs * no * no;
    void *integral = bench_doubles(pairs * pairs, -1, 1);
    void *amplitude = bench_doubles(doubles, -0.1, 0.1);
    void *residual = bench_doubles(doubles, -0.1, 0.1);

    double start = bench_clock();
    add_ladder(no, nv, integral, amplitude, residual);
    double seconds = bench_clock() - start;

    bench_report(seconds, 2.0 * doubles * (pairs + 1), sizeof(double), 8.0 * pairs * pairs + 24.0 * doubles);
    bench_digest_doubles(residual, doubles);
    return bench_finish();
}
