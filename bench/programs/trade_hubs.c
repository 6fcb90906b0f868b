/* Hub and authority scores in a dense network of trade between regions, by Kleinberg's iteration. The size is the
   number of regions.
   Matrix-vector chain: a product with the transpose feeds one with the matrix, and each result is normalized. */
#include "bench.h"

typedef struct {
    int regions;
    float *flow; /* A row holds one region's sales to every other. */
} Network;

/* A region is an authority if it buys from good hubs. */
static void score_buyers(const Network *net, const double *hub, double *authority)
{
    int n = net->regions;
    for (int j = 0; j < n; j++)
        authority[j] = 0.0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            authority[j] += net->flow[(size_t)i * n + j] * hub[i];
}

/* A region is a hub if it sells to good authorities. */
static void score_sellers(const Network *net, const double *authority, double *hub)
{
    int n = net->regions;
    for (int i = 0; i < n; i++) {
        double sum = 0.0;
        for (int j = 0; j < n; j++)
            sum += net->flow[(size_t)i * n + j] * authority[j];
        hub[i] = sum;
    }
}

static void normalize(int n, double *x)
{
    double squares = 0.0;
    for (int i = 0; i < n; i++)
        squares += x[i] * x[i];
    if (squares == 0.0)
        return;
    double length = sqrt(squares);
    for (int i = 0; i < n; i++)
        x[i] /= length;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 2200), rounds = bench_param(30);
    Network net = {n, bench_floats((size_t)n * n, 0.5, 1.5)};

    /* Trade grows with the wealth of both regions and falls with the distance between them. */
    double *wealth = bench_doubles(n, 1, 10), *x = bench_doubles(n, 0, 20), *y = bench_doubles(n, 0, 20);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double dx = x[i] - x[j], dy = y[i] - y[j];
            net.flow[(size_t)i * n + j] *= i == j ? 0.0f : (float)(wealth[i] * wealth[j] / (1 + dx * dx + dy * dy));
        }
    double *hub = bench_doubles(n, 1, 1), *authority = bench_alloc(n, sizeof *authority);

    double start = bench_clock();
    for (int round = 0; round < rounds; round++) {
        score_buyers(&net, hub, authority);
        normalize(n, authority);
        score_sellers(&net, authority, hub);
        normalize(n, hub);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, (4.0 * n + 6) * n * rounds, sizeof(double), (4.0 * n + 24) * n);
    bench_digest_doubles(hub, n);
    bench_digest_doubles(authority, n);
    return bench_finish();
}
