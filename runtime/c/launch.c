/* Opens the team for a job. */

#ifdef HEDDLE_LIGHT

extern void heddle_light_share(void (*work)(void *), void *job, unsigned threads) __asm__(HEDDLE_LIGHT_SHARE);

/* Within the program's own team, members that no idle worker takes never run, so the caller looks after all ranges. */
static void heddle_open_team(struct heddle_job *job, long threads) {
    void *published;
    if (heddle_is_nested()) job->caller_victims = threads;
    __atomic_store_n(&published, (void *)job, __ATOMIC_RELEASE);
    heddle_light_share(heddle_join, &published, (unsigned)threads);
}

#else

/* The size of this thread's last team. OpenMP keeps those threads for its next. */
HEDDLE_ENTRY __thread long heddle_last_crew HEDDLE_SYMBOL("crew");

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

static void heddle_open_team(struct heddle_job *job, long threads) {
    unsigned long signals = 0;
    void *published;
    if (heddle_last_crew < threads) { /* a new thread starts with its creator's mask */
        job->caller_signals = &signals;
        heddle_mask_signals(heddle_block, &heddle_asynchronous, &signals);
    }
    if (!heddle_last_crew) heddle_start_threads(threads);
    __atomic_store_n(&published, (void *)job, __ATOMIC_RELEASE);
    heddle_omp.parallel(heddle_join, &published, (unsigned)threads, 0);
    job->caller_signals = 0;
    for (heddle_last_crew = threads; !__atomic_load_n(&job->lanes[heddle_last_crew - 1].finished, __ATOMIC_ACQUIRE);) heddle_last_crew--;
}

#endif
