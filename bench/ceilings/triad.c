/* The memory ceiling: a[i] = b[i] + s * c[i] on every thread, counted as 24 bytes an element.
   The size is the length of an array. */
#include <unistd.h>

#include "../programs/bench.h"

/* Returns a length at which each array is at least 128 MiB and four times the last cache. */
static int beyond_cache(void)
{
    long bytes = 128L << 20;
#ifdef _SC_LEVEL3_CACHE_SIZE
    long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (4 * cache > bytes)
        bytes = 4 * cache;
#endif
    return (int)(bytes / sizeof(double));
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, beyond_cache());
    double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), *c = malloc(n * sizeof *c);
    if (a == NULL || b == NULL || c == NULL) {
        perror("triad");
        return 1;
    }
    /* Each thread touches its pages first, which places them in its own memory. */
#pragma omp parallel for schedule(static)
    for (int i = 0; i < n; i++) {
        a[i] = 0;
        b[i] = i;
        c[i] = n - i;
    }

    double best = INFINITY;
    for (int pass = 0; pass < 10; pass++) {
        double start = bench_clock();
#pragma omp parallel for schedule(static)
        for (int i = 0; i < n; i++)
            a[i] = b[i] + pass * c[i];
        best = fmin(best, bench_clock() - start);
    }

    bench_report(best, 2.0 * n, sizeof(double), 24.0 * n);
    bench_digest_doubles(&a[n / 2], 1);
    return bench_finish();
}
