/* Predicts links in a protein network from the neighbours that two proteins share. The size is the number of proteins.
   Ordered accumulation: a weighted symmetric product in float, stored as a packed triangle. */
#include "bench.h"

typedef struct {
    size_t nodes;
    float *edge; /* nodes by nodes: the confidence in each link, or 0 */
    float *rarity;
} Network;

static size_t packed(size_t i, size_t j)
{
    return i * (i + 1) / 2 + j;
}

/* The resource-allocation index: a shared neighbour counts for less if it has many links. */
static void score_pairs(Network *net, float *score)
{
    size_t n = net->nodes;
    for (size_t k = 0; k < n; k++) {
        float degree = 0.0f;
        for (size_t j = 0; j < n; j++)
            degree += net->edge[k * n + j];
        net->rarity[k] = degree > 0.0f ? 1.0f / degree : 0.0f;
    }
    for (size_t i = 0; i < n; i++) {
        const float *a = &net->edge[i * n];
        for (size_t j = 0; j <= i; j++) {
            const float *b = &net->edge[j * n];
            float sum = 0.0f;
            for (size_t k = 0; k < n; k++)
                sum += a[k] * net->rarity[k] * b[k];
            score[packed(i, j)] = sum;
        }
    }
}

int main(int argc, char **argv)
{
    size_t n = bench_size(argc, argv, 1050);
    Network net = {n, bench_alloc(n * n, sizeof(float)), bench_alloc(n, sizeof(float))};
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            if (bench_random(0, 1) < 0.3)
                net.edge[i * n + j] = net.edge[j * n + i] = (float)bench_random(0.15, 1);
    size_t pairs = packed(n, 0);
    float *score = bench_alloc(pairs, sizeof *score);

    double start = bench_clock();
    score_pairs(&net, score);
    double seconds = bench_clock() - start;

    bench_report(seconds, 3.0 * pairs * n + 1.0 * n * n, sizeof(float), 4.0 * n * n + 4.0 * pairs);
    bench_digest_floats(score, pairs);
    return bench_finish();
}
