/* gcc accepts the old form of designator in `legacy`, and heddle does not. */
#include <stdio.h>

static double a[1000];

static void before(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] = i / 3.0;
}

static void legacy(void)
{
    int weights[4] = {[2] 5};
    for (int i = 0; i < 1000; i++) /* serial */
        a[i] += weights[i % 4];
}

int main(void)
{
    before();
    legacy();
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] *= 2;
    printf("%a %a\n", a[2], a[999]);
    return 0;
}
