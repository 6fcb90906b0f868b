/* The program's own loop has uneven work, and calls a function that heddle can share. */
#include <stdio.h>
#include <stdlib.h>

static void orbit(long count, double *x) {
    for (long i = 0; i < count; i++) /* threads */
        for (int step = 0; step < 200; step++) x[i] = 3.7 * x[i] * (1 - x[i]);
}

int main(int argc, char **argv) {
    long largest = argc > 1 ? atol(argv[1]) : 20000;
    double sums[8];
#pragma omp parallel for schedule(dynamic)
    for (int job = 0; job < 8; job++) {
        long count = job ? largest / 50 : largest;
        double *x = malloc((size_t)count * sizeof *x);
        for (long i = 0; i < count; i++) x[i] = (double)(i + 1) / (double)(count + job + 2);
        orbit(count, x);
        sums[job] = x[0] + x[count / 2] + x[count - 1];
        free(x);
    }
    for (int job = 0; job < 8; job++) printf("%a\n", sums[job]);
}
