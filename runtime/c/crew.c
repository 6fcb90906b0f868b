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
};

enum {
    heddle_most_batches = 256,  /* in a range: bounds the atomic operations, however small the chunks */
    heddle_most_victims = 8,    /* ranges that an idle worker looks into */
    heddle_lane_overhead = 150, /* nanoseconds of `busy` that go to the clock and to fetching the job */
    heddle_errno_unset = -0x7fffffff
};

/* The size of this thread's last team. OpenMP keeps those threads for its next. */
HEDDLE_ENTRY __thread long heddle_last_crew HEDDLE_SYMBOL("crew");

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
    long size = heddle_omp.num_threads(), i;
    if (job->uneven) {
        while ((i = job->first + (long)__atomic_fetch_add(&job->lanes->taken, 1, __ATOMIC_RELAXED)) < job->end)
            heddle_run_chunks(job, worker, i, i + 1);
        return;
    }
    for (i = 0; i < size && i <= heddle_most_victims; i++) heddle_drain(job, worker, (worker + i) % size, size);
}

enum heddle_mask_change { heddle_block = 0, heddle_set_mask = 2 };

/* All but SIGILL to SIGFPE, SIGSEGV, SIGSYS and glibc's own two. Signal n is bit n - 1. */
static const unsigned long heddle_asynchronous = ~(0x1fUL << 3 | 1UL << 10 | 7UL << 30);

HEDDLE_RARE void heddle_mask_signals(enum heddle_mask_change change, const unsigned long *mask, unsigned long *old) {
    heddle_syscall(heddle_sys_sigprocmask, change, (long)mask, (long)old, sizeof *mask, 0);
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

HEDDLE_RARE unsigned long heddle_my_processor(void) {
    unsigned processor = 0;
    heddle_syscall(heddle_sys_getcpu, (long)&processor, 0, 0, 0, 0);
    return processor;
}

/* Moves a worker off the caller's processor, and leaves its affinity as it was. */
HEDDLE_RARE void heddle_step_aside(void *callers_processor) {
    unsigned long mask[heddle_mask_words] = {0}, taken = (unsigned long)callers_processor;
    long bytes, pass;
    if (heddle_omp.thread_num() == 0 || heddle_my_processor() != taken) return;
    bytes = heddle_syscall(heddle_sys_getaffinity, 0, sizeof mask, (long)mask, 0, 0);
    for (pass = 0; pass < 2 && bytes > 0; pass++) {
        mask[taken / 64] ^= 1UL << taken % 64;
        heddle_syscall(heddle_sys_setaffinity, 0, bytes, (long)mask, 0, 0);
    }
}

/* Linux may start a thread on its creator's processor, where each then spins through whole time
 * slices waiting for the other. With more threads than processors libgomp sleeps instead, hence
 * the spare thread, which ends with the next team. */
HEDDLE_RARE void heddle_start_threads(long threads) {
    long spare = threads == heddle_processors();
    heddle_omp.parallel(heddle_step_aside, (void *)heddle_my_processor(), (unsigned)(threads + spare), 0);
}

/* Runs the job on `threads` threads, and estimates the nanoseconds that the caller would have
 * needed alone. The team is never cut to fit a small job: libgomp would end the spare threads. */
static long heddle_run_crew(struct heddle_job *job, long threads) {
    __extension__ struct heddle_lane lanes[threads];
    struct heddle_context *caller = &job->caller;
    unsigned long signals = 0;
    long alone = 0, error_chunk = -1, size;
    void *published;

    for (size = 0; size < threads; size++) {
        lanes[size].taken = 0;
        lanes[size].error_chunk = -1;
        lanes[size].finished = 0;
    }
    job->lanes = lanes;
    heddle_save(caller);
    /* A new thread starts with its creator's mask. */
    job->caller_signals = heddle_last_crew < threads ? &signals : 0;
    if (job->caller_signals) heddle_mask_signals(heddle_block, &heddle_asynchronous, &signals);
    if (!heddle_last_crew) heddle_start_threads(threads);
    __atomic_store_n(&published, (void *)job, __ATOMIC_RELEASE);
    heddle_omp.parallel(heddle_join, &published, (unsigned)threads, 0);

    for (size = 0; size < threads && __atomic_load_n(&lanes[size].finished, __ATOMIC_ACQUIRE); size++) continue;
    heddle_last_crew = size;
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
