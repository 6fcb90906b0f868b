/* For the figures in docs/runtime.md. No test runs it.
 * Usage: cost serial|paced|always STEPS RUNS, where a run is 16 chunks of STEPS multiply-adds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { chunks = 16 };

double results[chunks][16];

static __attribute__((noinline)) void work(void *frame, long chunk, char *own) {
    long steps = *(long *)frame;
    double x = (double)chunk;
    (void)own;
    for (long i = 0; i < steps; i++) x = x * 0.999 + 1;
    if (steps) results[chunk][0] = x;
}

int main(int argc, char **argv) {
    static struct heddle_region region = {"cost.c", "main", 1, 1, 0, 0};
    if (argc != 4) return 2;
    int serial = !strcmp(argv[1], "serial"), flags = strcmp(argv[1], "always") ? 0 : heddle_always;
    long steps = atol(argv[2]), runs = atol(argv[3]), start = heddle_now(heddle_wall_clock);
    for (long run = 0; run < runs; run++) {
        struct heddle_team team;
        if (!serial && heddle_enter(&team, &region, 0, 256)) {
            heddle_share(&team, work, &steps, chunks, flags);
            heddle_leave(&team);
        } else {
            for (long chunk = 0; chunk < chunks; chunk++) work(&steps, chunk, 0);
        }
    }
    printf("%.3f us a run\n", (double)(heddle_now(heddle_wall_clock) - start) / 1e3 / (double)runs);
    return 0;
}
