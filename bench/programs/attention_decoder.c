/* One attention head that reads a long memory, query after query. The size is the length of the memory.
   Pipeline: a matrix-vector chain in float, with a softmax between the products and a norm at the end. */
#include "bench.h"

typedef struct {
    int rows, cols;
    float *data;
} Matrix;

static Matrix random_matrix(int rows, int cols, double scale)
{
    return (Matrix){rows, cols, bench_floats((size_t)rows * cols, -scale, scale)};
}

static void multiply(Matrix m, const float *x, float *y)
{
    for (int i = 0; i < m.rows; i++) {
        y[i] = 0.0f;
        for (int j = 0; j < m.cols; j++)
            y[i] += m.data[i * m.cols + j] * x[j];
    }
}

static void softmax(float *x, int n, float scale)
{
    float top = x[0], total = 0.0f;
    for (int i = 1; i < n; i++)
        if (x[i] > top)
            top = x[i];
    for (int i = 0; i < n; i++) {
        x[i] = expf(scale * (x[i] - top));
        total += x[i];
    }
    for (int i = 0; i < n; i++)
        x[i] /= total;
}

int main(int argc, char **argv)
{
    int length = bench_size(argc, argv, 16000), dim = bench_param(192), tokens = bench_param(160);
    Matrix to_query = random_matrix(dim, dim, 0.1);
    Matrix keys = random_matrix(length, dim, 2), values = random_matrix(length, dim, 1);
    float *state = bench_floats(dim, -1, 1), *query = bench_alloc(dim, sizeof(float));
    float *weight = bench_alloc(length, sizeof(float)), *output = bench_alloc((size_t)tokens * dim, sizeof(float));

    double start = bench_clock();
    for (int t = 0; t < tokens; t++) {
        float *read = output + t * dim;
        multiply(to_query, state, query);
        multiply(keys, query, weight);
        softmax(weight, length, 1.0f / sqrtf(dim));
        for (int i = 0; i < length; i++)
            for (int j = 0; j < dim; j++)
                read[j] += weight[i] * values.data[i * dim + j];

        float power = 0.0f;
        for (int j = 0; j < dim; j++) {
            state[j] += read[j];
            power += state[j] * state[j];
        }
        for (int j = 0; j < dim; j++)
            state[j] /= sqrtf(power / dim + 1e-6f);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, ((4.0 * dim + 6) * length + (2.0 * dim + 4) * dim) * tokens, sizeof(float),
                 4.0 * dim * (2.0 * length + dim + tokens));
    bench_digest_floats(output, (size_t)tokens * dim);
    return bench_finish();
}
