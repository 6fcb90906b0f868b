/* `taskloop`. */

enum { loop_up = 1 << 8, loop_grainsize = 1 << 9, loop_may_defer = 1 << 10, loop_nogroup = 1 << 11, loop_strict = 1 << 14 };

/* `amount` is the grainsize or the number of tasks; 0 if neither is given. */
static void run_taskloop(struct recipe recipe, unsigned flags, unsigned long amount, struct loop loop) {
    enum { tasks_for_each_thread = 4 };
    struct thread *me = self();
    if (!loop.count) return;
    bool exact = amount && flags & loop_grainsize && flags & loop_strict;
    unsigned long tasks = !amount ? tasks_for_each_thread * load(me->team->size)
                          : exact ? (loop.count - 1) / amount + 1
                          : flags & loop_grainsize ? loop.count / amount : amount;
    tasks = tasks ? least(tasks, loop.count) : 1;
    if (!(flags & loop_nogroup)) start_taskgroup(me);
    for (unsigned long n = 0, first = 0; n < tasks; n++) {
        unsigned long last = exact ? least(first + amount, loop.count) : cut(loop.count, tasks, n + 1);
        unsigned long range[] = {value_at(&loop, first), value_at(&loop, last)};
        recipe.range = range;
        start_task(me, &recipe, flags & loop_may_defer && is_worth_deferring(me, true));
        first = last;
    }
    if (!(flags & loop_nogroup)) end_taskgroup(me);
}

#define TASKLOOP_ENTRY(name, type, loop) \
    EXPORT void name(body *run, void *data, void (*copy)(void *, void *), long bytes, long alignment, unsigned flags, \
                     unsigned long amount, int priority, type start, type end, type step) { \
        (void)priority; \
        run_taskloop((struct recipe){run, data, copy, bytes, alignment, flags & task_final, NULL}, flags, amount, loop); \
    }

TASKLOOP_ENTRY(GOMP_taskloop, long, signed_loop(start, end, step))
TASKLOOP_ENTRY(GOMP_taskloop_ull, unsigned long, unsigned_loop(flags & loop_up, start, end, step))
