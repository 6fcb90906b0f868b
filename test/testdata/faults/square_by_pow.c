/* Unless it optimizes, gcc leaves these to the library, whose squares are not always rounded as products are. */
#include <math.h>
#include <stdio.h>
#include <string.h>

static float square[100000], inverse[100000];

int main(void)
{
    unsigned long digest = 0;
    for (int i = 0; i < 100000; i++) {
        square[i] = powf(1 + i * 1e-5f, 2);
        inverse[i] = powf(1 + i * 1e-5f, -1);
    }
    for (int i = 0; i < 100000; i++) {
        unsigned bits[2];
        memcpy(&bits[0], &square[i], sizeof *bits);
        memcpy(&bits[1], &inverse[i], sizeof *bits);
        digest = (digest * 31 + bits[0]) * 31 + bits[1];
    }
    printf("%lx\n", digest);
    return 0;
}
