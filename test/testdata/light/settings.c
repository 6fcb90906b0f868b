/* Prints what the OMP_ variables and the omp_ calls do, to be compared with libgomp. */
#include "check.h"

static void show(const char *where) {
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    printf("%s: %d threads, %d next, levels %d %d of %d, nested %d, dynamic %d, schedule %x %d, limit %d, priority %d, outer size %d\n", where,
           omp_get_num_threads(), omp_get_max_threads(), omp_get_level(), omp_get_active_level(), omp_get_max_active_levels(), omp_get_nested(),
           omp_get_dynamic(), kind, chunk, omp_get_thread_limit(), omp_get_max_task_priority(), omp_get_team_size(1));
}

static long kept;
#pragma omp threadprivate(kept)

int main(void) {
    show("start");
    omp_set_dynamic(0);
#pragma omp parallel
    {
        kept = omp_get_thread_num();
#pragma omp master
        {
            show("outer");
#pragma omp parallel
#pragma omp master
            show("inner");
#pragma omp task if (0)
            {
                omp_set_num_threads(7);
                omp_set_schedule(omp_sched_guided, 0);
                show("task");
            }
            show("after");
        }
    }
#pragma omp parallel
    CHECK(kept == omp_get_thread_num());
    unsigned long long last = 0;
#pragma omp parallel for schedule(runtime) lastprivate(last)
    for (unsigned long long i = -100ULL; i < -5ULL; i += 7) last = i;
    printf("%llu\n", last);
}
