/* Tasks. Most are inlined: a task gets a node and a place in a queue only while that queue is short. */

enum { task_final = 1 << 1, task_depends = 1 << 3 };

/* A task as gcc describes it. `copy`, if set, constructs the arguments from `data`. */
struct recipe {
    body *run;
    void *data;
    void (*copy)(void *to, void *from);
    long bytes, alignment;
    bool final;
    const unsigned long *range; /* of a taskloop's part, which takes the place of the first two words */
};

static struct frame child_frame(const struct frame *parent, bool final) {
    return (struct frame){NULL, parent->anchor, parent->controls, parent->depth + 1, final || parent->final};
}

static void *aligned(char *memory, long alignment) { return memory + (-(uintptr_t)memory & (uintptr_t)(alignment - 1)); }

static void *copy_arguments(void *to, const struct recipe *recipe) {
    if (recipe->copy) recipe->copy(to, recipe->data);
    else if (recipe->bytes) memcpy(to, recipe->data, (size_t)recipe->bytes);
    if (recipe->range) memcpy(to, recipe->range, 2 * sizeof *recipe->range);
    return to;
}

static __attribute__((noinline)) void end_node(struct thread *me, struct node *node) {
    forget_accesses(node);
    if (close_tally(&node->below)) release(me, node);
    announce(me->team);
}

static inline __attribute__((always_inline)) void run_inline(struct thread *me, body *run, void *data, bool final) {
    struct frame *outer = me->frame, frame = child_frame(outer, final);
    me->frame = &frame;
    run(data);
    me->frame = outer;
    if (__builtin_expect(frame.node != NULL, 0)) end_node(me, frame.node);
}

static void run_node(struct thread *me, struct node *task) {
    struct frame *outer = me->frame;
    me->frame = &task->frame;
    task->run(task->data);
    me->frame = outer;
    if (task->allocated) free(task->allocated);
    if (task->depends) free_successors(me, task);
    report(&task->parent->children);
    end_node(me, task);
}

static bool run_own_task(struct thread *me, const struct node *within) {
    struct node *task = newest(&me->deque);
    if (!task || !may_start(task, within) || !pop(&me->deque)) return false;
    return run_node(me, task), true;
}

/* A theft costs the victim several cache misses. After one that was not worth those, the thief leaves it to inline for a while. */
static void run_stolen(struct thread *me, struct node *task, const struct wait *wait) {
    enum { worthwhile = 500, rest = 2000 }; /* nanoseconds */
    long start = heddle_now(heddle_wall_clock);
    run_node(me, task);
    if (heddle_now(heddle_wall_clock) - start > worthwhile || queued(&me->deque) > 0) return;
    while (!is_met(wait) && heddle_now(heddle_wall_clock) - start < rest) relax();
}

/* Runs tasks until a count reaches a goal. */
static void help_until(struct thread *me, const atomic_ulong *count, unsigned long goal, const struct node *within) {
    struct wait wait = {.count = count, .goal = goal, .topic = me->team, .helper = me, .within = within};
    while (!is_met(&wait)) {
        if (run_own_task(me, within)) continue;
        struct loot loot;
        struct node *task = find_task(&wait, &loot);
        if (!task) await(me->context, &wait);
        else if (is_met(&wait)) return; /* the task may be the next region's */
        else if (steal(loot.deque, loot.top)) run_stolen(me, task, &wait);
    }
}

static void await_tally(struct thread *me, struct tally *tally, const struct node *within) {
    if (load(tally->reported) != tally->expected) help_until(me, &tally->reported, tally->expected, within);
}

static struct node *new_task(struct thread *me, const struct recipe *recipe) {
    struct node *parent = node_of(me), *task = new_node(me, me->frame->anchor);
    bool fits = recipe->alignment <= 16 && recipe->bytes <= (long)sizeof task->arguments;
    task->parent = parent;
    parent->children.expected++;
    task->run = recipe->run;
    task->allocated = fits ? NULL : allocate((size_t)recipe->bytes, (size_t)recipe->alignment);
    task->data = copy_arguments(fits ? task->arguments : task->allocated, recipe);
    task->frame = child_frame(me->frame, recipe->final);
    task->frame.anchor = task->frame.node = task;
    return task;
}

