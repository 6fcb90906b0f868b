/* A task for each node of a random tree, in which most nodes are leaves. The size is the number of branches at its root. */
#include <omp.h>

#include "../programs/bench.h"

static int visit(uint64_t node, int children)
{
    int sizes[children + 1], size = 1;
    for (int c = 0; c < children; c++) {
#pragma omp task shared(sizes)
        {
            uint64_t child = (node + c + 1) * 0x9e3779b97f4a7c15u;
            child = (child ^ child >> 31) * 0xbf58476d1ce4e5b9u;
            sizes[c] = visit(child ^ child >> 29, (child >> 40) % 10000 < 2495 ? 4 : 0);
        }
    }
#pragma omp taskwait
    for (int c = 0; c < children; c++)
        size += sizes[c];
    return size;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 3000);
    int count;
    double start = bench_clock();
#pragma omp parallel
#pragma omp single
    count = visit(1, n);
    bench_report(bench_clock() - start, 0, 8, 0);
    bench_digest_ints(&count, 1);
    return bench_finish();
}
