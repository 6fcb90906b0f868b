/* Starts kernel threads. */

static struct team *new_team(struct group *group, bool dedicated) {
    struct team *team = keep(group, sizeof *team);
    team->group = group;
    team->dedicated = dedicated;
    team->crew = 1;
    return team;
}

static struct worker *new_worker(struct group *group) {
    struct worker *worker = keep(group, sizeof *worker);
    worker->group = group;
    worker->own.worker = worker->own.home = worker;
    atomic_fetch_add(&group->workers, 1);
    atomic_fetch_add(&group->awake, 1);
    return worker;
}

/* Makes the calling kernel thread the worker. */
static void become(struct worker *worker) {
    worker->current = &current;
    worker->error = heddle_errno();
    worker->kernel_id = syscall(SYS_gettid);
}

/* Under OMP_PROC_BIND, the outermost team's members each keep to one processor. */
RARE void set_affinity(struct worker *worker) {
    struct processors own = settings.allowed;
    if (settings.binding && worker->team == worker->group->outermost) {
        unsigned threads = (unsigned)settings.controls.threads;
        unsigned stride = settings.binding == bind_master ? 0 : settings.binding == bind_spread && threads < settings.processors ? settings.processors / threads : 1;
        unsigned place = worker->id * stride % settings.processors, seen = 0;
        for (unsigned n = 0; n < most_processors; n++)
            if (CPU_ISSET_S(n, sizeof own, own.sets) && seen++ != place) CPU_CLR_S(n, sizeof own, own.sets);
    }
    heddle_syscall(heddle_sys_setaffinity, 0, sizeof own, (long)&own, 0, 0);
}

/* Linux may start a thread on its creator's processor, and leave the two to take turns there. */
RARE pthread_t start_thread(void *(*run)(void *), void *argument) {
    int error = *heddle_errno(), here = sched_getcpu();
    struct processors elsewhere = settings.allowed;
    pthread_attr_t attributes;
    pthread_t handle;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, settings.stack_bytes);
    int failure = pthread_create(&handle, &attributes, run, argument);
    if (failure) fail("cannot start a thread for OpenMP: %s", strerror(failure));
    pthread_attr_destroy(&attributes);
    if (run == work && here >= 0 && settings.processors > 1) {
        CPU_CLR_S((unsigned)here, sizeof elsewhere, elsewhere.sets);
        pthread_setaffinity_np(handle, sizeof elsewhere, elsewhere.sets);
    }
    *heddle_errno() = error;
    return handle;
}

/* Gives a dedicated team workers for so many members. Each sets its own affinity once it can get the lock. */
RARE void hire(struct team *team, unsigned members) {
    struct group *group = team->group;
    seize(&group->hiring);
    struct worker *last = group->root;
    for (; team->crew < members; team->crew++) {
        struct worker *worker = new_worker(group);
        worker->team = team;
        worker->id = team->crew;
        worker->seen = load(team->region);
        worker->handle = start_thread(work, worker);
        while (load(last->next)) last = load(last->next);
        store(last->next, worker);
    }
    let_go(&group->hiring);
}

/* Threads that are started between these two take no signal that is meant for the process. */
RARE unsigned long block_signals(void) {
    unsigned long old = 0;
    heddle_mask_signals(heddle_block, &heddle_asynchronous, &old);
    return old;
}

RARE void restore_signals(unsigned long old) { heddle_mask_signals(heddle_set_mask, &old, NULL); }
