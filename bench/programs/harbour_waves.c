/* Long waves in a harbour of uneven depth, by the linear shallow-water equations. The size is the side of the grid.
   Time-stepped stencil: three staggered 2-D fields over row pointers, with walls and one open side. */
#include "bench.h"

#define GRAVITY 9.81

static double **grid(int rows, int cols, double low, double high)
{
    double **g = bench_alloc(rows, sizeof *g);
    for (int i = 0; i < rows; i++)
        g[i] = bench_doubles(cols, low, high);
    return g;
}

static void simulate(int ny, int nx, int steps, double dt, double dx, double **depth, double **eta, double **u,
                     double **v)
{
    double c = GRAVITY * dt / dx, damping = 1.0 - 1e-4 * dt;
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < ny; i++)
            for (int j = 1; j < nx; j++)
                u[i][j] = damping * u[i][j] - c * 0.5 * (depth[i][j] + depth[i][j - 1]) * (eta[i][j] - eta[i][j - 1]);
        for (int i = 1; i < ny; i++)
            for (int j = 0; j < nx; j++)
                v[i][j] = damping * v[i][j] - c * 0.5 * (depth[i][j] + depth[i - 1][j]) * (eta[i][j] - eta[i - 1][j]);

        /* Waves leave by the east side. The other three are walls. */
        for (int i = 0; i < ny; i++) {
            u[i][0] = 0.0;
            u[i][nx] = sqrt(GRAVITY * depth[i][nx - 1]) * eta[i][nx - 1];
        }
        for (int j = 0; j < nx; j++)
            v[0][j] = v[ny][j] = 0.0;

        for (int i = 0; i < ny; i++)
            for (int j = 0; j < nx; j++)
                eta[i][j] -= dt / dx * (u[i][j + 1] - u[i][j] + v[i + 1][j] - v[i][j]);
    }
}

int main(int argc, char **argv)
{
    int ny = bench_size(argc, argv, 1100), nx = bench_param(ny), steps = bench_param(80);
    double **depth = grid(ny, nx, 8, 12), **eta = grid(ny, nx, -0.2, 0.2);
    double **u = grid(ny, nx + 1, 0, 0), **v = grid(ny + 1, nx, 0, 0);

    double start = bench_clock();
    simulate(ny, nx, steps, 0.2, 5.0, depth, eta, u, v);
    double seconds = bench_clock() - start;

    bench_report(seconds, 17.0 * ny * nx * steps, sizeof(double), 56.0 * ny * nx);
    for (int i = 0; i < ny; i++) {
        bench_digest_doubles(eta[i], nx);
        bench_digest_doubles(u[i], nx + 1);
        bench_digest_doubles(v[i], nx);
    }
    return bench_finish();
}
