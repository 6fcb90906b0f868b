/* What a worker does while one of its contexts waits. It polls the others' waits, so whoever ends a wait
 * need not know who has it. */

#define EACH_WORKER(worker, group) for (struct worker *worker = (group)->root; worker; worker = load(worker->next))
#define EACH_TEAM(team, worker) for (struct team *team = load((worker)->teams); team; team = load(team->next))

static void enlist(struct worker *worker, struct context *context) {
    context->next = NULL;
    seize(&worker->lock);
    if (load(worker->suspended)) worker->last_suspended->next = context;
    else store(worker->suspended, context);
    worker->last_suspended = context;
    let_go(&worker->lock);
}

/* Unlists the context that has waited longest, of those that can go on. */
static struct context *take_ready(struct worker *worker) {
    if (!load(worker->suspended)) return NULL;
    seize(&worker->lock);
    struct context *before = NULL, *context = load(worker->suspended);
    while (context && !(load(context->saved) && is_over(context->wait))) before = context, context = context->next;
    if (context) {
        if (before) before->next = context->next;
        else store(worker->suspended, context->next);
        if (context == worker->last_suspended) worker->last_suspended = before;
    }
    let_go(&worker->lock);
    return context;
}

/* The number of a member that the caller must now run, or 0. */
static unsigned claim(struct team *team) {
    unsigned left = load(team->unclaimed);
    while (left && !atomic_compare_exchange_weak(&team->unclaimed, &left, left - 1)) continue;
    return left ? load(team->size) - left : 0;
}

/* A light team with a member for this worker. With no processor to spare, it leaves other workers' teams to them. */
static struct team *find_offer(struct worker *me) {
    bool crowded = is_crowded(me->group);
    EACH_WORKER(worker, me->group)
        EACH_TEAM(team, worker)
            if (load(team->unclaimed) && (!crowded || worker == me || load(team->stalled))) return team;
    return NULL;
}

static void run_member_fiber(struct context *fiber);

static struct context *fiber_for(struct worker *worker, struct team *team) {
    unsigned id = team ? claim(team) : 0;
    if (!id) return NULL;
    struct context *fiber = new_fiber(worker, run_member_fiber);
    fiber->team = team;
    fiber->member = id;
    return fiber;
}

/* What is nearest comes first, which keeps the number of stacks down. */
static struct context *near_work(struct context *me) {
    struct context *next = me->thread && !me->thread->team->dedicated ? fiber_for(me->worker, me->thread->team) : NULL;
    return next ? next : take_ready(me->worker);
}

static void suspend(struct context *me, const struct wait *wait, struct context *next) {
    me->wait = wait;
    if (wait == &endless_wait) { /* the fiber is done, and its worker reuses it only after the switch */
        me->next = me->worker->spare;
        me->worker->spare = me;
    } else {
        enlist(me->worker, me);
    }
    switch_to(me, next);
}

/* Sleeps until one of the worker's waits may be over. */
RARE void doze(struct worker *worker, const struct wait *wait) {
    unsigned ticket = take_ticket(), channels = channel_of(wait->topic) | offers_channel;
    seize(&worker->lock);
    for (struct context *c = load(worker->suspended); c; c = c->next) channels |= channel_of(c->wait->topic);
    want(channels);
    bool idle = !is_over(wait) && !find_offer(worker);
    for (struct context *c = load(worker->suspended); c && idle; c = c->next) idle = !is_over(c->wait);
    let_go(&worker->lock);
    if (!idle) return;
    store(worker->dozing, true);
    atomic_fetch_sub(&worker->group->awake, 1);
    sleep_on(ticket, channels);
    atomic_fetch_add(&worker->group->awake, 1);
    store(worker->dozing, false);
}

static void await(struct context *me, const struct wait *wait) {
    enum { rounds_between_looks = 16 }; /* at offers: each look costs their owners a cache miss */
    struct patience patience = {0};
    while (!is_over(wait)) {
        struct worker *worker = me->worker;
        struct context *next = near_work(me);
        bool looks = patience.rounds % rounds_between_looks == rounds_between_looks - 1 || (!patience.rounds && wait == &endless_wait);
        if (!next && looks) next = fiber_for(worker, find_offer(worker));
        if (!next && spin(worker->group, &patience)) continue;
        if (next || (next = fiber_for(worker, find_offer(worker)))) suspend(me, wait, next);
        else doze(worker, wait);
        patience = (struct patience){0};
    }
}

static void await_count(struct thread *me, const atomic_ulong *count, unsigned long goal) {
    await(me->context, &(struct wait){.count = count, .goal = goal, .topic = me->team});
}

static void give_way(struct context *me, struct context *next) {
    if (next) suspend(me, &no_wait, next);
}

static void retire(struct context *fiber) {
    set_thread(fiber, NULL);
    await(fiber, &endless_wait);
}

static void run_member_fiber(struct context *fiber) {
    serve_light_team(fiber, fiber->team, fiber->member);
    retire(fiber);
}
