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
    team->way = heddle_ran_serial;
    team->bytes_moved = team->device_bytes = team->root_bytes = team->rank_bytes = 0;
    team->copying = team->starting = team->operations = team->bytes = 0;
    heddle_lay_out(team, block, shared_bytes, worker_bytes);
    return 1;
}

/* Takes one chunk off the job and runs it. Returns how long the rest should take the caller. */
HEDDLE_RARE long heddle_sample(struct heddle_job *job, enum heddle_clock clock) {
    long start = heddle_now(clock);
    job->run(job->frame, job->first++, job->team->scratch);
    return (heddle_now(clock) - start) * (job->end - job->first);
}

/* Whether to start the first threads for a brief region. Either this job must repay that,
 * or such jobs have taken so long that it hardly counts. */
HEDDLE_RARE int heddle_worth_starting(struct heddle_job *job, struct heddle_pace *pace) {
    long rest;
    if (pace->spent >= 10 * heddle_start_cost) return 1;
    if (job->first > 0) return 0;
    pace->spent += rest = heddle_sample(job, heddle_wall_clock);
    return job->end - job->first > 1 && rest > 2 * heddle_start_cost;
}

/* Whether to wake the workers. On a crowded machine that pays only for a long job. */
HEDDLE_RARE int heddle_worth_waking(struct heddle_job *job, struct heddle_pace *pace) {
    if (!heddle_crowded(pace)) return 1;
    if (heddle_sample(job, heddle_thread_clock) > heddle_worth_a_try && job->end - job->first > 1) return 1;
    heddle_pause(pace, heddle_now(heddle_wall_clock), heddle_crowd_pause);
    return 0;
}

/* Runs what is left of the job on a team, if there can be one. A null `pace` books nothing. */
static int heddle_try_crew(struct heddle_job *job, struct heddle_pace *pace) {
    long threads = heddle_have_openmp() ? heddle_threads() : 1, start, alone;
    if (threads > job->team->workers) threads = job->team->workers;
    if (threads < 2) return 0;
    job->clock = pace ? heddle_work_clock(pace) : heddle_wall_clock;
    start = heddle_now(heddle_wall_clock);
    alone = heddle_run_crew(job, threads);
    if (pace) heddle_book_call(pace, start, heddle_now(heddle_wall_clock), alone);
    return 1;
}

/* The same, unless threads would not pay now. It leaves at least one chunk if it returns 0. */
static int heddle_try_paced(struct heddle_job *job, struct heddle_pace *pace, int flags) {
    int done = 1;
    if (!heddle_claim_pace(pace)) return 0;
    if (flags & heddle_short)
        done = job->first == 0 && heddle_admit_short(&heddle_trial, heddle_now(heddle_wall_clock), job->end);
    if (done && flags & heddle_brief && !pace->typical_call) done = heddle_worth_starting(job, pace);
    done = done && (pace->running || heddle_worth_waking(job, pace)) && heddle_try_crew(job, pace);
    heddle_release_pace(pace);
    return done;
}

HEDDLE_ENTRY void heddle_share(struct heddle_team *team, heddle_chunk *run, void *frame, long count, int flags) {
    struct heddle_job job;
    long chunk, retry = team->workers > 1 ? 0 : count;
    if (flags & heddle_always && team->start && heddle_have_openmp()) team->way = heddle_ran_openmp;
    job.team = team;
    job.run = run;
    job.frame = frame;
    job.end = count;
    job.uneven = flags & heddle_uneven;
    for (chunk = 0; chunk < count; chunk++) {
        /* A long call may outlast a pause, so it asks again now and then. */
        if (chunk == retry && chunk < count - 1) {
            job.first = chunk;
            /* A nested team takes only idle workers, so it cannot lose. */
            if (flags & heddle_always || heddle_is_nested() ? heddle_try_crew(&job, 0) : heddle_try_paced(&job, &heddle_pace, flags)) {
                team->way = heddle_ran_openmp;
                return;
            }
            chunk = job.first;
            retry = 2 * chunk + 1;
        }
        run(frame, chunk, team->scratch);
    }
}

HEDDLE_ENTRY void heddle_leave(struct heddle_team *team) {
    if (team->block_bytes) heddle_return_block(team->block, team->block_bytes);
    if (team->start) heddle_count_run(team->region, team->start, team);
}
