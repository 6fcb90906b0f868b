/* Maxwell's equations on a Yee grid, in a metal box that holds a lossy dielectric ball. The size is the box's edge in cells.
   Each step updates three magnetic and three electric components, drives a dipole and records a probe. */
#include "bench.h"

struct grid {
    int nx, ny, nz;
    float *ex, *ey, *ez, *hx, *hy, *hz;
    float *keep, *gain;
};

#define COURANT 0.5f
#define AT(i, j, k) (((i) * ny + (j)) * nz + (k))

static void update_magnetic(struct grid *g)
{
    int nx = g->nx, ny = g->ny, nz = g->nz;
    for (int i = 0; i < nx - 1; i++)
        for (int j = 0; j < ny - 1; j++)
            for (int k = 0; k < nz - 1; k++) {
                int p = AT(i, j, k);
                g->hx[p] += COURANT * (g->ey[AT(i, j, k + 1)] - g->ey[p] - g->ez[AT(i, j + 1, k)] + g->ez[p]);
                g->hy[p] += COURANT * (g->ez[AT(i + 1, j, k)] - g->ez[p] - g->ex[AT(i, j, k + 1)] + g->ex[p]);
                g->hz[p] += COURANT * (g->ex[AT(i, j + 1, k)] - g->ex[p] - g->ey[AT(i + 1, j, k)] + g->ey[p]);
            }
}

static void update_electric(struct grid *g)
{
    int nx = g->nx, ny = g->ny, nz = g->nz;
    for (int i = 1; i < nx - 1; i++)
        for (int j = 1; j < ny - 1; j++)
            for (int k = 1; k < nz - 1; k++) {
                int p = AT(i, j, k);
                float curl_x = g->hz[p] - g->hz[AT(i, j - 1, k)] - g->hy[p] + g->hy[AT(i, j, k - 1)];
                float curl_y = g->hx[p] - g->hx[AT(i, j, k - 1)] - g->hz[p] + g->hz[AT(i - 1, j, k)];
                float curl_z = g->hy[p] - g->hy[AT(i - 1, j, k)] - g->hx[p] + g->hx[AT(i, j - 1, k)];
                g->ex[p] = g->keep[p] * g->ex[p] + g->gain[p] * curl_x;
                g->ey[p] = g->keep[p] * g->ey[p] + g->gain[p] * curl_y;
                g->ez[p] = g->keep[p] * g->ez[p] + g->gain[p] * curl_z;
            }
}

static void place_ball(struct grid *g, double permittivity, double loss)
{
    int nx = g->nx, ny = g->ny, nz = g->nz;
    for (int i = 0; i < nx; i++)
        for (int j = 0; j < ny; j++)
            for (int k = 0; k < nz; k++) {
                double x = i - 0.5 * nx, y = j - 0.5 * ny, z = k - 0.5 * nz;
                int inside = sqrt(x * x + y * y + z * z) < 0.2 * nx;
                g->keep[AT(i, j, k)] = inside ? (1 - loss) / (1 + loss) : 1;
                g->gain[AT(i, j, k)] = inside ? COURANT / permittivity / (1 + loss) : COURANT;
            }
}

int main(int argc, char **argv)
{
    int nx = bench_size(argc, argv, 72), ny = nx, nz = nx, steps = bench_param(90);
    size_t cells = (size_t)nx * ny * nz;
    struct grid g = {.nx = nx, .ny = ny, .nz = nz};
    /* The fields start as thermal noise. */
    g.ex = bench_floats(cells, -1e-4, 1e-4);
    g.ey = bench_floats(cells, -1e-4, 1e-4);
    g.ez = bench_floats(cells, -1e-4, 1e-4);
    g.hx = bench_floats(cells, -1e-4, 1e-4);
    g.hy = bench_floats(cells, -1e-4, 1e-4);
    g.hz = bench_floats(cells, -1e-4, 1e-4);
    g.keep = bench_alloc(cells, sizeof(float));
    g.gain = bench_alloc(cells, sizeof(float));
    place_ball(&g, 9.8, 0.002);
    float *probe = bench_alloc(steps, sizeof *probe);

    double start = bench_clock();
    for (int t = 0; t < steps; t++) {
        update_magnetic(&g);
        update_electric(&g);
        float phase = (t - 30) / 8.0f;
        g.ez[AT(nx / 4, ny / 2, nz / 2)] += phase * expf(-phase * phase);
        probe[t] = g.ez[AT(nx / 2, ny / 2, nz / 2)];
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, (15 * pow(nx - 1, 3) + 18 * pow(fmax(nx - 2, 0), 3)) * steps, sizeof(float), 56.0 * cells);
    bench_digest_floats(probe, steps);
    bench_digest_floats(g.ez, cells);
    bench_digest_floats(g.hx, cells);
    return bench_finish();
}
