/* Deals the rows of a matrix to the ranks, in blocks. */
#include <mpi.h>

#include "../programs/bench.h"

struct rows {
    int rank, ranks, own;
    int *counts, *starts; /* in elements */
};

static struct rows deal_rows(int n)
{
    struct rows r;
    MPI_Comm_rank(MPI_COMM_WORLD, &r.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &r.ranks);
    r.counts = bench_alloc(r.ranks, sizeof(int));
    r.starts = bench_alloc(r.ranks, sizeof(int));
    for (int p = 0; p < r.ranks; p++) {
        r.starts[p] = (int)((long)n * p / r.ranks) * n;
        r.counts[p] = (int)((long)n * (p + 1) / r.ranks) * n - r.starts[p];
    }
    r.own = r.counts[r.rank] / n;
    return r;
}
