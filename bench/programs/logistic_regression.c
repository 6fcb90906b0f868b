/* Logistic regression by gradient descent. The size is the number of cases.
   Fusion: a matrix-vector chain, dot products in rows and then the transposed product. */
#include "bench.h"

struct table {
    int rows, columns;
    double *cell;
};

static void times_vector(const struct table *t, const double *x, double *y)
{
    for (int i = 0; i < t->rows; i++) {
        y[i] = 0.0;
        for (int j = 0; j < t->columns; j++)
            y[i] += t->cell[i * t->columns + j] * x[j];
    }
}

static void transpose_times_vector(const struct table *t, const double *y, double *x)
{
    for (int j = 0; j < t->columns; j++)
        x[j] = 0.0;
    for (int i = 0; i < t->rows; i++)
        for (int j = 0; j < t->columns; j++)
            x[j] += t->cell[i * t->columns + j] * y[i];
}

static double sigmoid(double z)
{
    return 1.0 / (1.0 + exp(-z));
}

static void descend(const struct table *data, const double *outcome, double rate, double *weight, double *error,
                    double *gradient)
{
    times_vector(data, weight, error);
    for (int i = 0; i < data->rows; i++)
        error[i] = sigmoid(error[i]) - outcome[i];
    transpose_times_vector(data, error, gradient);
    for (int j = 0; j < data->columns; j++)
        weight[j] -= rate * gradient[j] / data->rows;
}

int main(int argc, char **argv)
{
    int cases = bench_size(argc, argv, 30000), features = bench_param(700), epochs = bench_param(12);
    size_t cells = (size_t)cases * features;
    struct table data = {cases, features, bench_doubles(cells, -1, 1)};
    double *outcome = bench_alloc(cases, sizeof(double)), *error = bench_alloc(cases, sizeof(double));
    double *weight = bench_alloc(features, sizeof(double)), *gradient = bench_alloc(features, sizeof(double));
    for (int i = 0; i < cases; i++)
        outcome[i] = data.cell[i * features] > bench_random(-1, 1);

    double start = bench_clock();
    for (int epoch = 0; epoch < epochs; epoch++)
        descend(&data, outcome, 0.5, weight, error, gradient);
    double seconds = bench_clock() - start;

    bench_report(seconds, 4.0 * cells * epochs, sizeof(double), 8.0 * cells * epochs);
    bench_digest_doubles(weight, features);
    return bench_finish();
}
