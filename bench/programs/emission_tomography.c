/* Reconstructs a PET slice by expectation maximization. The size is the number of detector pairs.
   Pipeline: a matrix-vector chain in float over a VLA: project, take ratios, project back, rescale. */
#include "bench.h"

static void project(int rays, int voxels, float system[rays][voxels], const float *image, float *expected)
{
    for (int r = 0; r < rays; r++) {
        float sum = 0.0f;
        for (int v = 0; v < voxels; v++)
            sum += system[r][v] * image[v];
        expected[r] = sum;
    }
}

static void project_back(int rays, int voxels, float system[rays][voxels], const float *weight, float *image)
{
    for (int v = 0; v < voxels; v++)
        image[v] = 0.0f;
    for (int r = 0; r < rays; r++)
        for (int v = 0; v < voxels; v++)
            image[v] += system[r][v] * weight[r];
}

int main(int argc, char **argv)
{
    int rays = bench_size(argc, argv, 6000), voxels = bench_param(60 * 60), rounds = bench_param(18);
    float (*system)[voxels] = (float (*)[voxels])bench_floats((size_t)rays * voxels, 0, 0.01);
    float *scatter = bench_floats(rays, 1, 3), *ratio = bench_floats(rays, 1, 1);
    float *expected = bench_alloc(rays, sizeof(float)), *activity = bench_floats(voxels, 1, 1);
    float *sensitivity = bench_alloc(voxels, sizeof(float)), *update = bench_alloc(voxels, sizeof(float));
    int *counts = bench_alloc(rays, sizeof(int));
    for (int r = 0; r < rays; r++)
        counts[r] = (int)bench_random(20, 200);

    double start = bench_clock();
    project_back(rays, voxels, system, ratio, sensitivity);
    for (int pass = 0; pass < rounds; pass++) {
        project(rays, voxels, system, activity, expected);
        for (int r = 0; r < rays; r++)
            ratio[r] = counts[r] / (expected[r] + scatter[r]);
        project_back(rays, voxels, system, ratio, update);
        for (int v = 0; v < voxels; v++)
            if (sensitivity[v] > 0.0f)
                activity[v] *= update[v] / sensitivity[v];
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, (4.0 * rounds + 2) * rays * voxels + 2.0 * rounds * (rays + voxels), sizeof(float),
                 4.0 * rays * voxels + 8.0 * (rays + voxels));
    bench_digest_floats(activity, voxels);
    return bench_finish();
}
