#include <math.h>
#include <stdio.h>
double a[1000000];
int main(void) {
    for (int i = 0; i < 1000000; i++) a[i] = log(999990 - i + 0.5);
    perror("log");
}
