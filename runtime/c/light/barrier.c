/* Barriers. A member arrives only when all tasks below its own have ended, so the team needs no count of its tasks. */

/* Up to this size members watch the arrivals themselves, which saves a trip between caches. */
enum { small_team = 4 };

/* Returns the count to watch. After this the team may be in its next region. */
static atomic_ulong *arrive(struct thread *me) {
    struct team *team = me->team;
    unsigned size = load(team->size);
    await_tally(me, &me->implicit.below, NULL);
    while (run_own_task(me, NULL)) continue; /* other members' tasks, which waited for those that it ran */
    forget_accesses(&me->implicit);
    me->progress.arrivals += size;
    if (atomic_fetch_add(&team->arrivals, 1) + 1 == me->progress.arrivals) {
        if (size > small_team) atomic_store(&team->released, me->progress.arrivals);
        announce(team);
    }
    return size > small_team ? &team->released : &team->arrivals;
}

static void await_others(struct thread *me, const atomic_ulong *count) { help_until(me, count, me->progress.arrivals, NULL); }

static void barrier(struct thread *me) { await_others(me, arrive(me)); }

EXPORT void GOMP_barrier(void) { barrier(self()); }

static bool is_first(struct thread *me) {
    unsigned long before = me->progress.singles++;
    return atomic_compare_exchange_strong(&me->team->singles, &before, before + 1);
}

EXPORT bool GOMP_single_start(void) { return is_first(self()); }

/* gcc puts a barrier after the copies. */
EXPORT void *GOMP_single_copy_start(void) {
    struct thread *me = self();
    if (is_first(me)) return NULL;
    barrier(me);
    return me->team->copied;
}

EXPORT void GOMP_single_copy_end(void *data) {
    struct thread *me = self();
    me->team->copied = data;
    barrier(me);
}
