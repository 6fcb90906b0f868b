/* A reader that skips #elifdef finds the first loop independent and the second not. */
#include <stdio.h>

#define PRESENT
#if 0
#elifdef PRESENT
#define CARRY 1
#define APART 0
#else
#define CARRY 0
#define APART 1
#endif

static double a[1001], b[1001];

int main(void)
{
    for (int i = 0; i < 1000; i++) /* serial */
        a[i + CARRY] = a[i] + 1;
    for (int i = 0; i < 1000; i++) /* threads */
        b[i + APART] = b[i] + a[i];
    printf("%g %g\n", a[1000], b[999]);
    return 0;
}
