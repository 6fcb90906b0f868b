/* The Gray-Scott model of two reacting chemicals. The size is the side of the grid.
   Time tiles: a 2-D stencil of two fields, held in a struct, with pointer swaps. */
#include "bench.h"

typedef struct {
    int nx, ny;
    double feed, kill;
    double *u, *v, *next_u, *next_v;
} Reactor;

static double laplacian(const double *f, int cell, int nx)
{
    return f[cell - 1] + f[cell + 1] + f[cell - nx] + f[cell + nx] - 4.0 * f[cell];
}

static void swap(double **a, double **b)
{
    double *old = *a;
    *a = *b;
    *b = old;
}

static void advance(Reactor *r)
{
    for (int y = 1; y < r->ny - 1; y++) {
        for (int x = 1; x < r->nx - 1; x++) {
            int cell = y * r->nx + x;
            double u = r->u[cell], v = r->v[cell];
            double reaction = u * v * v;
            r->next_u[cell] = u + 0.16 * laplacian(r->u, cell, r->nx) - reaction + r->feed * (1.0 - u);
            r->next_v[cell] = v + 0.08 * laplacian(r->v, cell, r->nx) + reaction - (r->feed + r->kill) * v;
        }
    }
    swap(&r->u, &r->next_u);
    swap(&r->v, &r->next_v);
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1400), steps = bench_param(80);
    size_t cells = (size_t)n * n;
    Reactor r = {.nx = n, .ny = bench_param(n), .feed = 0.035, .kill = 0.06};
    r.u = bench_doubles(cells, 0.4, 0.6);
    r.v = bench_doubles(cells, 0.2, 0.3);
    r.next_u = bench_alloc(cells, sizeof(double));
    r.next_v = bench_alloc(cells, sizeof(double));
    for (size_t cell = 0; cell < cells; cell++) {
        r.next_u[cell] = r.u[cell];
        r.next_v[cell] = r.v[cell];
    }

    double start = bench_clock();
    for (int t = 0; t < steps; t++)
        advance(&r);
    double seconds = bench_clock() - start;

    bench_report(seconds, 23.0 * (n - 2) * (n - 2) * steps, sizeof(double), 32.0 * cells);
    bench_digest_doubles(r.u, cells);
    bench_digest_doubles(r.v, cells);
    return bench_finish();
}
