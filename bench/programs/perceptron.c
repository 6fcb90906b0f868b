/* Scores a batch of inputs with a three-layer perceptron. The size is the batch.
   Register block: skinny products in float, with weights stored by output, the wrong way for vectors. */
#include "bench.h"

typedef struct {
    size_t inputs, outputs;
    float *weight, *bias;
} Dense;

static float leaky_relu(float x)
{
    return x > 0.0f ? x : 0.01f * x;
}

static void apply(const Dense *layer, size_t batch, const float *in, float *out)
{
    for (size_t b = 0; b < batch; b++) {
        const float *x = in + b * layer->inputs;
        for (size_t o = 0; o < layer->outputs; o++) {
            const float *w = layer->weight + o * layer->inputs;
            float sum = layer->bias[o];
            for (size_t i = 0; i < layer->inputs; i++)
                sum += w[i] * x[i];
            out[b * layer->outputs + o] = leaky_relu(sum);
        }
    }
}

int main(int argc, char **argv)
{
    enum { LAYERS = 3 };
    const int widths[LAYERS + 1] = {196, 100, 37, 10};
    size_t batch = bench_size(argc, argv, 30000);
    Dense net[LAYERS];
    float *activity[LAYERS + 1] = {bench_floats(batch * widths[0], 0, 1)};
    double weights = 0;
    for (int l = 0; l < LAYERS; l++) {
        net[l].inputs = bench_param(widths[l]);
        net[l].outputs = bench_param(widths[l + 1]);
        net[l].weight = bench_floats(net[l].inputs * net[l].outputs, -0.2, 0.2);
        net[l].bias = bench_floats(net[l].outputs, -0.1, 0.1);
        activity[l + 1] = bench_alloc(batch * net[l].outputs, sizeof(float));
        weights += widths[l] * widths[l + 1];
    }

    double start = bench_clock();
    for (int l = 0; l < LAYERS; l++)
        apply(&net[l], batch, activity[l], activity[l + 1]);
    double seconds = bench_clock() - start;

    bench_report(seconds, 2 * weights * batch, sizeof(float), 4.0 * batch * (widths[0] + widths[LAYERS]) + 4 * weights);
    bench_digest_floats(activity[LAYERS], batch * widths[LAYERS]);
    return bench_finish();
}
