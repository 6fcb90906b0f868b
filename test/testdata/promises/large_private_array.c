/* Each thread needs its own `scratch`, which is larger than a thread's usual stack. */
#include <stdio.h>

#define SIZE (3 << 20)

static double totals[8];

int main(void)
{
    static double scratch[SIZE];
    for (int i = 0; i < 8; i++) { /* threads */
        for (int j = 0; j < SIZE; j++)
            scratch[j] = i + j / 3.0;
        for (int j = 0; j < SIZE; j++)
            totals[i] += scratch[SIZE - 1 - j];
    }
    printf("%a %a\n", totals[0], totals[7]);
    return 0;
}
