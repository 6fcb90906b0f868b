#include <stddef.h>
#include <stdio.h>

double a[1000], b[1000], m[100][100];
int index_of[1000];
volatile int port;

void counters(int n, size_t size)
{
    for (int i = 0; i < n; i++) /* yes threads */
        a[i] = b[i] * 2;
    puts("down");
    for (int i = n - 1; i >= 0; i -= 3) /* yes threads */
        a[i] = i;
    puts("doubling");
    for (size_t i = 1; i < size; i *= 2) /* no uncounted */
        a[i] = 0;
}

void pointers(int n, double *p, const double *q)
{
    for (int i = 0; i < n; i++) /* checked guard */
        p[i] = q[i] + 1;
}

void dependences(int n)
{
    for (int i = 1; i < n; i++) /* no dependence */
        a[i] = a[i - 1] + b[i];
    puts("gather");
    for (int i = 0; i < n; i++) /* no unknown-subscript */
        a[i] = a[index_of[i]];
}

double scalars(int n)
{
    double sum = 0, mean = 0;
    long count = 0;
    for (int i = 0; i < n; i++) /* no reduction */
        sum += a[i];
    puts("moving mean");
    for (int i = 0; i < n; i++) /* no carried-scalar */
        mean = 0.9 * mean + a[i];
    puts("count");
    for (int i = 0; i < n; i++) /* yes threads */
        count += a[i] > 0;
    return sum + mean + count;
}

void scratch(void)
{
    double row[100];
    for (int i = 0; i < 100; i++) { /* yes private */
        for (int j = 0; j < 100; j++)
            row[j] = m[i][j];
        for (int j = 0; j < 100; j++)
            m[i][j] = row[99 - j];
    }
}

void effects(int n)
{
    for (int i = 0; i < n; i++) /* no call */
        printf("%g\n", a[i]);
    for (int i = 0; i < n; i++) /* no volatile */
        a[i] = port;
}
