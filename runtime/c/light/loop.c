/* Worksharing loops and sections. Each member works out the bounds for itself, so a share needs no setting up. */

static struct loop loop_of(bool empty, bool up, unsigned long start, unsigned long end, unsigned long step) {
    unsigned long count = empty ? 0 : up ? (end - start - 1) / step + 1 : (start - end - 1) / -step + 1;
    return (struct loop){.start = start, .end = end, .step = step, .count = count};
}

static struct loop signed_loop(long start, long end, long step) {
    return loop_of(step > 0 ? start >= end : start <= end, step > 0, (unsigned long)start, (unsigned long)end, (unsigned long)step);
}

static struct loop unsigned_loop(bool up, unsigned long start, unsigned long end, unsigned long step) {
    return loop_of(up ? start >= end : start <= end, up, start, end, step);
}

static unsigned long value_at(const struct loop *loop, unsigned long iteration) {
    return iteration == loop->count ? loop->end : loop->start + iteration * loop->step;
}

/* Where a part starts, of so many that are as even as can be. */
static unsigned long cut(unsigned long count, unsigned long parts, unsigned long part) { return count / parts * part + least(part, count % parts); }

enum { runtime_schedule = 0 };

static struct loop scheduled(struct loop loop, int schedule, unsigned long chunk, bool ordered) {
    loop.schedule = schedule;
    loop.chunk = chunk;
    loop.ordered = ordered;
    return loop;
}

static void start_loop(struct thread *me, struct loop loop) {
    if ((int)loop.schedule == runtime_schedule) {
        const struct controls *controls = &me->frame->controls;
        loop.schedule = controls->schedule & ~monotonic_schedule;
        loop.chunk = loop.schedule == auto_schedule ? 0 : (unsigned long)controls->chunk;
    }
    bool alone = load(me->team->size) == 1;
    if (alone || loop.schedule == auto_schedule) loop.schedule = static_schedule;
    if (loop.chunk > loop.count || (!loop.chunk && loop.schedule != static_schedule)) loop.chunk = loop.chunk ? loop.count : 1;
    if (!alone && (loop.ordered || loop.schedule != static_schedule)) { /* after `nowait`, it may be too far ahead */
        unsigned long number = me->progress.shares++;
        loop.share = &me->team->shares[number % shares_in_team];
        await_count(me, &loop.share->round, number / shares_in_team);
    }
    me->loop = loop;
}

static void leave_loop(struct thread *me) {
    struct share *share = me->loop.share;
    me->loop.share = NULL;
    if (!share || atomic_fetch_add(&share->left, 1) + 1 < load(me->team->size)) return;
    store(share->next, 0);
    store(share->turn, 0);
    store(share->left, 0);
    atomic_fetch_add(&share->round, 1);
    announce(me->team);
}

static void await_turn(struct thread *me) {
    if (me->loop.share) await_count(me, &me->loop.share->turn, me->loop.first);
}

static void pass_turn(struct thread *me) {
    struct loop *loop = &me->loop;
    if (!loop->share || loop->first == loop->last) return;
    await_turn(me);
    atomic_store(&loop->share->turn, loop->first = loop->last);
    announce(me->team);
}

/* Moves a member on to its next chunk, if there is one. */
static inline __attribute__((always_inline)) bool next_chunk(struct thread *me) {
    struct loop *loop = &me->loop;
    unsigned long size = load(me->team->size), first, length = loop->chunk;
    if (loop->ordered) pass_turn(me);
    if (loop->schedule == dynamic_schedule) {
        first = atomic_fetch_add_explicit(&loop->share->next, length, memory_order_relaxed);
    } else if (loop->schedule == guided_schedule) {
        first = load(loop->share->next);
        do {
            length = (loop->count - first + size - 1) / size;
            length = least(length < loop->chunk ? loop->chunk : length, loop->count - first);
        } while (length && !atomic_compare_exchange_weak(&loop->share->next, &first, first + length));
    } else if (length) {
        first = (loop->chunks_taken++ * size + me->id) * length;
    } else {
        first = cut(loop->count, size, me->id);
        length = loop->chunks_taken++ ? 0 : cut(loop->count, size, me->id + 1) - first;
    }
    if (!length || first >= loop->count) return false;
    loop->first = first;
    loop->last = first + least(length, loop->count - first);
    return true;
}

/* gcc's `long` and `unsigned long long` are passed alike. */
static bool next_range(struct thread *me, unsigned long *from, unsigned long *to) {
    if (!next_chunk(me)) return false;
    *from = value_at(&me->loop, me->loop.first);
    *to = value_at(&me->loop, me->loop.last);
    return true;
}

static bool next_of_any(unsigned long *from, unsigned long *to) { return next_range(current, from, to); }

