#include <stdio.h>
double a[1000001];
extern double b[1000001] __attribute__((alias("a")));
__attribute__((noinline)) void f(int n) { for (int i = 0; i < n; i++) b[i + 1] = a[i] + 1; }
int main(void) { f(1000000); printf("%g\n", a[1000000]); }
