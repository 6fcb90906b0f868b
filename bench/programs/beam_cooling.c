/* A particle beam in a focusing channel, kicked each turn against its measured offset.
   The size is the number of particles.
   Memory-bound: one stream through the arrays for each turn, with a count that the next turn needs. */
#include "bench.h"

/* Returns how many particles end the turn to the right of the axis. */
static int turn(int n, double *position, double *angle, double focus, double kick)
{
    int right = 0;
    for (int i = 0; i < n; i++) {
        angle[i] += kick - focus * position[i];
        position[i] += angle[i];
        if (position[i] > 0.0)
            right++;
    }
    return right;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 12000000), turns = bench_param(50);
    double *position = bench_doubles(n, -0.8, 1.2);
    double *angle = bench_doubles(n, -0.1, 0.1);

    double start = bench_clock();
    double kick = 0.0;
    for (int t = 0; t < turns; t++) {
        int right = turn(n, position, angle, 0.09, kick);
        kick = 0.02 * (0.5 - (double)right / n);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 4.0 * n * turns, sizeof(double), 32.0 * n * turns);
    bench_digest_doubles(position, n);
    bench_digest_doubles(angle, n);
    return bench_finish();
}
