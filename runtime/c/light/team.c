/* Parallel regions. */

/* Keeps a line that others read from being written without need. */
#define UPDATE(place, value) ((place) == (value) ? (void)0 : (void)((place) = (value)))

/* A member of the last region may still read the old list, so that stays as it is. */
RARE void add_members(struct team *team, unsigned size) {
    struct thread **old = load(team->members), **members = keep(team->group, size * sizeof *members);
    for (unsigned id = 0; id < size; id++) {
        members[id] = id < team->capacity ? old[id] : keep(team->group, sizeof **members);
        if (id < team->capacity) continue;
        members[id]->team = team;
        members[id]->id = id;
    }
    store(team->members, members);
    team->capacity = size;
}

static struct thread *start_member(struct context *context, struct team *team, unsigned id) {
    enum { most_inlined_bytes = 2 << 20 };
    struct thread *me = load(team->members)[id];
    me->implicit.frame = (struct frame){.node = &me->implicit, .anchor = &me->implicit, .controls = team->controls};
    me->frame = &me->implicit.frame;
    me->context = context;
    me->progress = team->progress;
    me->a_few = 2 + least(load(team->size), 8);
    me->many = 256;
    me->deep = (char *)__builtin_frame_address(0) - least(settings.stack_bytes / 4, most_inlined_bytes);
    set_thread(context, me);
    return me;
}

/* The loop of a worker with a dedicated team. A region of size 0 ends it. */
static void *work(void *argument) {
    struct worker *worker = argument;
    struct context *me = &worker->own;
    struct team *team = worker->team;
    become(worker);
    me->top = __builtin_frame_address(0);
    seize(&worker->group->hiring);
    let_go(&worker->group->hiring);
    set_affinity(worker);
    for (unsigned long seen = worker->seen;;) {
        await(me, &(struct wait){.count = &team->region, .goal = (seen | most_threads) + 1, .topic = team});
        go_home(me);
        unsigned size = (seen = load(team->region)) & most_threads;
        if (!size) return NULL;
        if (worker->id >= size) continue;
        struct thread *thread = start_member(me, team, worker->id);
        team->run(team->data);
        barrier(thread);
        set_thread(me, NULL);
    }
}

static unsigned long next_region(struct team *team, unsigned size) { return (load(team->region) | most_threads) + 1 + size; }

static void open_dedicated(struct team *team, unsigned size) {
    atomic_store(&team->region, next_region(team, size));
    announce(team);
}

/* Runs a claimed member, and then any others that are left, one after another. None of those can meet a barrier,
 * since the first has ended without them. Returns the last. */
static struct thread *run_members(struct context *context, struct team *team, unsigned id, atomic_ulong **count) {
    struct thread *me;
    do {
        me = start_member(context, team, id);
        heddle_restore(&team->inherited);
        team->run(team->data);
        *count = arrive(me);
    } while ((id = claim(team)));
    return me;
}

/* On the master's worker, the master is there to help with the tasks that remain. */
static void serve_light_team(struct context *fiber, struct team *team, unsigned id) {
    atomic_ulong *count;
    atomic_fetch_add(&team->holders, 1);
    struct thread *last = run_members(fiber, team, id, &count);
    if (fiber->worker != team->worker) await_others(last, count);
    atomic_fetch_sub(&team->holders, 1);
}

/* A missed sleeper costs only time, since the master runs what nobody claims. */
static void offer(struct team *team, unsigned size) {
    struct group *group = team->group;
    heddle_save(&team->inherited);
    store(team->region, next_region(team, size));
    store(team->offered, team->run);
    UPDATE(team->stalled, false);
    atomic_store(&team->unclaimed, size - 1);
    unsigned useful = least(load(group->workers), settings.cores), awake = load(group->awake);
    if (awake < useful) wake_some(offers_channel, least(useful - awake, size - 1));
}

/* One that nothing holds, from the worker's list. */
static struct team *spare_team(struct worker *worker, bool dedicated) {
    _Atomic(struct team *) *link = &worker->teams;
    struct team *team;
    while ((team = load(*link)) && (team->dedicated != dedicated || load(team->holders))) link = &team->next;
    if (!team) {
        team = new_team(worker->group, dedicated);
        team->worker = worker;
        store(*link, team);
    }
    return team;
}

static void prepare(struct team *team, struct thread *parent, unsigned size, body *run, void *data) {
    struct team *outer = parent->team;
    struct controls controls = parent->frame->controls;
    if (outer->level + 1 < (unsigned)settings.listed_levels) controls.threads = settings.threads_by_level[outer->level + 1];
    if (team->capacity < size) add_members(team, size);
    UPDATE(team->size, size);
    UPDATE(team->level, outer->level + 1);
    UPDATE(team->active_level, outer->active_level + (size > 1));
    UPDATE(team->width, least(outer->width * size, (unsigned)most_threads));
    UPDATE(team->parent, parent);
    store(team->holders, 1);
    team->run = run;
    team->data = data;
    team->controls = controls;
}

