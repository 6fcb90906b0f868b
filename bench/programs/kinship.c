/* Counts the alleles that each pair of people share. The size is the number of people.
   Register block: a symmetric accumulation of bytes into ints, held in a struct. */
#include "bench.h"

struct cohort {
    int people, markers;
    signed char *genotype; /* copies of the minor allele, by person and marker */
    int *shared;
};

static void count_shared(struct cohort *c)
{
    int n = c->people, m = c->markers;
    for (int p = 0; p < n; p++) {
        for (int q = p; q < n; q++) {
            int alleles = 0;
            for (int s = 0; s < m; s++)
                alleles += 2 - abs(c->genotype[p * m + s] - c->genotype[q * m + s]);
            c->shared[p * n + q] = alleles;
            c->shared[q * n + p] = alleles;
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1300), m = bench_param(6000);
    struct cohort c = {n, m, bench_alloc(n, m), bench_alloc((size_t)n * n, sizeof(int))};
    for (size_t i = 0; i < (size_t)n * m; i++)
        c.genotype[i] = (signed char)bench_random(0, 2.3);

    double start = bench_clock();
    count_shared(&c);
    double seconds = bench_clock() - start;

    bench_report(seconds, 4.0 * m * n * (n + 1) / 2, sizeof(int), (double)n * m + 4.0 * n * n);
    bench_digest_ints(c.shared, (size_t)n * n);
    return bench_finish();
}
