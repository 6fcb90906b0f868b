/* PageRank on a web whose links are mostly to nearby pages. The size is the number of pages.
   Memory-bound: sums over sparse rows, through an index array. */
#include "bench.h"

struct graph {
    int pages;
    int *first;  /* the links into page p are first[p] up to first[p + 1] */
    int *source; /* the page that each link comes from */
    int *out_degree;
};

static void iterate(const struct graph *g, double damping, double *rank, double *share)
{
    for (int p = 0; p < g->pages; p++)
        share[p] = g->out_degree[p] > 0 ? rank[p] / g->out_degree[p] : 0.0;
    for (int p = 0; p < g->pages; p++) {
        double inflow = 0.0;
        for (int link = g->first[p]; link < g->first[p + 1]; link++)
            inflow += share[g->source[link]];
        rank[p] = (1.0 - damping) / g->pages + damping * inflow;
    }
}

static struct graph random_web(int pages)
{
    struct graph g = {pages, bench_alloc(pages + 1, sizeof(int)), NULL, bench_alloc(pages, sizeof(int))};
    for (int p = 0; p < pages; p++)
        g.first[p + 1] = g.first[p] + (int)bench_random(1, 32);
    g.source = bench_alloc(g.first[pages], sizeof(int));
    for (int p = 0; p < pages; p++)
        for (int link = g.first[p]; link < g.first[p + 1]; link++) {
            int reach = bench_random(0, 1) < 0.95 ? 2000 : pages;
            g.source[link] = (p + (int)bench_random(0, reach)) % pages;
            g.out_degree[g.source[link]]++;
        }
    return g;
}

int main(int argc, char **argv)
{
    int pages = bench_size(argc, argv, 1000000), rounds = bench_param(12);
    struct graph web = random_web(pages);
    double *rank = bench_alloc(pages, sizeof *rank), *share = bench_alloc(pages, sizeof *share);
    for (int p = 0; p < pages; p++)
        rank[p] = 1.0 / pages;

    double start = bench_clock();
    for (int round = 0; round < rounds; round++)
        iterate(&web, 0.85, rank, share);
    double seconds = bench_clock() - start;

    double links = web.first[pages];
    bench_report(seconds, (links + 3.0 * pages) * rounds, sizeof(double), (4 * links + 24.0 * pages) * rounds);
    bench_digest_doubles(rank, pages);
    return bench_finish();
}