static bool first_range(struct loop loop, unsigned long *from, unsigned long *to) {
    struct thread *me = self();
    start_loop(me, loop);
    return next_range(me, from, to);
}

/* A region that is one loop. Its body asks only for next chunks. */
struct combined {
    body *run;
    void *data;
    struct loop loop;
};

static void run_combined(void *argument) {
    const struct combined *combined = argument;
    start_loop(current, combined->loop);
    combined->run(combined->data);
}

static void parallel_loop(body *run, void *data, unsigned threads, struct loop loop) {
    parallel(self(), run_combined, &(struct combined){run, data, loop}, threads);
}

/* The last arguments are what stands between the bounds and the results: a chunk size, or nothing. */
#define START_ENTRIES(name, schedule, ordered, size, ...) \
    ALIAS(GOMP_loop_##name##_next, next_of_any) \
    ALIAS(GOMP_loop_ull_##name##_next, next_of_any) \
    EXPORT bool GOMP_loop_##name##_start(long start, long end, long step, __VA_ARGS__ unsigned long *from, unsigned long *to) { \
        return first_range(scheduled(signed_loop(start, end, step), schedule, size, ordered), from, to); \
    } \
    EXPORT bool GOMP_loop_ull_##name##_start(bool up, unsigned long start, unsigned long end, unsigned long step, \
                                             __VA_ARGS__ unsigned long *from, unsigned long *to) { \
        return first_range(scheduled(unsigned_loop(up, start, end, step), schedule, size, ordered), from, to); \
    }

#define CHUNKED_ENTRIES(name, schedule) \
    START_ENTRIES(name, schedule, false, chunk, unsigned long chunk, ) \
    EXPORT void GOMP_parallel_loop_##name(body *run, void *data, unsigned threads, long start, long end, long step, unsigned long chunk) { \
        parallel_loop(run, data, threads, scheduled(signed_loop(start, end, step), schedule, chunk, false)); \
    }

#define RUNTIME_ENTRIES(name) \
    START_ENTRIES(name, runtime_schedule, false, 0, ) \
    EXPORT void GOMP_parallel_loop_##name(body *run, void *data, unsigned threads, long start, long end, long step) { \
        parallel_loop(run, data, threads, scheduled(signed_loop(start, end, step), runtime_schedule, 0, false)); \
    }

CHUNKED_ENTRIES(static, static_schedule)
CHUNKED_ENTRIES(dynamic, dynamic_schedule)
CHUNKED_ENTRIES(guided, guided_schedule)
CHUNKED_ENTRIES(nonmonotonic_dynamic, dynamic_schedule)
CHUNKED_ENTRIES(nonmonotonic_guided, guided_schedule)
RUNTIME_ENTRIES(runtime)
RUNTIME_ENTRIES(nonmonotonic_runtime)
RUNTIME_ENTRIES(maybe_nonmonotonic_runtime)
START_ENTRIES(ordered_static, static_schedule, true, chunk, unsigned long chunk, )
START_ENTRIES(ordered_dynamic, dynamic_schedule, true, chunk, unsigned long chunk, )
START_ENTRIES(ordered_guided, guided_schedule, true, chunk, unsigned long chunk, )
START_ENTRIES(ordered_runtime, runtime_schedule, true, 0, )

static void end_without_wait(void) { leave_loop(self()); }

static void end_with_barrier(void) {
    struct thread *me = self();
    leave_loop(me);
    barrier(me);
}

ALIAS(GOMP_loop_end_nowait, end_without_wait)
ALIAS(GOMP_loop_end, end_with_barrier)
ALIAS(GOMP_sections_end_nowait, end_without_wait)
ALIAS(GOMP_sections_end, end_with_barrier)

EXPORT void GOMP_ordered_start(void) { await_turn(self()); }

/* An iteration has at most one ordered part, so a chunk of one need not keep the turn. */
EXPORT void GOMP_ordered_end(void) {
    struct thread *me = self();
    if (me->loop.last - me->loop.first == 1) pass_turn(me);
}

static struct loop sections(unsigned count) { return scheduled(signed_loop(0, count, 1), dynamic_schedule, 1, false); }

/* Sections are numbered from 1, and 0 says that none is left. */
static unsigned next_section(struct thread *me) { return next_chunk(me) ? (unsigned)me->loop.last : 0; }

EXPORT unsigned GOMP_sections_next(void) { return next_section(current); }

EXPORT unsigned GOMP_sections_start(unsigned count) {
    struct thread *me = self();
    start_loop(me, sections(count));
    return next_section(me);
}

EXPORT void GOMP_parallel_sections(body *run, void *data, unsigned threads, unsigned count) { parallel_loop(run, data, threads, sections(count)); }
