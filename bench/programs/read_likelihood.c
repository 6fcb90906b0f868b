/* The likelihood of each sequencing read under each candidate haplotype, by the forward pass of a pair hidden Markov model.
   The size is the number of reads. Every pair refills the same three tables. */
#include "bench.h"

#define SCALE 1e280

typedef struct {
    int length;
    char *base;
    unsigned char *quality;
} Read;

typedef struct {
    double *match, *insert, *delete;
    double error_of[64];
    double gap_open, gap_extend;
} PairHmm;

static double forward(PairHmm *hmm, const Read *read, const char *haplotype, int span)
{
    double *m = hmm->match, *x = hmm->insert, *y = hmm->delete;
    double open = hmm->gap_open, extend = hmm->gap_extend;
    double stay = 1 - 2 * open, close = 1 - extend;
    int w = span + 1;

    /* The read may start anywhere on the haplotype. */
    for (int j = 0; j <= span; j++) {
        m[j] = x[j] = 0.0;
        y[j] = SCALE / span;
    }
    for (int i = 1; i <= read->length; i++) {
        double error = hmm->error_of[read->quality[i - 1]];
        m[i * w] = x[i * w] = y[i * w] = 0.0;
        for (int j = 1; j <= span; j++) {
            double emit = read->base[i - 1] == haplotype[j - 1] ? 1 - error : error / 3;
            m[i * w + j] = emit * (stay * m[(i - 1) * w + j - 1] + close * (x[(i - 1) * w + j - 1] + y[(i - 1) * w + j - 1]));
            x[i * w + j] = open * m[(i - 1) * w + j] + extend * x[(i - 1) * w + j];
            y[i * w + j] = open * m[i * w + j - 1] + extend * y[i * w + j - 1];
        }
    }
    double total = 0.0;
    for (int j = 1; j <= span; j++)
        total += m[read->length * w + j] + x[read->length * w + j];
    return log10(total) - log10(SCALE);
}

static char random_base(void)
{
    return "ACGT"[(int)bench_random(0, 4)];
}

int main(int argc, char **argv)
{
    int count = bench_size(argc, argv, 250), haplotypes = bench_param(8), span = bench_param(260), longest = bench_param(150);
    PairHmm hmm = {.gap_open = 1e-4, .gap_extend = 0.1};
    size_t table = (size_t)(longest + 1) * (span + 1);
    hmm.match = bench_alloc(table, sizeof(double));
    hmm.insert = bench_alloc(table, sizeof(double));
    hmm.delete = bench_alloc(table, sizeof(double));
    for (int q = 0; q < 64; q++)
        hmm.error_of[q] = pow(10, -q / 10.0);

    char *haplotype = bench_alloc((size_t)haplotypes * span, 1);
    for (int h = 0; h < haplotypes; h++)
        for (int j = 0; j < span; j++)
            haplotype[h * span + j] = h == 0 || bench_random(0, 1) < 0.02 ? random_base() : haplotype[j];
    Read *reads = bench_alloc(count, sizeof *reads);
    double bases = 0;
    for (int r = 0; r < count; r++) {
        int length = longest - (int)bench_random(0, 40);
        int from = (int)bench_random(0, haplotypes) * span;
        from += (int)bench_random(0, span - length);
        reads[r] = (Read){length, bench_alloc(length, 1), bench_alloc(length, 1)};
        for (int i = 0; i < length; i++) {
            int q = (int)bench_random(12, 41);
            reads[r].quality[i] = q;
            reads[r].base[i] = bench_random(0, 1) < hmm.error_of[q] ? random_base() : haplotype[from + i];
        }
        bases += length;
    }
    double *likelihood = bench_alloc((size_t)count * haplotypes, sizeof *likelihood);

    double start = bench_clock();
    for (int r = 0; r < count; r++)
        for (int h = 0; h < haplotypes; h++)
            likelihood[(size_t)r * haplotypes + h] = forward(&hmm, &reads[r], haplotype + h * span, span);
    double seconds = bench_clock() - start;

    bench_report(seconds, (11 * bases + 2.0 * count) * span * haplotypes, sizeof(double), 2 * bases + (span + 8.0 * count) * haplotypes);
    bench_digest_doubles(likelihood, (size_t)count * haplotypes);
    return bench_finish();
}
