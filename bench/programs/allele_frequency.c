/* Allele frequencies from the genotype likelihoods of shallow sequencing, by expectation-maximization under
   Hardy-Weinberg proportions. The size is the number of sites.
   Independent outer loop: each site repeats a sum over the samples until its own estimate settles. */
#include "bench.h"

#define READ_ERROR 0.01

/* The likelihood of one sample's reads given no, one or two copies of the allele. */
typedef struct {
    double none, one, two;
} Likelihood;

static double update(const Likelihood *sample, int samples, double f)
{
    double prior0 = (1 - f) * (1 - f), prior1 = 2 * f * (1 - f), prior2 = f * f;
    double copies = 0;
    for (int i = 0; i < samples; i++) {
        double p0 = prior0 * sample[i].none, p1 = prior1 * sample[i].one, p2 = prior2 * sample[i].two;
        copies += (p1 + 2 * p2) / (p0 + p1 + p2);
    }
    return copies / (2 * samples);
}

static void estimate(int sites, int samples, const Likelihood *data, double tolerance, int limit, double *frequency,
                     int *iterations)
{
    for (int s = 0; s < sites; s++) {
        const Likelihood *site = data + (size_t)s * samples;
        double f = 0.2, change = 1;
        int it = 0;
        while (change > tolerance && it < limit) {
            double next = update(site, samples, f);
            change = fabs(next - f);
            f = next;
            it++;
        }
        frequency[s] = f;
        iterations[s] = it;
    }
}

/* Draws a genotype and up to three reads of it. */
static Likelihood sequence(double f)
{
    static const double chance[3] = {READ_ERROR, 0.5, 1 - READ_ERROR};
    int genotype = bench_random(0, 1) < f;
    genotype += bench_random(0, 1) < f;
    double like[3] = {1, 1, 1};
    for (int reads = (int)bench_random(0, 4); reads > 0; reads--) {
        int seen = bench_random(0, 1) < chance[genotype];
        for (int g = 0; g < 3; g++)
            like[g] *= seen ? chance[g] : 1 - chance[g];
    }
    return (Likelihood){like[0], like[1], like[2]};
}

int main(int argc, char **argv)
{
    int sites = bench_size(argc, argv, 24000), samples = bench_param(180), limit = bench_param(200);
    Likelihood *data = bench_alloc((size_t)sites * samples, sizeof *data);
    for (int s = 0; s < sites; s++) {
        double u = bench_random(0.1, 0.9);
        for (int i = 0; i < samples; i++)
            data[(size_t)s * samples + i] = sequence(u * u);
    }
    double *frequency = bench_alloc(sites, sizeof *frequency);
    int *iterations = bench_alloc(sites, sizeof *iterations);

    double start = bench_clock();
    estimate(sites, samples, data, 1e-9, limit, frequency, iterations);
    double seconds = bench_clock() - start;

    double updates = 0;
    for (int s = 0; s < sites; s++)
        updates += iterations[s];
    bench_report(seconds, (9.0 * samples + 7) * updates, sizeof(double), (24.0 * samples + 12) * sites);
    bench_digest_doubles(frequency, sites);
    bench_digest_ints(iterations, sites);
    return bench_finish();
}
