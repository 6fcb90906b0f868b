/* The addend of a product is also its result, so the sum must not be kept there. */
#include <stdio.h>

#define N 50
static double a[N * N], b[N * N], c[N * N];

__attribute__((noinline)) void multiply_add(int n, double *out, const double *x, const double *y, const double *addend) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += x[i * n + k] * y[k * n + j];
            out[i * n + j] = sum + addend[i * n + j];
        }
}

int main(void) {
    for (int i = 0; i < N * N; i++) a[i] = i % 7, b[i] = i % 11 * 0.1, c[i] = i;
    multiply_add(N, c, a, b, c);
    printf("%a %a\n", c[1], c[N * N - 1]);
    return 0;
}
