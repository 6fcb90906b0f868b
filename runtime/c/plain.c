/* The team under plain OpenMP. Without -fopenmp it has one worker. */

#ifdef _OPENMP
int heddle_omp_max_threads(void) __asm__("omp_get_max_threads");
int heddle_omp_level(void) __asm__("omp_get_level");
static long heddle_threads(void) { return heddle_omp_level() > 0 ? 1 : heddle_omp_max_threads(); }
#else
static long heddle_threads(void) { return 1; }
#endif

HEDDLE_ENTRY int heddle_enter(struct heddle_team *team, struct heddle_region *region, long shared_bytes,
                              long worker_bytes) {
    long workers = heddle_clamp_workers(heddle_threads());
    long bytes = heddle_bytes_needed(workers, shared_bytes, worker_bytes);
    char *block = bytes < 0 ? 0 : (char *)__builtin_malloc((unsigned long)bytes + 64);
    if (!block) return 0;
    team->workers = workers;
    team->region = region;
    team->block = block;
    heddle_lay_out(team, block + (-(unsigned long)block & 63), shared_bytes, worker_bytes);
    return 1;
}

HEDDLE_ENTRY void heddle_share(struct heddle_team *team, heddle_chunk *run, void *frame, long count, int flags) {
    long workers = team->workers, next = 0, worker;
#ifdef _OPENMP
#pragma omp parallel for if (count > 1 && workers > 1)
#endif
    for (worker = 0; worker < workers; worker++) {
        char *own = team->scratch + worker * team->stride;
        long chunk, end = heddle_cut(count, workers, worker + 1);
        if (flags & heddle_uneven)
            while ((chunk = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < count) run(frame, chunk, own);
        else
            for (chunk = heddle_cut(count, workers, worker); chunk < end; chunk++) run(frame, chunk, own);
    }
}

HEDDLE_ENTRY void heddle_leave(struct heddle_team *team) { __builtin_free(team->block); }
