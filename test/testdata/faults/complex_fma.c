#include <complex.h>
#include <stdio.h>
#define N 400
static double complex u[N][N], v[N][N];
int main(void) {
    for (volatile int i = 0; i < N * N; i++) u[i / N][i % N] = i / 7.0 + i % 97 / 11.0 * I;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            v[i][j] += u[i][j] * u[j][i];
    unsigned long h = 0;
    for (unsigned long i = 0; i < sizeof v; i++) h = h * 33 + ((unsigned char *)v)[i];
    printf("%lx\n", h);
}
