/* Haze removal from an aerial photograph, by the dark channel and a guided filter. The size is the image's width.
   A chain of whole-image passes: a least value in windows, six box means and the pointwise steps between them. */
#include "bench.h"

static int clamp(int v, int low, int high)
{
    return v < low ? low : v > high ? high : v;
}

static void box_mean(const float *in, float *out, float *tmp, int w, int h, int radius)
{
    float norm = 1.0f / (2 * radius + 1);
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            float sum = 0;
            for (int d = -radius; d <= radius; d++)
                sum += in[y * w + clamp(x + d, 0, w - 1)];
            tmp[y * w + x] = sum * norm;
        }
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            float sum = 0;
            for (int d = -radius; d <= radius; d++)
                sum += tmp[clamp(y + d, 0, h - 1) * w + x];
            out[y * w + x] = sum * norm;
        }
}

static void erode(const float *in, float *out, int w, int h, int radius)
{
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            float least = in[y * w + x];
            for (int v = y - radius; v <= y + radius; v++)
                for (int u = x - radius; u <= x + radius; u++)
                    if (v >= 0 && v < h && u >= 0 && u < w && in[v * w + u] < least)
                        least = in[v * w + u];
            out[y * w + x] = least;
        }
}

static void multiply(const float *a, const float *b, float *out, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = a[i] * b[i];
}

/* rgb and clear hold three values a pixel, and work holds nine planes. */
static void dehaze(const float *rgb, float *clear, float *work, int w, int h, int patch, int radius, float airlight)
{
    int n = w * h;
    float *grey = work, *dark = grey + n, *trans = dark + n, *tmp = trans + n, *product = tmp + n;
    float *mean_g = product + n, *mean_t = mean_g + n, *slope = mean_t + n, *offset = slope + n;

    for (int i = 0; i < n; i++) {
        float r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
        float least = r < g ? r : g;
        dark[i] = least < b ? least : b;
        grey[i] = 0.299f * r + 0.587f * g + 0.114f * b;
    }
    erode(dark, trans, w, h, patch);
    for (int i = 0; i < n; i++)
        trans[i] = 1 - 0.95f * trans[i] / airlight;

    /* In each window, fit the transmission as a linear function of the grey level. */
    box_mean(grey, mean_g, tmp, w, h, radius);
    box_mean(trans, mean_t, tmp, w, h, radius);
    multiply(grey, trans, product, n);
    box_mean(product, slope, tmp, w, h, radius);
    multiply(grey, grey, product, n);
    box_mean(product, product, tmp, w, h, radius);
    for (int i = 0; i < n; i++) {
        float variance = product[i] - mean_g[i] * mean_g[i];
        slope[i] = (slope[i] - mean_g[i] * mean_t[i]) / (variance + 1e-3f);
        offset[i] = mean_t[i] - slope[i] * mean_g[i];
    }
    box_mean(slope, slope, tmp, w, h, radius);
    box_mean(offset, offset, tmp, w, h, radius);

    for (int i = 0; i < n; i++) {
        float t = slope[i] * grey[i] + offset[i];
        if (t < 0.1f)
            t = 0.1f;
        for (int c = 0; c < 3; c++)
            clear[3 * i + c] = (rgb[3 * i + c] - airlight) / t + airlight;
    }
}

int main(int argc, char **argv)
{
    int w = bench_size(argc, argv, 1400), h = bench_param(1000), patch = bench_param(2), radius = bench_param(5);
    size_t n = (size_t)w * h;
    float airlight = 0.92f;
    float *rgb = bench_floats(3 * n, 0, 1);
    float *clear = bench_alloc(3 * n, sizeof *clear), *work = bench_alloc(9 * n, sizeof *work);
    for (size_t i = 0; i < 3 * n; i++) {
        float t = 0.3f + 0.6f * i / (3 * n);
        rgb[i] = rgb[i] * t + airlight * (1 - t);
    }

    double start = bench_clock();
    dehaze(rgb, clear, work, w, h, patch, radius, airlight);
    double seconds = bench_clock() - start;

    bench_report(seconds, (12.0 * (2 * radius + 2) + (2 * patch + 1) * (2 * patch + 1) + 32) * n, sizeof(float), 24.0 * n);
    bench_digest_floats(clear, 3 * n);
    return bench_finish();
}
