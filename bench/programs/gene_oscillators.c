/* The repressilator gene circuit in a colony of unlike cells. The size is the number of cells.
   Independent outer loop: an ODE for each cell, by Runge-Kutta steps with small local arrays. */
#include "bench.h"

#define SPECIES 6

typedef struct {
    double strength, leak, decay;
    double level[SPECIES];
} Cell;

/* y holds three mRNAs and then their proteins. Each protein represses the next gene. */
static void rates(const Cell *cell, const double y[], double dy[])
{
    for (int g = 0; g < 3; g++) {
        double repressor = y[3 + (g + 2) % 3];
        dy[g] = cell->strength / (1.0 + repressor * repressor) + cell->leak - y[g];
        dy[3 + g] = cell->decay * (y[g] - y[3 + g]);
    }
}

static void rk4(Cell *cell, double h)
{
    double k1[SPECIES], k2[SPECIES], k3[SPECIES], k4[SPECIES], trial[SPECIES];
    double *y = cell->level;
    rates(cell, y, k1);
    for (int s = 0; s < SPECIES; s++)
        trial[s] = y[s] + 0.5 * h * k1[s];
    rates(cell, trial, k2);
    for (int s = 0; s < SPECIES; s++)
        trial[s] = y[s] + 0.5 * h * k2[s];
    rates(cell, trial, k3);
    for (int s = 0; s < SPECIES; s++)
        trial[s] = y[s] + h * k3[s];
    rates(cell, trial, k4);
    for (int s = 0; s < SPECIES; s++)
        y[s] += h / 6.0 * (k1[s] + 2.0 * (k2[s] + k3[s]) + k4[s]);
}

int main(int argc, char **argv)
{
    int cells = bench_size(argc, argv, 9000), steps = bench_param(800);
    Cell *colony = bench_alloc(cells, sizeof *colony);
    double *peak = bench_alloc(cells, sizeof *peak);
    for (int c = 0; c < cells; c++) {
        colony[c].strength = bench_random(100, 300);
        colony[c].leak = bench_random(0.1, 0.3);
        colony[c].decay = bench_random(0.2, 2);
        for (int s = 0; s < SPECIES; s++)
            colony[c].level[s] = bench_random(0, 20);
    }

    double start = bench_clock();
    for (int c = 0; c < cells; c++) {
        for (int t = 0; t < steps; t++) {
            rk4(&colony[c], 0.05);
            if (colony[c].level[3] > peak[c])
                peak[c] = colony[c].level[3];
        }
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 157.0 * cells * steps, sizeof(double), 136.0 * cells);
    for (int c = 0; c < cells; c++)
        bench_digest_doubles(colony[c].level, SPECIES);
    bench_digest_doubles(peak, cells);
    return bench_finish();
}
