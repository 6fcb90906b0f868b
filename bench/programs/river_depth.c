/* The depth of steady flow in each reach of a river network, from Manning's law.
   The size is the number of reaches.
   Lanes: a while loop for each element, whose length depends on the data. */
#include "bench.h"

/* Discharge cubed, which spares the law its power of two thirds. */
static double discharge_cubed(double depth, double width, double conveyance)
{
    double area = width * depth;
    double radius = area / (width + 2.0 * depth);
    double q = conveyance * area;
    return q * q * q * radius * radius;
}

static void normal_depths(int n, const double *flow, const double *width, const double *slope, double roughness,
                          double *depth, int *halvings)
{
    for (int r = 0; r < n; r++) {
        double conveyance = sqrt(slope[r]) / roughness;
        double target = flow[r] * flow[r] * flow[r];
        double low = 0.0, high = 100.0;
        int count = 0;
        while (high - low > 1e-9 * high && count < 100) {
            double middle = 0.5 * (low + high);
            if (discharge_cubed(middle, width[r], conveyance) < target)
                low = middle;
            else
                high = middle;
            count++;
        }
        depth[r] = 0.5 * (low + high);
        halvings[r] = count;
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 800000);
    double *flow = bench_doubles(n, 0.1, 400);
    double *width = bench_doubles(n, 5, 200);
    double *slope = bench_doubles(n, 1e-4, 1e-2);
    double *depth = bench_alloc(n, sizeof *depth);
    int *halvings = bench_alloc(n, sizeof *halvings);

    double start = bench_clock();
    normal_depths(n, flow, width, slope, 0.035, depth, halvings);
    double seconds = bench_clock() - start;

    double total = 0;
    for (int r = 0; r < n; r++)
        total += halvings[r];
    bench_report(seconds, 13 * total + 6.0 * n, sizeof(double), 36.0 * n);
    bench_digest_doubles(depth, n);
    bench_digest_ints(halvings, n);
    return bench_finish();
}
