/* Sound in tissue of varying speed, by the wave equation. The size is the side of the cube.
   Time tiles: a 3-D stencil in float, over VLAs, with three pointers in rotation. */
#include "bench.h"

static void step(int n, float speed2[n][n][n], float past[n][n][n], float now[n][n][n], float next[n][n][n])
{
    for (int z = 1; z < n - 1; z++)
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++) {
                float curvature = now[z - 1][y][x] + now[z + 1][y][x] + now[z][y - 1][x] + now[z][y + 1][x] +
                                  now[z][y][x - 1] + now[z][y][x + 1] - 6.0f * now[z][y][x];
                next[z][y][x] = 2.0f * now[z][y][x] - past[z][y][x] + speed2[z][y][x] * curvature;
            }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 190), steps = bench_param(60);
    size_t cells = (size_t)n * n * n;
    float (*speed2)[n][n] = (void *)bench_floats(cells, 0.2, 0.3);
    float (*past)[n][n] = bench_alloc(n, sizeof *past);
    float (*now)[n][n] = bench_alloc(n, sizeof *now);
    float (*next)[n][n] = bench_alloc(n, sizeof *next);
    for (int z = 1; z < n - 1; z++)
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++)
                past[z][y][x] = now[z][y][x] = (float)bench_random(-1, 1);

    double start = bench_clock();
    for (int t = 0; t < steps; t++) {
        step(n, speed2, past, now, next);
        float (*oldest)[n][n] = past;
        past = now;
        now = next;
        next = oldest;
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 11.0 * (n - 2) * (n - 2) * (n - 2) * steps, sizeof(float), 16.0 * cells);
    bench_digest_floats((float *)now, cells);
    return bench_finish();
}
