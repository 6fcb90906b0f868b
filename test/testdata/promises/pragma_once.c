#include <stdio.h>

#include "pragma_once.h"
#include "./pragma_once.h"

int main(void)
{
    for (int i = 0; i < 1000; i++) /* threads */
        samples[i + STEP] = samples[i] + i;
    printf("%g %g\n", samples[500], samples[999]);
    return 0;
}
