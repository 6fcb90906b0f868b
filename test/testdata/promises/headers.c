/* These headers use types and builtins that only the real compiler knows. */
#define _GNU_SOURCE
#include <complex.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

static double complex z[1000];

int main(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        z[i] = cexp(I * (i / 7.0)) * (1.5 + i * I);
    printf("%a %a\n", creal(z[333]), cimag(z[999]));
    return 0;
}
