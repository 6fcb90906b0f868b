/* The entries of team.h under `heddle cc`. */

/* OpenMP's threads do not survive a fork, and the trace is the parent's. */
HEDDLE_RARE void heddle_in_child(void) {
    heddle_omp.status = heddle_omp_unusable;
    heddle_trace.on = 0;
}

HEDDLE_ENTRY int heddle_started HEDDLE_SYMBOL("started");

/* An entry, so that the handlers belong to the same library as the state. */
HEDDLE_ENTRY void heddle_start(void) HEDDLE_SYMBOL("start");
HEDDLE_ENTRY void heddle_start(void) {
    struct heddle_context context;
    if (heddle_started) return;
    heddle_started = 1;
    heddle_save(&context);
    heddle_at_fork(0, 0, heddle_in_child, &heddle_this_object ? heddle_this_object : 0);
    heddle_start_trace();
    heddle_restore(&context);
}

/* The first region would be too late: by then the program may have forked, with OpenMP in use. */
static __attribute__((__constructor__(101))) void heddle_on_load(void) { heddle_start(); }

HEDDLE_ENTRY int heddle_enter(struct heddle_team *team, struct heddle_region *region, long shared_bytes,
                              long worker_bytes) {
    static char no_memory[1] __attribute__((__aligned__(64)));
    long start = heddle_serial_start(), workers = heddle_threads();
    long bytes = heddle_bytes_needed(workers, shared_bytes, worker_bytes);
    char *block = bytes > 0 ? heddle_take_block(&bytes) : no_memory;
    if (bytes < 0 || !block) return 0;
    team->workers = workers;
    team->block = block;
    team->block_bytes = bytes;
    team->region = region;
    team->start = start;
    team->threaded = 0;
    heddle_lay_out(team, block, shared_bytes, worker_bytes);
    return 1;
}

/* Runs what is left of the job on a team, unless that cannot be done or would not pay now. */
static int heddle_try_crew(struct heddle_job *job, int always) {
    long threads, start = 0, alone;
    if (!heddle_have_openmp()) return 0;
    if (!always) {
        start = heddle_now(heddle_wall_clock);
        if (!heddle_claim_pace(&heddle_pace, start)) return 0;
    }
    threads = heddle_threads();
    if (threads > job->team->workers) threads = job->team->workers;
    if (threads > 1) {
        job->clock = always ? heddle_wall_clock : heddle_work_clock(&heddle_pace);
        alone = heddle_run_crew(job, threads);
        if (!always) heddle_book_call(&heddle_pace, start, heddle_now(heddle_wall_clock), alone);
    }
    if (!always) heddle_release_pace(&heddle_pace);
    return threads > 1;
}

HEDDLE_ENTRY void heddle_share(struct heddle_team *team, heddle_chunk *run, void *frame, long count, int flags) {
    struct heddle_job job;
    long chunk, retry = team->workers > 1 ? 0 : count;
    if (flags & heddle_always && team->start && heddle_have_openmp()) team->threaded = 1;
    job.team = team;
    job.run = run;
    job.frame = frame;
    job.end = count;
    job.uneven = flags & heddle_uneven;
    for (chunk = 0; chunk < count; chunk++) {
        /* A long call may outlast a pause, so it asks again now and then. */
        if (chunk == retry && chunk < count - 1) {
            job.first = chunk;
            if (heddle_try_crew(&job, flags & heddle_always)) {
                team->threaded = 1;
                return;
            }
            retry = 2 * retry + 1;
        }
        run(frame, chunk, team->scratch);
    }
}

HEDDLE_ENTRY void heddle_leave(struct heddle_team *team) {
    if (team->block_bytes) heddle_return_block(team->block, team->block_bytes);
    if (team->start) heddle_count_run(team->region, team->start, team->threaded);
}
