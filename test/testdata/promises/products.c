/* Hot kernels whose last bits change if a multiplication and an addition are fused. */
#include <complex.h>
#include <stdio.h>

#define N 67

static double a[N][N], b[N][N], c[N][N];
static double complex u[N][N], v[N][N];

static void print_hash(const void *data, unsigned long size)
{
    const unsigned char *bytes = data;
    unsigned long hash = 5381;
    for (unsigned long i = 0; i < size; i++)
        hash = hash * 33 + bytes[i];
    printf("%lx\n", hash);
}

int main(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = (i - 2 * j) / 7.0;
            b[i][j] = (3 * i + j) / 11.0;
            u[i][j] = a[i][j] + b[i][j] * I;
        }
    print_hash(u, sizeof u);

    for (int i = 0; i < N; i++) /* threads */
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                c[i][j] += a[i][k] * b[k][j];
    print_hash(c, sizeof c);

    for (int i = 0; i < N; i++) /* threads */
        for (int j = 0; j < N; j++)
            v[i][j] += u[i][j] * u[j][i];
    print_hash(v, sizeof v);

    /* A complex product, written out. */
    for (int i = 0; i < N; i++) /* threads */
        for (int j = 0; j < N - 1; j += 2) {
            c[i][j] = a[i][j] * b[i][j] - a[i][j + 1] * b[i][j + 1];
            c[i][j + 1] = a[i][j] * b[i][j + 1] + a[i][j + 1] * b[i][j];
        }
    print_hash(c, sizeof c);
    return 0;
}
