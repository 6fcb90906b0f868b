/* The likeliest chromatin state of each bin of a chromosome, by Viterbi's method. The size is the number of bins.
   Dynamic programming: a max-plus step with back pointers, in two rolling rows, then a traceback. */
#include "bench.h"

typedef struct {
    int states, symbols;
    double *log_move; /* from, to */
    double *log_emit; /* state, symbol */
} Model;

static double viterbi(const Model *hmm, const unsigned char *marks, int bins, int *from, int *path)
{
    int n = hmm->states;
    double score[n], next[n];
    for (int s = 0; s < n; s++)
        score[s] = hmm->log_emit[s * hmm->symbols + marks[0]];
    for (int t = 1; t < bins; t++) {
        for (int s = 0; s < n; s++) {
            double best = -INFINITY;
            int best_state = 0;
            for (int p = 0; p < n; p++) {
                double candidate = score[p] + hmm->log_move[p * n + s];
                if (candidate > best) {
                    best = candidate;
                    best_state = p;
                }
            }
            next[s] = best + hmm->log_emit[s * hmm->symbols + marks[t]];
            from[(size_t)t * n + s] = best_state;
        }
        for (int s = 0; s < n; s++)
            score[s] = next[s];
    }
    int last = 0;
    for (int s = 1; s < n; s++)
        if (score[s] > score[last])
            last = s;
    path[bins - 1] = last;
    for (int t = bins - 1; t > 0; t--)
        path[t - 1] = from[(size_t)t * n + path[t]];
    return score[last];
}

int main(int argc, char **argv)
{
    int bins = bench_size(argc, argv, 40000), states = bench_param(100), symbols = bench_param(64);
    Model hmm = {.states = states, .symbols = symbols};
    hmm.log_move = bench_doubles((size_t)states * states, -9, -4);
    hmm.log_emit = bench_doubles((size_t)states * symbols, -8, -2.5);
    for (int s = 0; s < states; s++)
        hmm.log_move[s * states + s] = -0.5;
    unsigned char *marks = bench_alloc(bins, 1);
    for (int t = 0; t < bins; t++)
        marks[t] = (unsigned char)bench_random(0, symbols);
    int *from = bench_alloc((size_t)bins * states, sizeof(int)), *path = bench_alloc(bins, sizeof(int));

    double start = bench_clock();
    double likelihood = viterbi(&hmm, marks, bins, from, path);
    double seconds = bench_clock() - start;

    bench_report(seconds, (2.0 * states + 1) * states * (bins - 1), sizeof(double),
                 (4.0 * states + 5) * bins + 8.0 * states * (states + symbols));
    bench_digest_doubles(&likelihood, 1);
    bench_digest_ints(path, bins);
    return bench_finish();
}
