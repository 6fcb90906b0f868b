#include <errno.h>
#include <math.h>
#include <stdio.h>

static double x[1000], y[1000];

static void logarithms(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        y[i] = log(x[i]);
}

/* log sets EDOM for a negative number and ERANGE for zero. The later one stays. */
static void report(int negative, int zero)
{
    for (int i = 0; i < 1000; i++)
        x[i] = i == negative ? -1 : i == zero ? 0 : 2;
    errno = EINTR;
    logarithms();
    printf("%d %a\n", errno, y[1]);
}

int main(void)
{
    report(-1, -1);
    report(990, -1);
    report(10, 990);
    report(990, 10);
    report(600, 601);
    return 0;
}
