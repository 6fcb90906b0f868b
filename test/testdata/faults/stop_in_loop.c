/* A loop stops the program at its first bad value, after other threads may have met a later one. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 40000
static double in[N], out[N];

static void logarithms(int n, double *y, const double *x) {
    for (int i = 0; i < n; i++) {
        double t = 2 * x[i] + 1;
        if (t < 0) {
            fprintf(stderr, "bad value %g at %d\n", t, i);
            exit(3);
        }
        y[i] = log(t);
    }
}

int main(void) {
    for (int i = 0; i < N; i++) in[i] = i % 17;
    logarithms(N, out, in);
    printf("%a\n", out[N - 2]);
    in[9000] = -5, in[31000] = -7;
    logarithms(N, out, in);
    return 0;
}
