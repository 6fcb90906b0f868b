/* One convolutional layer with a rectifier. The size is the side of the output image.
   Register block: a convolution in float, over struct-held tensors with an index helper. */
#include "bench.h"

typedef struct {
    int channels, height, width;
    float *data;
} Tensor;

typedef struct {
    int side;
    float *weights, *bias;
} Layer;

static int at(const Tensor *t, int c, int y, int x)
{
    return (c * t->height + y) * t->width + x;
}

static void forward(const Layer *layer, const Tensor *in, Tensor *out)
{
    int k = layer->side;
    for (int f = 0; f < out->channels; f++)
        for (int y = 0; y < out->height; y++)
            for (int x = 0; x < out->width; x++) {
                float sum = layer->bias[f];
                for (int c = 0; c < in->channels; c++)
                    for (int dy = 0; dy < k; dy++)
                        for (int dx = 0; dx < k; dx++)
                            sum += layer->weights[((f * in->channels + c) * k + dy) * k + dx] *
                                   in->data[at(in, c, y + dy, x + dx)];
                out->data[at(out, f, y, x)] = sum > 0.0f ? sum : 0.0f;
            }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 112), k = bench_param(3);
    Tensor in = {bench_param(48), n + k - 1, n + k - 1, NULL}, out = {bench_param(64), n, n, NULL};
    size_t inputs = (size_t)in.channels * in.height * in.width, outputs = (size_t)out.channels * n * n;
    size_t taps = (size_t)in.channels * k * k;
    in.data = bench_floats(inputs, 0, 1);
    out.data = bench_alloc(outputs, sizeof(float));
    Layer layer = {k, NULL, NULL};
    layer.weights = bench_floats(out.channels * taps, -0.1, 0.1);
    layer.bias = bench_floats(out.channels, -0.1, 0.1);

    double start = bench_clock();
    forward(&layer, &in, &out);
    double seconds = bench_clock() - start;

    bench_report(seconds, 2.0 * outputs * taps, sizeof(float), 4.0 * (inputs + outputs + out.channels * taps));
    bench_digest_floats(out.data, outputs);
    return bench_finish();
}