/* The first levels keep many tasks queued, since one thread may be making all of the team's work. Below them a few are
 * enough: the oldest are the largest. Inlining takes stack, so a long chain of tasks is cut by deferring one. */
static inline __attribute__((always_inline)) bool is_worth_deferring(struct thread *me, bool wide) {
    char here;
    return !me->frame->final && (queued(&me->deque) < (wide || me->frame->depth < 2 ? me->many : me->a_few) || &here < me->deep);
}

static void start_task(struct thread *me, const struct recipe *recipe, bool defers) {
    enum { most_on_stack = 4096 };
    if (defers) return enqueue(me, new_task(me, recipe));
    if (recipe->bytes > most_on_stack) return run_node(me, new_task(me, recipe));
    char memory[recipe->bytes + recipe->alignment];
    run_inline(me, recipe->run, copy_arguments(aligned(memory, recipe->alignment), recipe), recipe->final);
}

static void start_dependent_task(struct thread *me, const struct recipe *recipe, bool may_defer, void **dependences) {
    enum { most_pending = 4096 }; /* bounds the memory that a loop of tasks takes */
    struct node *task = new_task(me, recipe), *parent = task->parent;
    add_dependences(task, dependences);
    if (!may_defer || me->frame->final || !me->team->level) {
        await_tally(me, &task->predecessors, parent);
        run_node(me, task);
    } else if (close_tally(&task->predecessors)) {
        is_worth_deferring(me, true) ? enqueue(me, task) : run_node(me, task);
    } else if (parent->children.expected % 64 == 0) {
        help_until(me, &parent->children.reported, parent->children.expected - most_pending, parent);
    }
}

/* The arguments after `dependences` are a priority, which is a hint, and an event, which omp_fulfill_event's absence rules out. */
EXPORT void GOMP_task(body *run, void *data, void (*copy)(void *, void *), long bytes, long alignment, bool may_defer, unsigned flags,
                      void **dependences) {
    struct thread *me = self();
    bool defers = may_defer && is_worth_deferring(me, false);
    if (__builtin_expect(!defers && !copy && !(flags & task_depends), 1)) return run_inline(me, run, data, flags & task_final);
    struct recipe recipe = {run, data, copy, bytes, alignment, flags & task_final, NULL};
    if (flags & task_depends) start_dependent_task(me, &recipe, may_defer, dependences);
    else start_task(me, &recipe, defers);
}

EXPORT void GOMP_taskwait(void) {
    struct thread *me = current;
    struct node *node = me ? me->frame->node : NULL;
    if (node) await_tally(me, &node->children, node);
}

static void do_nothing(void *data) { (void)data; }

EXPORT void GOMP_taskwait_depend(void **dependences) {
    start_dependent_task(self(), &(struct recipe){.run = do_nothing}, false, dependences);
}

/* A program may loop on this until a child has run. */
EXPORT void GOMP_taskyield(void) {
    struct thread *me = self();
    if (!me->frame->node || !run_own_task(me, me->frame->node)) give_way(me->context, near_work(me->context));
}

static void start_taskgroup(struct thread *me) {
    node_of(me);
    me->frame->anchor = new_node(me, me->frame->anchor);
}

static void end_taskgroup(struct thread *me) {
    struct node *group = me->frame->anchor;
    await_tally(me, &group->below, me->frame->node);
    me->frame->anchor = load(group->up);
    release(me, group);
}

EXPORT void GOMP_taskgroup_start(void) { start_taskgroup(self()); }
EXPORT void GOMP_taskgroup_end(void) { end_taskgroup(self()); }
