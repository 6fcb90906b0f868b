/* The most base pairs that a strand of RNA can form, by Nussinov's method. The size is the length of the strand.
   Dynamic programming: a triangular VLA of ints, filled by span, with a search over split points. */
#include "bench.h"

#define MIN_LOOP 3
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static int can_pair(char a, char b)
{
    return (a == 'A' && b == 'U') || (a == 'U' && b == 'A') || (a == 'G' && b == 'C') || (a == 'C' && b == 'G') ||
           (a == 'G' && b == 'U') || (a == 'U' && b == 'G');
}

/* pairs[i][j] is the best count for bases i to j. It starts at zero. */
static void fold(int n, const char *rna, int pairs[n][n])
{
    for (int span = MIN_LOOP + 1; span < n; span++) {
        for (int i = 0; i + span < n; i++) {
            int j = i + span;
            int best = pairs[i + 1][j - 1] + can_pair(rna[i], rna[j]);
            for (int k = i; k < j; k++)
                best = MAX(best, pairs[i][k] + pairs[k + 1][j]);
            pairs[i][j] = best;
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1500);
    char *rna = bench_alloc(n + 1, 1);
    for (int i = 0; i < n; i++)
        rna[i] = "ACGU"[(int)bench_random(0, 4)];
    int (*pairs)[n] = bench_alloc(n, sizeof *pairs);

    double start = bench_clock();
    fold(n, rna, pairs);
    double seconds = bench_clock() - start;

    bench_report(seconds, 1.0 * n * n * n / 3, sizeof(int), 2.0 * n * n);
    for (int i = 0; i < n; i++)
        bench_digest_ints(pairs[i], n);
    return bench_finish();
}
