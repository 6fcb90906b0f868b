/* A steel block quenched in oil, with the heat given off as it hardens. The size is the side of the block.
   Time-stepped stencil: 3-D in float, with a pointwise second field, ghost faces and a copy back. */
#include "bench.h"
#include <string.h>

#define IDX(i, j, k) (((i) * (ny + 2) + (j)) * (nz + 2) + (k))

static void quench(size_t nx, size_t ny, size_t nz, int steps, float *temp, float *next, float *hard)
{
    const float fourier = 0.15f, biot = 0.3f, oil = 60.0f, onset = 700.0f, latent = 80.0f;
    for (int t = 0; t < steps; t++) {
        /* The block rests on an insulating base, at i = 0. The other faces lose heat to the oil. */
        for (size_t j = 1; j <= ny; j++)
            for (size_t k = 1; k <= nz; k++) {
                temp[IDX(0, j, k)] = temp[IDX(1, j, k)];
                temp[IDX(nx + 1, j, k)] = (1 - biot) * temp[IDX(nx, j, k)] + biot * oil;
            }
        for (size_t i = 1; i <= nx; i++) {
            for (size_t k = 1; k <= nz; k++) {
                temp[IDX(i, 0, k)] = (1 - biot) * temp[IDX(i, 1, k)] + biot * oil;
                temp[IDX(i, ny + 1, k)] = (1 - biot) * temp[IDX(i, ny, k)] + biot * oil;
            }
            for (size_t j = 1; j <= ny; j++) {
                temp[IDX(i, j, 0)] = (1 - biot) * temp[IDX(i, j, 1)] + biot * oil;
                temp[IDX(i, j, nz + 1)] = (1 - biot) * temp[IDX(i, j, nz)] + biot * oil;
            }
        }
        for (size_t i = 1; i <= nx; i++)
            for (size_t j = 1; j <= ny; j++)
                for (size_t k = 1; k <= nz; k++) {
                    float here = temp[IDX(i, j, k)];
                    float around = temp[IDX(i - 1, j, k)] + temp[IDX(i + 1, j, k)] + temp[IDX(i, j - 1, k)] +
                                   temp[IDX(i, j + 1, k)] + temp[IDX(i, j, k - 1)] + temp[IDX(i, j, k + 1)];
                    float formed = here < onset ? 0.02f * (1 - hard[IDX(i, j, k)]) : 0.0f;
                    hard[IDX(i, j, k)] += formed;
                    next[IDX(i, j, k)] = here + fourier * (around - 6 * here) + latent * formed;
                }
        memcpy(temp, next, (nx + 2) * (ny + 2) * (nz + 2) * sizeof(float));
    }
}

int main(int argc, char **argv)
{
    size_t nx = bench_size(argc, argv, 170), ny = bench_param(nx), nz = bench_param(nx);
    int steps = bench_param(32);
    size_t cells = (nx + 2) * (ny + 2) * (nz + 2);
    float *temp = bench_floats(cells, 840, 860);
    float *next = bench_alloc(cells, sizeof(float)), *hard = bench_alloc(cells, sizeof(float));

    double start = bench_clock();
    quench(nx, ny, nz, steps, temp, next, hard);
    double seconds = bench_clock() - start;

    bench_report(seconds, 15.0 * nx * ny * nz * steps, sizeof(float), 16.0 * cells);
    bench_digest_floats(temp, cells);
    bench_digest_floats(hard, cells);
    return bench_finish();
}
