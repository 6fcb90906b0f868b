/* Built without -fopenmp, this program has one thread and no _OPENMP. */
#include <stdio.h>

static double a[1000];

int main(void)
{
#pragma omp parallel num_threads(2)
    puts("once");
#ifdef _OPENMP
    puts("with OpenMP");
#endif
    for (int i = 0; i < 1000; i++) /* threads */
        a[i] = i / 3.0;
    printf("%a\n", a[999]);
    return 0;
}
