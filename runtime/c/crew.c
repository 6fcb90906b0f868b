/* Runs chunks on an OpenMP team, so that the caller cannot tell them from its own work. */

/* A worker's own cache line. */
struct heddle_lane {
    unsigned long taken; /* batches gone from its range: low half from the front, high half from the back */
    long busy;           /* nanoseconds at work */
    unsigned long flags; /* floating-point exceptions raised */
    long error_chunk;    /* its highest chunk that set errno, or -1 */
    int error;
    int finished;
} __attribute__((__aligned__(64)));

/* One call of heddle_share: chunks [first, end). */
struct heddle_job {
    const struct heddle_team *team;
    heddle_chunk *run;
    void *frame;
    long first, end;
    int uneven;
    enum heddle_clock clock; /* for `busy` */

    /* The rest is heddle_run_crew's. */
    struct heddle_lane *lanes;
    struct heddle_context caller;
    const unsigned long *caller_signals; /* null unless the caller's mask is to be put back */
    long caller_victims;                 /* the ranges that the caller looks into */
};

enum {
    heddle_most_batches = 256,  /* in a range: bounds the atomic operations, however small the chunks */
    heddle_most_victims = 8,    /* ranges that an idle worker looks into */
    heddle_lane_overhead = 150, /* nanoseconds of `busy` that go to the clock and to fetching the job */
    heddle_errno_unset = -0x7fffffff
};

static void heddle_run_chunks(const struct heddle_job *job, long worker, long chunk, long end) {
    struct heddle_lane *lane = &job->lanes[worker];
    char *own = job->team->scratch + worker * job->team->stride;
    int *error = heddle_errno();
    for (; chunk < end; chunk++) {
        *error = heddle_errno_unset;
        job->run(job->frame, chunk, own);
        if (*error != heddle_errno_unset && chunk > lane->error_chunk) {
            lane->error_chunk = chunk;
            lane->error = *error;
        }
    }
}

/* Runs what is left of the range of `owner`. Thieves take from the back, so the owner keeps
 * much the same chunks, and their data in its cache, from one call to the next. */
static void heddle_drain(const struct heddle_job *job, long worker, long owner, long size) {
    unsigned long *taken = &job->lanes[owner].taken, step = worker == owner ? 1 : 1UL << 32;
    long first = job->first + heddle_cut(job->end - job->first, size, owner);
    long count = job->first + heddle_cut(job->end - job->first, size, owner + 1) - first;
    long batches = count < heddle_most_batches ? count : heddle_most_batches;
    for (;;) {
        unsigned long before = __atomic_fetch_add(taken, step, __ATOMIC_RELAXED);
        long front = (long)(before & 0xffffffff), back = (long)(before >> 32);
        long batch = worker == owner ? front : batches - 1 - back;
        if (front + back >= batches) return;
        heddle_run_chunks(job, worker, first + heddle_cut(count, batches, batch),
                          first + heddle_cut(count, batches, batch + 1));
    }
}

static void heddle_take_chunks(const struct heddle_job *job, long worker) {
    long size = heddle_omp.num_threads(), victims = worker ? heddle_most_victims : job->caller_victims, i;
    if (job->uneven) {
        while ((i = job->first + (long)__atomic_fetch_add(&job->lanes->taken, 1, __ATOMIC_RELAXED)) < job->end)
            heddle_run_chunks(job, worker, i, i + 1);
        return;
    }
    for (i = 0; i < size && i <= victims; i++) heddle_drain(job, worker, (worker + i) % size, size);
}

/* OpenMP orders the workers after the caller's start and before its return. The acquires and
 * releases repeat that for a race detector, which cannot see inside libgomp. */
static void heddle_work(void *argument) {
    const struct heddle_job *job = (const struct heddle_job *)argument;
    long worker = heddle_omp.thread_num(), start;
    struct heddle_lane *lane = &job->lanes[worker];
    struct heddle_context own;
    if (worker == 0 && job->caller_signals) heddle_mask_signals(heddle_set_mask, job->caller_signals, 0);
    heddle_save(&own); /* the thread may serve the user's OpenMP too */
    heddle_restore(&job->caller);
    start = heddle_now(job->clock);
    heddle_take_chunks(job, worker);
    lane->busy = heddle_now(job->clock) - start - heddle_lane_overhead;
    lane->flags = heddle_get_float_env().flags;
    heddle_restore(&own);
    __atomic_store_n(&lane->finished, 1, __ATOMIC_RELEASE);
}

static void heddle_join(void *published) {
    heddle_work(__atomic_load_n((void **)published, __ATOMIC_ACQUIRE));
}

/* Runs heddle_join on a team. launch.c has it. */
static void heddle_open_team(struct heddle_job *job, long threads);

/* Runs the job on `threads` threads, and estimates the nanoseconds that the caller would have
 * needed alone. The team is never cut to fit a small job: libgomp would end the spare threads. */
static long heddle_run_crew(struct heddle_job *job, long threads) {
    __extension__ struct heddle_lane lanes[threads];
    struct heddle_context *caller = &job->caller;
    long alone = 0, error_chunk = -1, size;

    for (size = 0; size < threads; size++) {
        lanes[size].taken = 0;
        lanes[size].error_chunk = -1;
        lanes[size].finished = 0;
    }
    job->lanes = lanes;
    heddle_save(caller);
    job->caller_signals = 0;
    job->caller_victims = heddle_most_victims;
    heddle_open_team(job, threads);

    for (size = 0; size < threads && __atomic_load_n(&lanes[size].finished, __ATOMIC_ACQUIRE); size++) continue;
    while (size--) {
        const struct heddle_lane *lane = &lanes[size];
        /* By the wall clock, a worker that outlasts the caller may only have lost its processor. */
        alone += job->clock == heddle_wall_clock && lane->busy > lanes->busy ? lanes->busy : lane->busy;
        caller->env.flags |= lane->flags;
        if (lane->error_chunk > error_chunk) {
            error_chunk = lane->error_chunk;
            caller->error = lane->error;
        }
    }
    heddle_restore(caller);
    return alone;
}
