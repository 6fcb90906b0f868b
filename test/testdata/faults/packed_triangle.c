/* Running offsets whose step grows or shrinks from row to row. The last call has rows of negative length. */
#include <stdio.h>

#define N 90
static double square[N * N], packed[N * N];

static int pack_lower(int n, int shortfall, double *to, const double *from) {
    int k = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i - shortfall; j++) to[k++] = from[i * n + j] + i;
    return k;
}

static long differences(int n, double *to, const double *x) {
    long k = 3;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) to[k++] += x[i] - x[j];
    return k;
}

static void show(long count) {
    double digest = 0;
    for (int i = 0; i < N * N; i++) digest = digest * 0.999 + packed[i];
    printf("%ld %a\n", count, digest);
}

int main(void) {
    for (int i = 0; i < N * N; i++) square[i] = i % 23 * 0.3;
    show(pack_lower(N, 0, packed, square));
    show(differences(N, packed, square));
    show(pack_lower(N, 7, packed, square));
    return 0;
}
