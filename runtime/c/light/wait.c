/* Whether a wait is over. Any thread may ask. */

static const atomic_ulong always_zero;
static const struct wait no_wait = {.count = &always_zero}, endless_wait = {.count = &always_zero, .goal = 1};

static bool is_met(const struct wait *wait) { return wait->lock ? !load(*wait->lock) : (long)(load(*wait->count) - wait->goal) >= 0; }

/* While a task waits, its thread may start only its descendants: another might want a lock that it holds.
 * The nodes may be reused as we read, so the walk counts its steps. */
static bool may_start(const struct node *task, const struct node *within) {
    if (!within) return true;
    for (long steps = (long)(load(task->height) - load(within->height)); steps > 0 && task; steps--) task = load(task->up);
    return task == within;
}

struct loot {
    struct deque *deque;
    long top;
};

/* A task in another member's queue that the wait's helper may start, or null. */
static struct node *find_task(const struct wait *wait, struct loot *loot) {
    struct team *team = wait->helper->team;
    if (!load(team->has_tasks)) return NULL;
    unsigned size = load(team->size);
    struct thread **members = load(team->members);
    for (unsigned n = 1, victim = wait->helper->id; n < size; n++) {
        if (++victim >= size) victim = 0;
        loot->deque = &members[victim]->deque;
        struct node *task = oldest(loot->deque, &loot->top);
        if (task && may_start(task, wait->within)) return task;
    }
    return NULL;
}

static bool is_over(const struct wait *wait) {
    struct loot loot;
    return is_met(wait) || (wait->helper && find_task(wait, &loot));
}
