/* Euclidean distances from the cells of a new sample to those of an atlas. The size is the number of new cells.
   Register block: pairwise distances in float, over row pointers, through a helper. */
#include "bench.h"

static float distance(const float *p, const float *q, int features)
{
    float sum = 0.0f;
    for (int f = 0; f < features; f++) {
        float gap = p[f] - q[f];
        sum += gap * gap;
    }
    return sqrtf(sum);
}

static void all_distances(float **query, int queries, float **atlas, int known, int features, float **table)
{
    for (int i = 0; i < queries; i++)
        for (int j = 0; j < known; j++)
            table[i][j] = distance(query[i], atlas[j], features);
}

static float **random_rows(int rows, int columns)
{
    float **matrix = bench_alloc(rows, sizeof *matrix);
    for (int i = 0; i < rows; i++)
        matrix[i] = bench_floats(columns, -3, 3);
    return matrix;
}

int main(int argc, char **argv)
{
    int queries = bench_size(argc, argv, 1500), known = bench_param(2000), features = bench_param(200);
    float **query = random_rows(queries, features);
    float **atlas = random_rows(known, features);
    float **table = random_rows(queries, known);

    double start = bench_clock();
    all_distances(query, queries, atlas, known, features, table);
    double seconds = bench_clock() - start;

    double pairs = (double)queries * known;
    bench_report(seconds, pairs * (3 * features + 1), sizeof(float), 4.0 * features * (queries + known) + 4 * pairs);
    for (int i = 0; i < queries; i++)
        bench_digest_floats(table[i], known);
    return bench_finish();
}
