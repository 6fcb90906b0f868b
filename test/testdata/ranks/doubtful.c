/* Loops whose estimates leave it open whether ranks gain, so that rank 0 times their first iterations. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { n = 1000003 };
static double x[n], y[n];

static long once(int count) {
    long hits = 0;
    for (int i = 0; i < count; i++) {
        y[i] += sin(x[i]) * cos(x[i] + 1) + sqrt(x[i] - 2) * atan(x[i]);
        hits += y[i] > 40;
    }
    return hits;
}

static void often(int count, int steps) {
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < count; i++) x[i] = 0.5 * x[i] + sqrt(i + t);
}

int main(int argc, char **argv) {
    unsigned long hash = 0;
    (void)argv;
    for (int i = 1; i < n; i++) x[i] = x[i - 1] + 0.01;
    printf("%ld\n", once(n - argc));
    printf("%d\n", errno == EDOM);
    often(n - argc, 40 + argc);
    for (int i = 300; i < n; i++) hash = hash * 31 + (unsigned long)(1e6 * x[i]) + (unsigned long)(1e6 * (y[i] + 9));
    printf("%lx\n", hash);
    return 0;
}
