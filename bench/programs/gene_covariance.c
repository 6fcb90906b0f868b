/* Covariance of gene expression over a set of samples. The size is the number of genes.
   Register block: a symmetric product down the columns of row pointers. */
#include "bench.h"

static void centre(int samples, int genes, double **level)
{
    for (int g = 0; g < genes; g++) {
        double total = 0.0;
        for (int s = 0; s < samples; s++)
            total += level[s][g];
        double mean = total / samples;
        for (int s = 0; s < samples; s++)
            level[s][g] -= mean;
    }
}

static void covariance(int samples, int genes, double **level, double **cov)
{
    for (int g = 0; g < genes; g++) {
        for (int h = 0; h <= g; h++) {
            double sum = 0.0;
            for (int s = 0; s < samples; s++)
                sum += level[s][g] * level[s][h];
            cov[g][h] = cov[h][g] = sum / (samples - 1);
        }
    }
}

int main(int argc, char **argv)
{
    int genes = bench_size(argc, argv, 1100), samples = bench_param(600);
    double **level = bench_alloc(samples, sizeof *level);
    double **cov = bench_alloc(genes, sizeof *cov);
    for (int s = 0; s < samples; s++)
        level[s] = bench_doubles(genes, 2, 14);
    for (int g = 0; g < genes; g++)
        cov[g] = bench_alloc(genes, sizeof **cov);

    double start = bench_clock();
    centre(samples, genes, level);
    covariance(samples, genes, level, cov);
    double seconds = bench_clock() - start;

    bench_report(seconds, (genes + 3.0) * genes * samples, sizeof(double), 8.0 * genes * (2 * samples + genes));
    for (int g = 0; g < genes; g++)
        bench_digest_doubles(cov[g], genes);
    return bench_finish();
}
