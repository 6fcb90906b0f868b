/* Smith-Waterman alignment of long reads to a gene, with affine gaps. The size is the length of the gene.
   Wavefront: dynamic programming in three tables of ints, with a running maximum. */
#include "bench.h"

enum { MATCH = 2, MISMATCH = -3, GAP_OPEN = 5, GAP_EXTEND = 2 };

static int max(int a, int b)
{
    return a > b ? a : b;
}

/* The first row and column of each table hold zero. */
static int align(const char *read, int rows, const char *gene, int columns, int *score, int *insert, int *delete)
{
    int w = columns + 1, best = 0;
    for (int i = 1; i <= rows; i++) {
        for (int j = 1; j <= columns; j++) {
            insert[i * w + j] = max(score[(i - 1) * w + j] - GAP_OPEN, insert[(i - 1) * w + j] - GAP_EXTEND);
            delete[i * w + j] = max(score[i * w + j - 1] - GAP_OPEN, delete[i * w + j - 1] - GAP_EXTEND);
            int diagonal = score[(i - 1) * w + j - 1] + (read[i - 1] == gene[j - 1] ? MATCH : MISMATCH);
            score[i * w + j] = max(max(diagonal, 0), max(insert[i * w + j], delete[i * w + j]));
            best = max(best, score[i * w + j]);
        }
    }
    return best;
}

static char random_base(void)
{
    return "ACGT"[(int)bench_random(0, 4)];
}

int main(int argc, char **argv)
{
    int columns = bench_size(argc, argv, 3000), rows = columns / 2 + 1, reads = bench_param(24);
    size_t cells = (size_t)(rows + 1) * (columns + 1);
    char *gene = bench_alloc(columns, 1), *read = bench_alloc(reads, rows);
    for (int j = 0; j < columns; j++)
        gene[j] = random_base();
    for (int r = 0; r < reads; r++) {
        int offset = (int)bench_random(0, columns - rows);
        for (int i = 0; i < rows; i++)
            read[r * rows + i] = bench_random(0, 1) < 0.1 ? random_base() : gene[offset + i];
    }
    int *score = bench_alloc(cells, sizeof(int)), *best = bench_alloc(reads, sizeof(int));
    int *insert = bench_alloc(cells, sizeof(int)), *delete = bench_alloc(cells, sizeof(int));

    double start = bench_clock();
    for (int r = 0; r < reads; r++)
        best[r] = align(read + r * rows, rows, gene, columns, score, insert, delete);
    double seconds = bench_clock() - start;

    bench_report(seconds, 11.0 * rows * columns * reads, sizeof(int), 4.0 * cells);
    bench_digest_ints(best, reads);
    bench_digest_ints(score, cells);
    return bench_finish();
}