/* Runs the master's part of an open team, and then what is left of the others'. */
static void lead(struct team *team, struct thread *parent) {
    struct context *context = parent->context;
    struct thread *me = start_member(context, team, 0);
    team->run(team->data);
    if (!team->dedicated && !load(team->needs_progress) && load(team->unclaimed)) /* heddle's own: the master has done it all */
        atomic_fetch_add(&team->arrivals, atomic_exchange(&team->unclaimed, 0));
    atomic_ulong *count = arrive(me), *same;
    unsigned id = claim(team);
    if (id) {
        struct heddle_context own;
        heddle_save(&own);
        run_members(context, team, id, &same);
        heddle_restore(&own);
        set_thread(context, me);
    }
    await_others(me, count);
    team->progress = me->progress;
    set_thread(context, parent);
    if (team->dedicated) store(team->holders, 0);
    else atomic_fetch_sub(&team->holders, 1);
    give_way(context, take_ready(context->worker));
    go_home(context);
}

/* The one that is always the same, so that threadprivate data lasts from region to region. */
static struct team *outermost_team(struct thread *parent, char *top) {
    struct group *group = parent->team->group;
    survey_modules(group);
    if (settings.binding && group->outermost->crew == 1) set_affinity(group->root);
    parent->context->top = top;
    return group->outermost;
}

static bool may_be_light(struct group *group, body *run) { return !load(group->has_locals) && !has_stalled(group, run); }

/* Makes sure of workers for so many threads, as far as there are cores. They join the outermost crew. */
static void staff(struct group *group, unsigned threads) {
    if (load(group->workers) < least(threads, settings.cores)) hire(group->outermost, least(threads, settings.cores));
}

static void run_team(struct thread *parent, unsigned size, body *run, void *data) {
    struct group *group = parent->team->group;
    bool is_outermost = size > 1 && !parent->team->active_level;
    struct team *team = is_outermost ? outermost_team(parent, __builtin_frame_address(0)) : spare_team(parent->context->worker, size > 1 && !may_be_light(group, run));
    store(team->needs_progress, size > 1 && !team->dedicated);
    prepare(team, parent, size, run, data);
    if (team->dedicated) {
        if (team->crew < size) hire(team, size);
        open_dedicated(team, size);
    } else if (size > 1) {
        staff(group, team->width);
        offer(team, size);
        alert_monitor(group);
    }
    lead(team, parent);
}

/* Takes up to so many threads more from OMP_THREAD_LIMIT, and returns how many. */
static unsigned reserve(struct group *group, unsigned wanted) {
    unsigned taken = load(group->in_teams), more;
    do more = least(wanted, (unsigned)settings.thread_limit - 1 - taken);
    while (!atomic_compare_exchange_weak(&group->in_teams, &taken, taken + more));
    return more;
}

static void parallel(struct thread *parent, body *run, void *data, unsigned asked) {
    const struct controls *controls = &parent->frame->controls;
    struct group *group = parent->team->group;
    unsigned size = least(asked ? asked : (unsigned)controls->threads, (unsigned)most_threads);
    if (parent->team->active_level >= controls->active_levels) size = 1;
    if (controls->dynamic) size = least(size, settings.cores);
    bool limited = settings.thread_limit < INT_MAX && size > 1;
    if (limited) size = 1 + reserve(group, size - 1);
    run_team(parent, size, run, data);
    if (limited) atomic_fetch_sub(&group->in_teams, size - 1);
}

/* The last argument is a proc_bind clause, which is ignored. */
EXPORT void GOMP_parallel(body *run, void *data, unsigned threads) { parallel(self(), run, data, threads); }

/* Opens a team for one of heddle's own regions, whose members wait for nothing and use no thread-local data.
 * So within the program's team it is always light, and whatever workers are idle join in. */
EXPORT void share_region(body *run, void *data, unsigned threads) __asm__(HEDDLE_LIGHT_SHARE);
EXPORT void share_region(body *run, void *data, unsigned threads) {
    struct thread *parent = self();
    struct group *group = parent->team->group;
    if (!parent->team->active_level && group->outermost->crew < threads) {
        unsigned long signals = block_signals();
        hire(group->outermost, least(threads, (unsigned)settings.thread_limit));
        restore_signals(signals);
    }
    if (!parent->team->active_level) return parallel(parent, run, data, threads);
    struct team *team = spare_team(parent->context->worker, false);
    staff(group, least(threads, (unsigned)settings.thread_limit));
    store(team->needs_progress, false);
    prepare(team, parent, threads, run, data);
    offer(team, threads);
    lead(team, parent);
}
