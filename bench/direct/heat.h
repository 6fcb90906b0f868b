/* The problem that both heat programs solve: a square plate, whose edges keep their temperatures. The size is its side. */
#include "../programs/bench.h"

enum { usual_side = 2000, usual_steps = 400 };

#define RELAXED(u, at, n) (u[at] + 0.2 * (u[(at) - (n)] + u[(at) + (n)] + u[(at) - 1] + u[(at) + 1] - 4 * u[at]))

static int report_heat(double seconds, int n, const double *u)
{
    bench_report(seconds, 7.0 * n * n * usual_steps, sizeof *u, 16.0 * n * n);
    bench_digest_doubles(u, (size_t)n * n);
    return bench_finish();
}
