#include <stdio.h>
_Thread_local double scale = 1;
double a[1000000];
int main(void) {
    scale = 5;
    for (int i = 0; i < 1000000; i++) a[i] = i * scale;
    printf("%g\n", a[999999]);
}
