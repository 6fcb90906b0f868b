/* The main function of a matrix product. Include it after multiply(n, a, b, c), which adds ab to c.
   Usage: product [ORDER [FILE]]. FILE gets the product, as raw doubles. */
#include <string.h>

#include "../programs/bench.h"

static int save(const char *path, const double *values, size_t count)
{
    FILE *file = fopen(path, "wb");
    return file != NULL && fwrite(values, sizeof *values, count, file) == count && fclose(file) == 0;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 2000);
    size_t count = (size_t)n * n;
    /* With no negative term nothing cancels, so rounding is bounded relative to each element. */
    void *a = bench_doubles(count, 0, 1);
    void *b = bench_doubles(count, 0, 1);
    void *c = bench_alloc(count, sizeof(double));

    /* A small product is over too soon to time once. */
    double best = INFINITY, deadline = bench_clock() + 0.25;
    do {
        memset(c, 0, count * sizeof(double));
        double start = bench_clock();
        multiply(n, a, b, c);
        best = fmin(best, bench_clock() - start);
    } while (bench_clock() < deadline);

    bench_report(best, 2.0 * n * count, sizeof(double), 32.0 * count);
    if (argc > 2 && !save(argv[2], c, count)) {
        perror(argv[2]);
        return 1;
    }
    bench_digest_doubles(c, count);
    return bench_finish();
}
