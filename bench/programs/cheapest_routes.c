/* The cheapest fare between all pairs of airports in at most eight legs. The size is the number of airports.
   Register block: a min-plus product of ints, squared repeatedly with a pointer swap. */
#include "bench.h"

#define NO_ROUTE 100000

static void join_routes(int n, const int *fare, int *joined)
{
    for (int from = 0; from < n; from++) {
        for (int to = 0; to < n; to++) {
            int best = NO_ROUTE;
            for (int via = 0; via < n; via++) {
                int total = fare[from * n + via] + fare[via * n + to];
                if (total < best)
                    best = total;
            }
            joined[from * n + to] = best;
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 650), rounds = bench_param(3);
    int *fare = bench_alloc((size_t)n * n, sizeof *fare);
    int *spare = bench_alloc((size_t)n * n, sizeof *spare);
    for (int from = 0; from < n; from++)
        for (int to = 0; to < n; to++)
            if (from != to)
                fare[from * n + to] = bench_random(0, 1) < 0.02 ? (int)bench_random(40, 900) : NO_ROUTE;

    double start = bench_clock();
    for (int round = 0; round < rounds; round++) {
        join_routes(n, fare, spare);
        int *old = fare;
        fare = spare;
        spare = old;
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 2.0 * rounds * n * n * n, sizeof(int), 8.0 * n * n);
    bench_digest_ints(fare, (size_t)n * n);
    return bench_finish();
}
