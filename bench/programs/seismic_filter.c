/* Zero-phase low-pass filtering of seismic traces. The size is the number of traces.
   Lanes: a recursive filter run forwards and back along each row, through scratch, so lanes would stride. */
#include "bench.h"

struct biquad {
    float b0, b1, b2, a1, a2;
};

struct gather {
    int traces, samples;
    float *amplitude;
};

static void filter_both_ways(struct gather *g, const struct biquad *f, float *work)
{
    for (int t = 0; t < g->traces; t++) {
        float *trace = g->amplitude + (size_t)t * g->samples;
        float z1 = 0.0f, z2 = 0.0f;
        for (int i = 0; i < g->samples; i++) {
            work[i] = f->b0 * trace[i] + z1;
            z1 = f->b1 * trace[i] - f->a1 * work[i] + z2;
            z2 = f->b2 * trace[i] - f->a2 * work[i];
        }
        z1 = z2 = 0.0f;
        for (int i = g->samples - 1; i >= 0; i--) {
            trace[i] = f->b0 * work[i] + z1;
            z1 = f->b1 * work[i] - f->a1 * trace[i] + z2;
            z2 = f->b2 * work[i] - f->a2 * trace[i];
        }
    }
}

/* Returns one section of a Butterworth filter; cutoff is a fraction of the sampling rate. */
static struct biquad low_pass(double cutoff, int section, int sections)
{
    double k = tan(M_PI * cutoff), damping = 2 * cos(M_PI * (2 * section + 1) / (4 * sections));
    double norm = 1 / (1 + damping * k + k * k), gain = k * k * norm;
    return (struct biquad){gain, 2 * gain, gain, 2 * (k * k - 1) * norm, (1 - damping * k + k * k) * norm};
}

int main(int argc, char **argv)
{
    struct gather g = {bench_size(argc, argv, 4000), bench_param(3001), NULL};
    int sections = bench_param(4);
    size_t count = (size_t)g.traces * g.samples;
    g.amplitude = bench_floats(count, -1, 1);
    float *work = bench_alloc(g.samples, sizeof *work);
    struct biquad cascade[sections];
    for (int s = 0; s < sections; s++)
        cascade[s] = low_pass(0.1, s, sections);

    double start = bench_clock();
    for (int s = 0; s < sections; s++)
        filter_both_ways(&g, &cascade[s], work);
    double seconds = bench_clock() - start;

    bench_report(seconds, 18.0 * count * sections, sizeof(float), 8.0 * count);
    bench_digest_floats(g.amplitude, count);
    return bench_finish();
}
