/* Kernels whose operations and least traffic are known, and a loop that stays serial. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) void

KERNEL axpy(int n, double a, const double *x, double *y)
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}

KERNEL product(int n, double a[n][n], double b[n][n], double c[n][n])
{
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i][j] += 0.5 * a[i][k] * b[k][j];
}

KERNEL stencil(int n, const float *from, float *to)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] = 0.25f * (from[(i - 1) * n + j] + from[(i + 1) * n + j] + from[i * n + j - 1] + from[i * n + j + 1]);
}

KERNEL eliminate(int n, double a[n][n])
{
    for (int k = 0; k < n; k++)
        for (int i = k + 1; i < n; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] * a[k][j];
        }
}

KERNEL triangle(int n, double a[n][n], const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        y[i] = 0;
        for (int j = 0; j <= i; j++)
            y[i] += a[i][j] * x[j];
    }
}

KERNEL corners(int n, int m, double a[n][n])
{
    for (int i = 0; i < n; i++) {
        for (int j = i; j < m; j++)
            a[i][j] *= 2;
        for (int j = 0; j < i - (n - m); j++)
            a[i][j] *= 3;
    }
}

KERNEL sparse(int n, const int *start, const int *column, const double *value, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int e = start[i]; e < start[i + 1]; e++)
            sum += value[e] * x[column[e]];
        y[i] = sum;
    }
}

static double orbit(long steps)
{
    double x = 0.3;
    for (long n = 0; n < steps; n++)
        x = cos(3 * x);
    return x;
}

int main(int argc, char **argv)
{
    int n = atoi(argv[argc - 1]), *start = malloc((n + 1) * sizeof *start), *column = calloc(n * n, sizeof *column);
    double *a = calloc(n * n, sizeof *a), *b = calloc(n * n, sizeof *b), *c = calloc(n * n, sizeof *c);
    float *from = calloc(n * n, sizeof *from), *to = calloc(n * n, sizeof *to);
    start[0] = 0;
    for (int i = 0; i < n; i++)
        start[i + 1] = start[i] + i % 7, a[i * n + i] = 1;
    axpy(n * n, 2, a, b), axpy(n * n, 3, a, c);
    product(n, (void *)a, (void *)b, (void *)c);
    stencil(n, from, to);
    eliminate(n, (void *)a);
    corners(n, n / 7, (void *)a);
    triangle(n, (void *)a, b, c);
    sparse(n, start, column, a, b, c);
    printf("%g\n", c[n - 1] + to[n + 1] + orbit(STEPS));
    return 0;
}
