/* The problem that both products solve. The size is the order of the matrices. */
#include "../programs/bench.h"

enum { usual_order = 2000 };

static int report_product(double seconds, int n, const double *c)
{
    bench_report(seconds, 2.0 * n * n * n, sizeof *c, 24.0 * n * n);
    bench_digest_doubles(c, (size_t)n * n);
    return bench_finish();
}
