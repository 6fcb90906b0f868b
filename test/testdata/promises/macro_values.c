/* With SHIFT at 0 the loop is independent. With SHIFT at 1 it is not. */
#include <stdio.h>

#ifndef SHIFT
#define SHIFT 0
#endif
#ifndef SIZE
#define SIZE 40
#endif
#ifndef REAL
#define REAL double
#endif

static REAL a[SIZE + 1][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

int main(void)
{
    for (int i = 0; i < SIZE; i++) /* threads */
        for (int j = 0; j < SIZE; j++) {
            a[i + SHIFT][j] = a[i][j] + (i + j) / 3.0;
#ifdef RUNNING
            b[i][j] = i ? b[i - 1][j] + 1 : j;
#else
            b[i][j] = i - j;
#endif
        }
    puts("filled");
    for (int i = 0; i < SIZE; i++) /* threads */
        for (int j = 0; j < SIZE; j++)
            for (int k = 0; k < SIZE; k++)
                c[i][j] += a[i][k] * b[k][j];
    printf("%a %a\n", (double)c[1][2], (double)c[SIZE - 1][SIZE - 1]);
    return 0;
}
