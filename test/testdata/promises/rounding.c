#include <fenv.h>
#include <stdio.h>

static double x[1000], y[1000];

__attribute__((noinline)) static void invert(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        y[i] = 1 / x[i];
}

int main(void)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    for (int i = 0; i < 1000; i++)
        x[i] = 999 - i;
    /* The workers exist before the mode first changes, so they cannot inherit it. */
    for (int m = 0; m < 3; m++) {
        fesetround(modes[m]);
        feclearexcept(FE_ALL_EXCEPT);
        invert();
        printf("divided by zero: %d\n", fetestexcept(FE_DIVBYZERO) != 0);
        for (int i = 0; i < 1000; i += 37)
            printf("%a\n", y[i]);
    }
    return 0;
}
