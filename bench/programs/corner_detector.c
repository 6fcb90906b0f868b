/* Harris corner strength in the frames of a video. The size is the height of a frame.
   Fusion: a pipeline of small stencils and pointwise stages, through whole temporary images. */
#include "bench.h"

typedef struct {
    int width, height;
    float *pixels;
} Image;

#define PIXEL(image, y, x) ((image)->pixels[(y) * (image)->width + (x)])

static void gradients(const Image *in, Image *gx, Image *gy)
{
    for (int y = 1; y < in->height - 1; y++)
        for (int x = 1; x < in->width - 1; x++) {
            PIXEL(gx, y, x) = 0.5f * (PIXEL(in, y, x + 1) - PIXEL(in, y, x - 1));
            PIXEL(gy, y, x) = 0.5f * (PIXEL(in, y + 1, x) - PIXEL(in, y - 1, x));
        }
}

static void multiply(const Image *a, const Image *b, Image *out)
{
    for (int y = 0; y < out->height; y++)
        for (int x = 0; x < out->width; x++)
            PIXEL(out, y, x) = PIXEL(a, y, x) * PIXEL(b, y, x);
}

static void window_sum(const Image *in, Image *out)
{
    for (int y = 1; y < in->height - 1; y++)
        for (int x = 1; x < in->width - 1; x++) {
            float sum = 0.0f;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += PIXEL(in, y + dy, x + dx);
            PIXEL(out, y, x) = sum;
        }
}

static void strength(const Image *xx, const Image *xy, const Image *yy, Image *out)
{
    for (int y = 0; y < out->height; y++)
        for (int x = 0; x < out->width; x++) {
            float a = PIXEL(xx, y, x), b = PIXEL(xy, y, x), c = PIXEL(yy, y, x);
            PIXEL(out, y, x) = a * c - b * b - 0.04f * (a + c) * (a + c);
        }
}

static Image blank(int width, int height)
{
    return (Image){width, height, bench_alloc((size_t)width * height, sizeof(float))};
}

int main(int argc, char **argv)
{
    int h = bench_size(argc, argv, 1800), w = h * 16 / 9, frames = bench_param(10);
    size_t pixels = (size_t)w * h;
    Image gx = blank(w, h), gy = blank(w, h), product = blank(w, h);
    Image xx = blank(w, h), xy = blank(w, h), yy = blank(w, h);
    Image video[frames], corners[frames];
    for (int f = 0; f < frames; f++) {
        video[f] = (Image){w, h, bench_floats(pixels, 0, 1)};
        corners[f] = blank(w, h);
    }

    double start = bench_clock();
    for (int f = 0; f < frames; f++) {
        gradients(&video[f], &gx, &gy);
        multiply(&gx, &gx, &product);
        window_sum(&product, &xx);
        multiply(&gx, &gy, &product);
        window_sum(&product, &xy);
        multiply(&gy, &gy, &product);
        window_sum(&product, &yy);
        strength(&xx, &xy, &yy, &corners[f]);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 41.0 * pixels * frames, sizeof(float), 8.0 * pixels * frames);
    for (int f = 0; f < frames; f++)
        bench_digest_floats(corners[f].pixels, pixels);
    return bench_finish();
}
