/* Weighted correlations between survey questions, each over the people who answered both. The size is the number of
   questions.
   Ordered accumulation: six sums for each pair in a triangle, with missing answers skipped. */
#include "bench.h"

#define MISSING (-99.0)
#define FEWEST_PEOPLE 30

typedef struct {
    int people, questions;
    double *answer; /* One row for each question. */
    double *weight; /* The sampling weight of each person. */
} Survey;

/* Returns the number of complete pairs of answers, which is also stored for each two questions. */
static long correlate(const Survey *s, double *r, int *complete)
{
    int n = s->people, q = s->questions;
    long total = 0;
    for (int a = 0; a < q; a++) {
        const double *x = s->answer + (size_t)a * n;
        for (int b = 0; b <= a; b++) {
            const double *y = s->answer + (size_t)b * n;
            double sw = 0, sx = 0, sy = 0, sxx = 0, syy = 0, sxy = 0;
            int both = 0;
            for (int p = 0; p < n; p++) {
                if (x[p] == MISSING || y[p] == MISSING)
                    continue;
                double w = s->weight[p], wx = w * x[p], wy = w * y[p];
                sw += w;
                sx += wx;
                sy += wy;
                sxx += wx * x[p];
                syy += wy * y[p];
                sxy += wx * y[p];
                both++;
            }
            double spread = (sw * sxx - sx * sx) * (sw * syy - sy * sy);
            double value = both >= FEWEST_PEOPLE && spread > 0 ? (sw * sxy - sx * sy) / sqrt(spread) : 0.0;
            r[(size_t)a * q + b] = r[(size_t)b * q + a] = value;
            complete[(size_t)a * q + b] = complete[(size_t)b * q + a] = both;
            total += both;
        }
    }
    return total;
}

int main(int argc, char **argv)
{
    int q = bench_size(argc, argv, 270), n = bench_param(2500);
    Survey s = {n, q, bench_alloc((size_t)q * n, sizeof(double)), bench_doubles(n, 0.5, 2)};
    double *attitude = bench_doubles(n, -1, 1);
    for (int a = 0; a < q; a++) {
        double loading = bench_random(-1.5, 1.5);
        for (int p = 0; p < n; p++) {
            double score = round(4 + loading * attitude[p] + bench_random(-1.5, 1.5));
            s.answer[(size_t)a * n + p] = bench_random(0, 1) < 0.04 ? MISSING : score;
        }
    }
    double *r = bench_alloc((size_t)q * q, sizeof *r);
    int *complete = bench_alloc((size_t)q * q, sizeof *complete);

    double start = bench_clock();
    long total = correlate(&s, r, complete);
    double seconds = bench_clock() - start;

    bench_report(seconds, 11.0 * total + 6.0 * q * (q + 1.0), sizeof(double), 8.0 * (q + 1.0) * n + 12.0 * q * q);
    bench_digest_doubles(r, (size_t)q * q);
    bench_digest_ints(complete, (size_t)q * q);
    return bench_finish();
}
