/* Keeps light teams going when a member spins on a flag or blocks in a system call, and so never gives its worker back.
 * It cannot tell that from long work, but then kernel threads cost nothing either. */

enum {
    tick = 10000000,        /* nanoseconds */
    ticks_before_help = 5,  /* for a member that has not started */
    ticks_before_move = 100, /* for one that has */
    ticks_of_caution = 30   /* for each tick that was lost, those for which the region then gets dedicated teams */
};

static struct stall *stall_of(struct group *group, body *run) { return &group->stalls[hash((uintptr_t)run, stall_bits)]; }

static bool has_stalled(struct group *group, body *run) {
    struct stall *stall = stall_of(group, run);
    return load(stall->run) == run && heddle_now(heddle_coarse_clock) < load(stall->until);
}

static void note_stall(struct team *team, long ticks) {
    struct stall *stall = stall_of(team->group, load(team->offered));
    store(stall->until, heddle_now(heddle_coarse_clock) + ticks * ticks_of_caution * tick);
    store(stall->run, load(team->offered));
}

/* Returns for how many ticks a value has been the same. */
static unsigned long watch(unsigned long value, unsigned long *last_seen, unsigned long *ticks) {
    *ticks = value == *last_seen ? *ticks + 1 : 0;
    *last_seen = value;
    return *ticks;
}

/* A helper that has nothing to do. If there is none, there will be by the next tick. */
static struct worker *idle_helper(struct group *group) {
    EACH_WORKER(worker, group)
        if (worker->team == group->helpers && !load(worker->suspended) && atomic_exchange(&worker->dozing, false)) return worker;
    hire(group->helpers, group->helpers->crew + 1);
    return NULL;
}

static bool is_watched(struct team *team) { return load(team->needs_progress) && load(team->holders); }

/* Whether a worker waits in a system call. The file reads like "12 (name) S 1 ...". */
static bool is_blocked(const struct worker *worker) {
    char path[64], text[64] = {0};
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", worker->kernel_id);
    long file = heddle_open(path, 0);
    heddle_syscall(heddle_sys_read, file, (long)text, sizeof text - 1, 0, 0);
    heddle_close(file);
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[2] == 'S';
}

static void check_team(struct team *team) {
    unsigned unclaimed = load(team->unclaimed);
    unsigned long ticks = watch(load(team->region) + unclaimed, &team->last_seen, &team->ticks_unchanged);
    bool stalled = unclaimed && (ticks >= ticks_before_help || (ticks && is_blocked(team->worker)));
    if (stalled != load(team->stalled)) store(team->stalled, stalled);
    if (!stalled) return;
    note_stall(team, ticks_before_help);
    idle_helper(team->group);
    wake(offers_channel);
}

static void check_worker(struct worker *worker) {
    struct group *group = worker->group;
    if (watch(load(worker->switches), &worker->last_seen, &worker->ticks_unchanged) < ticks_before_move) return;
    struct context *context = load(group->has_locals) ? NULL : take_ready(worker);
    if (!context) return;
    struct worker *helper = idle_helper(group);
    if (context->thread && !context->thread->team->dedicated) note_stall(context->thread->team, ticks_before_move);
    hand_over(context, helper ? helper : worker);
}

static bool has_watched_team(struct group *group) {
    EACH_WORKER(worker, group)
        EACH_TEAM(team, worker)
            if (is_watched(team)) return true;
    return false;
}

static void *monitor(void *argument) {
    struct group *group = argument;
    while (!load(group->closed)) {
        heddle_syscall(heddle_sys_nanosleep, (long)&(struct heddle_timespec){0, tick}, 0, 0, 0, 0);
        EACH_WORKER(worker, group) {
            check_worker(worker);
            EACH_TEAM(team, worker)
                if (is_watched(team)) check_team(team);
        }
        if (has_watched_team(group)) continue;
        unsigned ticket = take_ticket();
        want(monitor_channel);
        if (!has_watched_team(group) && !load(group->closed)) sleep_on(ticket, monitor_channel);
    }
    return NULL;
}

RARE void start_monitor(struct group *group) {
    if (atomic_exchange(&group->monitored, true)) return;
    unsigned long signals = block_signals();
    group->monitor = start_thread(monitor, group);
    restore_signals(signals);
}

/* Follows the opening of a team that needs it. */
static void alert_monitor(struct group *group) {
    if (!load(group->monitored)) start_monitor(group);
    else if (atomic_load(&sleepers.wanted) & monitor_channel) wake(monitor_channel);
}
