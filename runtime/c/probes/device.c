/* Measures the most that a device can do, once heddle has built it: one region is bound by memory, and one by arithmetic.
 * Its argument is the number of elements. */
#include <stdio.h>
#include <stdlib.h>

enum { passes = 40, steps = 512 };

static void update_all(long n, double *x) {
    for (int pass = 0; pass < passes; pass++)
        for (long i = 0; i < n; i++) x[i] = 1 - x[i];
}

static void multiply_add(long n, double *x) {
    for (long i = 0; i < n; i++) {
        double a = x[i], b = a + 1, c = a + 2, d = a + 3, factor = a / 4;
        for (int step = 0; step < steps; step++) {
            a = a * factor + 1, b = b * factor + 1;
            c = c * factor + 1, d = d * factor + 1;
        }
        x[i] = a + b + c + d;
    }
}

int main(int argc, char **argv) {
    long n = argc > 1 ? atol(argv[1]) : 0;
    double *x = calloc(n, sizeof *x);
    if (!x) return perror("measuring the ceilings"), 1;
    update_all(n, x);
    printf("%d\n", passes);
    multiply_add(n, x);
    return x[0] < 0;
}
