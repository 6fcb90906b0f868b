/* The shadow of a black hole, by tracing rays until they fall in or escape. The size is the side of the image.
   Independent outer loop: a while loop of uneven length for each pixel, with a square root and a division. */
#include "bench.h"

#define MAX_STEPS 2000

typedef struct {
    double distance, field_of_view, step;
} Camera;

/* Lengths are in Schwarzschild radii. Returns the steps taken. A captured ray has brightness 0. */
static int trace(const Camera *cam, double impact, float *brightness)
{
    double x = -cam->distance, y = impact, vx = 1.0, vy = 0.0;
    double h2 = impact * impact, r2 = x * x + y * y;
    double far2 = 1.5 * r2;
    int steps = 0;
    while (r2 > 1.0 && r2 < far2 && steps < MAX_STEPS) {
        double pull = -1.5 * h2 / (r2 * r2 * sqrt(r2));
        vx += cam->step * pull * x;
        vy += cam->step * pull * y;
        x += cam->step * vx;
        y += cam->step * vy;
        r2 = x * x + y * y;
        steps++;
    }
    *brightness = r2 > 1.0 ? (float)(0.5 + 0.5 * vx / sqrt(vx * vx + vy * vy)) : 0.0f;
    return steps;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 280);
    size_t pixels = (size_t)n * n;
    Camera cam = {.distance = bench_param(15), .field_of_view = 14.0, .step = 0.125};
    float *image = bench_alloc(pixels, sizeof(float));
    int *steps = bench_alloc(pixels, sizeof(int));

    double start = bench_clock();
    for (int row = 0; row < n; row++) {
        for (int col = 0; col < n; col++) {
            double a = cam.field_of_view * ((col + 0.5) / n - 0.47);
            double b = cam.field_of_view * ((row + 0.5) / n - 0.52);
            steps[row * n + col] = trace(&cam, sqrt(a * a + b * b), &image[row * n + col]);
        }
    }
    double seconds = bench_clock() - start;

    double total = 0.0;
    for (size_t p = 0; p < pixels; p++)
        total += steps[p];
    bench_report(seconds, 16.0 * total + 20.0 * pixels, sizeof(double), 8.0 * pixels);
    bench_digest_floats(image, pixels);
    bench_digest_ints(steps, pixels);
    return bench_finish();
}
