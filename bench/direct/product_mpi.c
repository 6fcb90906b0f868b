/* The matrix product written in MPI: each rank gets some rows of a, and all of b.
   It multiplies those in loops that are blocked for the cache; or, with -DBLAS, by calling dgemm. */
#include "product.h"
#include "rows.h"

#ifdef BLAS
#include <cblas.h>

static void multiply(int rows, int n, const double *a, const double *b, double *c)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, n, n, 1, a, n, b, n, 0, c, n);
}
#else
static void multiply(int rows, int n, const double *restrict a, const double *restrict b, double *restrict c)
{
    enum { depth = 128, width = 512 };
    for (int kk = 0; kk < n; kk += depth)
        for (int jj = 0; jj < n; jj += width) {
            int k_end = kk + depth < n ? kk + depth : n, j_end = jj + width < n ? jj + width : n;
            for (long i = 0; i < rows; i++)
                for (long k = kk; k < k_end; k++)
                    for (long j = jj; j < j_end; j++)
                        c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}
#endif

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int n = bench_size(argc, argv, usual_order);
    struct rows r = deal_rows(n);
    size_t count = (size_t)n * n, own = r.rank ? (size_t)r.own * n : count;
    double *a = r.rank ? bench_alloc(own, sizeof *a) : bench_doubles(count, 0, 1);
    double *b = r.rank ? bench_alloc(count, sizeof *b) : bench_doubles(count, 0, 1);
    double *c = bench_alloc(own, sizeof *c);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = bench_clock();
    MPI_Scatterv(a, r.counts, r.starts, MPI_DOUBLE, r.rank ? a : MPI_IN_PLACE, r.own * n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Bcast(b, n * n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    multiply(r.own, n, a, b, c);
    MPI_Gatherv(r.rank ? c : MPI_IN_PLACE, r.own * n, MPI_DOUBLE, c, r.counts, r.starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    double seconds = bench_clock() - start;
    MPI_Finalize();
    return r.rank ? 0 : report_product(seconds, n, c);
}
