/* A cooled binary alloy separating into two phases, by the Cahn-Hilliard equation. The size is the side of the grid.
   Time-stepped stencil: two 2-D Laplacians a step, in flat periodic arrays with ghost cells and a pointer swap. */
#include "bench.h"

#define AT(i, j) ((size_t)(i) * (nx + 2) + (j))

typedef struct {
    int nx, ny;
    double dx, dt, mobility, kappa;
    double *c, *next; /* The composition, about -1 in one phase and 1 in the other. */
    double *mu;       /* The chemical potential. */
} Alloy;

static void wrap(double *f, int ny, int nx)
{
    for (int i = 1; i <= ny; i++) {
        f[AT(i, 0)] = f[AT(i, nx)];
        f[AT(i, nx + 1)] = f[AT(i, 1)];
    }
    for (int j = 1; j <= nx; j++) {
        f[AT(0, j)] = f[AT(ny, j)];
        f[AT(ny + 1, j)] = f[AT(1, j)];
    }
}

static double laplacian(const double *f, int nx, int i, int j)
{
    return f[AT(i - 1, j)] + f[AT(i + 1, j)] + f[AT(i, j - 1)] + f[AT(i, j + 1)] - 4.0 * f[AT(i, j)];
}

static void step(Alloy *a)
{
    int nx = a->nx, ny = a->ny;
    double stiffness = a->kappa / (a->dx * a->dx), rate = a->mobility * a->dt / (a->dx * a->dx);

    wrap(a->c, ny, nx);
    for (int i = 1; i <= ny; i++)
        for (int j = 1; j <= nx; j++) {
            double c = a->c[AT(i, j)];
            a->mu[AT(i, j)] = c * c * c - c - stiffness * laplacian(a->c, nx, i, j);
        }

    wrap(a->mu, ny, nx);
    for (int i = 1; i <= ny; i++)
        for (int j = 1; j <= nx; j++)
            a->next[AT(i, j)] = a->c[AT(i, j)] + rate * laplacian(a->mu, nx, i, j);

    double *old = a->c;
    a->c = a->next;
    a->next = old;
}

int main(int argc, char **argv)
{
    int ny = bench_size(argc, argv, 750), nx = bench_param(ny), steps = bench_param(240);
    size_t cells = ((size_t)ny + 2) * ((size_t)nx + 2);
    Alloy alloy = {.nx = nx, .ny = ny, .dx = 1.0, .dt = 0.03, .mobility = 1.0, .kappa = 0.5};
    alloy.c = bench_doubles(cells, -0.1, 0.1);
    alloy.next = bench_alloc(cells, sizeof(double));
    alloy.mu = bench_alloc(cells, sizeof(double));

    double start = bench_clock();
    for (int t = 0; t < steps; t++)
        step(&alloy);
    double seconds = bench_clock() - start;

    bench_report(seconds, 17.0 * ny * nx * steps, sizeof(double), 16.0 * ny * nx);
    for (int i = 1; i <= ny; i++)
        bench_digest_doubles(&alloy.c[AT(i, 1)], nx);
    return bench_finish();
}
