#include <math.h>
#include <stdio.h>
double a[1000];
int main(void) {
    for (volatile int i = 0; i < 1000; i++) a[i] = i < 400 ? -0.0 : 0.0;
    double m = -1;
    for (int i = 0; i < 1000; i++) if (a[i] >= m) m = a[i];
    printf("if %g\n", m);
    m = -1;
    for (int i = 0; i < 1000; i++) m = fmax(m, a[i]);
    printf("fmax %g\n", m);
    m = 1;
    for (int i = 0; i < 1000; i++) m = fmin(a[i], m);
    printf("fmin %g\n", m);
}
