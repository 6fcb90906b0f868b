/* The heat stencil written in MPI: blocks of rows, with halos that travel while the interior is computed. */
#include <string.h>

#include "heat.h"
#include "rows.h"

static void relax(int n, int first, int end, const double *restrict u, double *restrict next)
{
    for (int i = first; i < end; i++)
        for (int j = 1; j < n - 1; j++)
            next[i * n + j] = RELAXED(u, i * n + j, n);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int n = bench_size(argc, argv, usual_side);
    struct rows r = deal_rows(n);
    int up = r.rank > 0 ? r.rank - 1 : MPI_PROC_NULL, down = r.rank < r.ranks - 1 ? r.rank + 1 : MPI_PROC_NULL;
    size_t cells = (size_t)(r.own + 2) * n;
    double *whole = r.rank ? NULL : bench_doubles((size_t)n * n, 0, 1);
    double *u = bench_alloc(cells, sizeof *u), *next = bench_alloc(cells, sizeof *next);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = bench_clock();
    MPI_Scatterv(whole, r.counts, r.starts, MPI_DOUBLE, u + n, r.own * n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    memcpy(next, u, cells * sizeof *u);
    for (int t = 0; t < usual_steps; t++) {
        MPI_Request halos[4];
        MPI_Irecv(u, n, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, &halos[0]);
        MPI_Irecv(u + (r.own + 1) * n, n, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, &halos[1]);
        MPI_Isend(u + n, n, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, &halos[2]);
        MPI_Isend(u + r.own * n, n, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, &halos[3]);
        relax(n, 2, r.own, u, next);
        MPI_Waitall(4, halos, MPI_STATUSES_IGNORE);
        if (up != MPI_PROC_NULL)
            relax(n, 1, 2, u, next);
        if (down != MPI_PROC_NULL)
            relax(n, r.own, r.own + 1, u, next);
        double *old = u;
        u = next;
        next = old;
    }
    MPI_Gatherv(u + n, r.own * n, MPI_DOUBLE, whole, r.counts, r.starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    double seconds = bench_clock() - start;
    MPI_Finalize();
    return r.rank ? 0 : report_heat(seconds, n, whole);
}
