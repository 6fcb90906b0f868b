/* Locks and critical sections. Each has the size that gcc's omp.h and omp_lib give it. */

static bool try_lock(atomic_int *lock) { return !atomic_exchange_explicit(lock, 1, memory_order_acquire); }

/* Each look at a lock takes its line from the holder, so the first looks are spaced out. */
static __attribute__((noinline)) void await_lock(atomic_int *lock) {
    struct context *me = self()->context;
    for (int pauses = 2; pauses <= 64 && !load(me->worker->suspended); pauses *= 2) {
        for (int n = 0; n < pauses; n++) relax();
        if (!load(*lock) && try_lock(lock)) return;
    }
    do await(me, &(struct wait){.lock = lock, .topic = lock});
    while (!try_lock(lock));
}

static void set_lock(atomic_int *lock) {
    if (!try_lock(lock)) await_lock(lock);
}

static void unset_lock(atomic_int *lock) {
    atomic_store(lock, 0);
    announce(lock);
}

/* A program that loops on this may be waiting for a thread on its own worker. */
static int test_lock(atomic_int *lock) {
    if (try_lock(lock)) return true;
    struct context *me = self()->context;
    give_way(me, near_work(me));
    return false;
}

static void init_lock(atomic_int *lock) { store(*lock, 0); }
static void destroy_lock(void *lock) { (void)lock; }

static struct {
    OWN_LINE atomic_int critical;
    OWN_LINE atomic_int atomic;
} unnamed;

EXPORT void GOMP_critical_start(void) { set_lock(&unnamed.critical); }
EXPORT void GOMP_critical_end(void) { unset_lock(&unnamed.critical); }
EXPORT void GOMP_atomic_start(void) { set_lock(&unnamed.atomic); }
EXPORT void GOMP_atomic_end(void) { unset_lock(&unnamed.atomic); }

ALIAS(GOMP_critical_name_start, set_lock)
ALIAS(GOMP_critical_name_end, unset_lock)
IN_BOTH_LANGUAGES(omp_init_lock, init_lock)
IN_BOTH_LANGUAGES(omp_destroy_lock, destroy_lock)
IN_BOTH_LANGUAGES(omp_set_lock, set_lock)
IN_BOTH_LANGUAGES(omp_unset_lock, unset_lock)
IN_BOTH_LANGUAGES(omp_test_lock, test_lock)

/* It belongs to a task, not to a thread. */
struct nest_lock {
    atomic_int lock;
    int count;
    _Atomic(struct frame *) owner;
};

EXPORT void omp_init_nest_lock(struct nest_lock *lock) { memset(lock, 0, sizeof *lock); }
ALIAS(omp_destroy_nest_lock, destroy_lock)

static int take_nest_lock(struct nest_lock *lock, bool waits) {
    struct frame *task = self()->frame;
    if (load(lock->owner) != task) {
        if (waits) set_lock(&lock->lock);
        else if (!test_lock(&lock->lock)) return 0;
        store(lock->owner, task);
    }
    return ++lock->count;
}

EXPORT void omp_set_nest_lock(struct nest_lock *lock) { take_nest_lock(lock, true); }
EXPORT int omp_test_nest_lock(struct nest_lock *lock) { return take_nest_lock(lock, false); }

EXPORT void omp_unset_nest_lock(struct nest_lock *lock) {
    if (--lock->count) return;
    store(lock->owner, NULL);
    unset_lock(&lock->lock);
}

/* Fortran's has room only for a pointer. */
EXPORT void omp_init_nest_lock_(struct nest_lock **lock) { *lock = allocate(sizeof **lock, _Alignof(struct nest_lock)); }
EXPORT void omp_destroy_nest_lock_(struct nest_lock **lock) { free(*lock); }
EXPORT void omp_set_nest_lock_(struct nest_lock **lock) { omp_set_nest_lock(*lock); }
EXPORT void omp_unset_nest_lock_(struct nest_lock **lock) { omp_unset_nest_lock(*lock); }
EXPORT int omp_test_nest_lock_(struct nest_lock **lock) { return omp_test_nest_lock(*lock); }
