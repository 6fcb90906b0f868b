/* Enhances spots in fluorescence micrographs: flat-field correction, then a difference of blurs.
   Pipeline: pointwise stages and separable blurs over struct-held images. The size is the height of a frame. */
#include "bench.h"

typedef struct {
    int width, height;
    float *pixel;
} Image;

#define AT(image, x, y) ((image)->pixel[(size_t)(y) * (image)->width + (x)])

static Image new_image(int width, int height, double low, double high)
{
    Image image = {width, height, bench_floats((size_t)width * height, low, high)};
    return image;
}

static int clamp(int i, int n)
{
    return i < 0 ? 0 : i >= n ? n - 1 : i;
}

/* A 1-4-6-4-1 blur along x and then y. The edge pixels repeat. */
static void blur(const Image *in, Image *tmp, Image *out)
{
    int w = in->width, h = in->height;
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            AT(tmp, x, y) = (AT(in, clamp(x - 2, w), y) + AT(in, clamp(x + 2, w), y) + 6 * AT(in, x, y) +
                             4 * (AT(in, clamp(x - 1, w), y) + AT(in, clamp(x + 1, w), y))) / 16;
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            AT(out, x, y) = (AT(tmp, x, clamp(y - 2, h)) + AT(tmp, x, clamp(y + 2, h)) + 6 * AT(tmp, x, y) +
                             4 * (AT(tmp, x, clamp(y - 1, h)) + AT(tmp, x, clamp(y + 1, h)))) / 16;
}

int main(int argc, char **argv)
{
    int h = bench_size(argc, argv, 1800), w = bench_param(2400), frames = bench_param(13);
    size_t pixels = (size_t)w * h;
    uint16_t *raw = bench_alloc(pixels * frames, sizeof *raw);
    for (size_t p = 0; p < pixels * frames; p++)
        raw[p] = (uint16_t)bench_random(100, 4096);
    Image dark = new_image(w, h, 90, 100), gain = new_image(w, h, 0.9, 1.1), spots = new_image(w, h, 0, 0);
    Image flat = new_image(w, h, 0, 0), tmp = new_image(w, h, 0, 0);
    Image fine = new_image(w, h, 0, 0), coarse = new_image(w, h, 0, 0);

    double start = bench_clock();
    for (int f = 0; f < frames; f++) {
        for (size_t p = 0; p < pixels; p++)
            flat.pixel[p] = (raw[f * pixels + p] - dark.pixel[p]) * gain.pixel[p];
        blur(&flat, &tmp, &fine);
        blur(&fine, &tmp, &coarse);
        for (size_t p = 0; p < pixels; p++) {
            float contrast = fine.pixel[p] - coarse.pixel[p];
            if (contrast > spots.pixel[p])
                spots.pixel[p] = contrast;
        }
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 32.0 * pixels * frames, sizeof(float), (2.0 * frames + 16.0) * pixels);
    bench_digest_floats(spots.pixel, pixels);
    return bench_finish();
}
