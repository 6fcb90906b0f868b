/* Lloyd's k-means clustering. The size is the number of points.
   Lanes: short dot products in rows and a masked search for the least, then a scatter by label. */
#include "bench.h"

static void assign(int n, int k, int dims, double point[n][dims], double centre[k][dims], int label[n])
{
    for (int p = 0; p < n; p++) {
        double least = INFINITY;
        int nearest = 0;
        for (int c = 0; c < k; c++) {
            double d2 = 0.0;
            for (int d = 0; d < dims; d++)
                d2 += (point[p][d] - centre[c][d]) * (point[p][d] - centre[c][d]);
            if (d2 < least) {
                least = d2;
                nearest = c;
            }
        }
        label[p] = nearest;
    }
}

static void recentre(int n, int k, int dims, double point[n][dims], const int label[n], double centre[k][dims])
{
    double total[k][dims];
    int members[k];
    for (int c = 0; c < k; c++) {
        members[c] = 0;
        for (int d = 0; d < dims; d++)
            total[c][d] = 0.0;
    }
    for (int p = 0; p < n; p++) {
        members[label[p]]++;
        for (int d = 0; d < dims; d++)
            total[label[p]][d] += point[p][d];
    }
    for (int c = 0; c < k; c++)
        if (members[c] > 0)
            for (int d = 0; d < dims; d++)
                centre[c][d] = total[c][d] / members[c];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 60000), k = bench_param(50), dims = bench_param(19), rounds = bench_param(10);
    void *point = bench_doubles((size_t)n * dims, 0, 1);
    void *centre = bench_doubles((size_t)k * dims, 0, 1);
    int *label = bench_alloc(n, sizeof *label);

    double start = bench_clock();
    for (int round = 0; round < rounds; round++) {
        assign(n, k, dims, point, centre, label);
        recentre(n, k, dims, point, label, centre);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, (3.0 * k + 1) * dims * n * rounds, sizeof(double), (8.0 * dims + 4) * n);
    bench_digest_doubles(centre, (size_t)k * dims);
    bench_digest_ints(label, n);
    return bench_finish();
}
