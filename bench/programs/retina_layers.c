/* The surface of the retina in optical coherence scans, traced as the cheapest path from the left edge to the right.
   The size is the number of scans.
   Dynamic programming: each column's costs come from a window of the last column's, then the path is traced back. */
#include "bench.h"

typedef struct {
    int width, depth;
    float *pixel; /* Stored a column at a time, as the instrument records it. */
} Scan;

/* Low where the image turns from dark to bright with depth. */
static float edge_cost(const Scan *scan, int x, int z)
{
    if (z == 0 || z == scan->depth - 1)
        return 1.0f;
    const float *column = scan->pixel + (size_t)x * scan->depth;
    return 1.0f - (column[z + 1] - column[z - 1]);
}

/* Returns the cost of the best path that moves at most reach pixels between columns. */
static float trace(const Scan *scan, int reach, float bend, float *cost, int *from, int *surface)
{
    int width = scan->width, depth = scan->depth;
    for (int z = 0; z < depth; z++)
        cost[z] = edge_cost(scan, 0, z);

    for (int x = 1; x < width; x++)
        for (int z = 0; z < depth; z++) {
            int first = z - reach < 0 ? 0 : z - reach;
            int last = z + reach >= depth ? depth - 1 : z + reach;
            float best = INFINITY;
            int origin = z;
            for (int k = first; k <= last; k++) {
                float candidate = cost[(x - 1) * depth + k] + bend * (k - z) * (k - z);
                if (candidate < best) {
                    best = candidate;
                    origin = k;
                }
            }
            cost[x * depth + z] = best + edge_cost(scan, x, z);
            from[x * depth + z] = origin;
        }

    const float *edge = cost + (width - 1) * depth;
    int end = 0;
    for (int z = 1; z < depth; z++)
        if (edge[z] < edge[end])
            end = z;
    surface[width - 1] = end;
    for (int x = width - 1; x > 0; x--)
        surface[x - 1] = from[x * depth + surface[x]];
    return edge[end];
}

/* Makes a speckled scan of bright tissue with a pit in the middle. */
static Scan acquire(int width, int depth)
{
    Scan scan = {width, depth, bench_floats((size_t)width * depth, 0, 0.3)};
    double level = bench_random(0.25, 0.35) * depth;
    for (int x = 0; x < width; x++) {
        double offset = 8.0 * x / width - 4;
        int top = (int)(level + 0.15 * depth * exp(-offset * offset));
        for (int z = top; z < 3 * depth / 4; z++)
            scan.pixel[x * depth + z] += 0.5f;
    }
    return scan;
}

int main(int argc, char **argv)
{
    int count = bench_size(argc, argv, 25), width = bench_param(768), depth = bench_param(496), reach = bench_param(3);
    Scan *scans = bench_alloc(count, sizeof *scans);
    for (int s = 0; s < count; s++)
        scans[s] = acquire(width, depth);
    float *cost = bench_alloc((size_t)width * depth, sizeof *cost), *score = bench_alloc(count, sizeof *score);
    int *from = bench_alloc((size_t)width * depth, sizeof *from);
    int *surface = bench_alloc((size_t)count * width, sizeof *surface);

    double start = bench_clock();
    for (int s = 0; s < count; s++)
        score[s] = trace(&scans[s], reach, 0.05f, cost, from, surface + (size_t)s * width);
    double seconds = bench_clock() - start;

    double moves = (2.0 * reach + 1) * depth - reach * (reach + 1.0);
    bench_report(seconds, (4 * moves + 3.0 * depth) * (width - 1) * count, sizeof(float),
                 4.0 * (depth + 1) * width * count);
    bench_digest_floats(score, count);
    bench_digest_ints(surface, (size_t)count * width);
    return bench_finish();
}
