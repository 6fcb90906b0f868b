/* `third` is a double in C23, and an int in older C. */
#include <stdio.h>

static double a[1000], b[1000];

static void thirds(void)
{
    for (int i = 0; i < 1000; i++) {
        auto third = a[i] / 3;
        b[i] = third;
    }
}

int main(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] = i;
    thirds();
    printf("%a %a\n", b[1], b[998]);
    return 0;
}
