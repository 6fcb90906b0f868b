/* Random nests of teams, loops, tasks and locks, each of which checks its own result.
 * Usage: stress FIRST_SEED ROUNDS. With -DLOCALS it has threadprivate data too. */
#include "check.h"

typedef unsigned long seed;

static unsigned draw(seed *s, unsigned below) {
    *s = *s * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(*s >> 33) % below;
}

static void dawdle(seed s) {
    if (draw(&s, 3000) == 0) usleep(draw(&s, 5000)); /* long enough for others to fall asleep */
    for (volatile unsigned n = draw(&s, 4) ? 0 : draw(&s, 2000); n; n--) continue;
}

#ifdef LOCALS
static long own;
#pragma omp threadprivate(own)
#endif

static void team(seed s, int depth);

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static long guarded[4], tickets[4];

static void bump(int which, seed s) {
    long before = guarded[which];
    dawdle(s);
    guarded[which] = before + 1;
    ADD(tickets[which], 1);
}

/* Only the task's descendants may run while it waits: another could want this lock. */
static void wait_under_lock(seed s) {
    omp_set_nest_lock(&nest_lock);
    CHECK(omp_test_nest_lock(&nest_lock) == 2);
#pragma omp task
    dawdle(s);
#pragma omp taskwait
    bump(3, s);
    omp_unset_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
}

static void exclude(seed s) {
    switch (draw(&s, 5)) {
    case 0:
#pragma omp critical
        bump(0, s);
        break;
    case 1:
#pragma omp critical(named)
        bump(1, s);
        break;
    case 2:
        omp_set_lock(&lock);
        bump(2, s);
        omp_unset_lock(&lock);
        break;
    case 3:
        while (!omp_test_lock(&lock)) continue;
        bump(2, s);
        omp_unset_lock(&lock);
        break;
    default:
#pragma omp task if (0)
        wait_under_lock(s);
    }
}

/* Adds `count` to the total, one for each task of a tree. Some tasks wait for their children. */
static void tree(seed s, long count, long *total, int depth) {
    long children = 0, ended = 0;
    int waits = draw(&s, 2);
    ADD(*total, 1);
    if (draw(&s, 20) == 0) exclude(s);
    if (draw(&s, 200) == 0) team(s, depth - 1);
    for (count--; count > 0; children++) {
        long part = 1 + draw(&s, (unsigned)count);
        count -= part;
#pragma omp task shared(ended) if (draw(&s, 10)) final(draw(&s, 30) == 0)
        {
            dawdle(s);
            tree(s * 3, part, total, depth);
            if (waits) ADD(ended, 1);
        }
    }
    if (!waits) return;
#pragma omp taskwait
    CHECK(READ(ended) == children);
}

static void graph(seed s) {
    enum { cells = 9 };
    unsigned long got[cells] = {0}, want[cells] = {0};
    for (unsigned n = draw(&s, 120); n; n--) {
        unsigned a = draw(&s, cells), b = draw(&s, cells), c = draw(&s, cells);
        want[c] = want[c] * 31 + want[a] - want[b] + n;
#pragma omp task shared(got) depend(in : got[a], got[b]) depend(inout : got[c]) if (draw(&s, 20))
        {
            dawdle(s);
            got[c] = got[c] * 31 + got[a] - got[b] + n;
        }
    }
#pragma omp taskwait
    CHECK(!memcmp(got, want, sizeof got));
}

/* What one thread does by itself. */
static void alone(seed s, int depth) {
    long total = 0, count = 1 + draw(&s, 200);
    switch (draw(&s, 6)) {
    case 0:
#pragma omp taskgroup
        tree(s, count, &total, depth);
        CHECK(total == count);
        break;
    case 1:
#pragma omp taskloop shared(total) grainsize(1 + draw(&s, 9))
        for (long i = 3 * count; i > 0; i -= 3) ADD(total, i);
        CHECK(total == 3 * count * (count + 1) / 2);
        break;
    case 2: graph(s); break;
    case 3: exclude(s); break;
    default: team(s, depth - 1);
    }
}

enum { steps = 24 };

/* All members have the same seed. Returns what `count` must be after the next barrier. */
static long together(seed s, long *count, int depth) {
    long n = draw(&s, 50), mine = -1;
    omp_set_schedule((omp_sched_t)(1 + draw(&s, 4)), (int)draw(&s, 5));
    switch (draw(&s, 8)) {
    case 0:
#pragma omp for schedule(runtime) nowait
        for (long i = 0; i < n; i++) dawdle(s + i), ADD(*count, i);
        return n * (n - 1) / 2;
    case 1:
#pragma omp for schedule(runtime) ordered nowait
        for (unsigned long long i = 2 * n; i > 0; i--)
            if (i % 2) {
#pragma omp ordered
                CHECK((*count)++ == n - 1 - (long)i / 2);
            }
        return n;
    case 2:
#pragma omp sections nowait
    {
        ADD(*count, 1);
#pragma omp section
        alone(s, depth), ADD(*count, 2);
#pragma omp section
        ADD(*count, 4);
    }
        return 7;
    case 3:
#pragma omp single copyprivate(mine)
        mine = ADD(*count, 1);
        CHECK(mine == 1);
        return 1;
    case 4:
#pragma omp single nowait
        tree(s, 1 + 4 * n, count, depth);
        return 1 + 4 * n;
    case 5:
        ADD(*count, 1);
#pragma omp barrier
        CHECK(READ(*count) == omp_get_num_threads());
        return omp_get_num_threads();
    case 6:
#pragma omp for schedule(dynamic) nowait
        for (long i = 0; i < 40 * n; i++) dawdle(s + i), ADD(*count, i);
        return 20 * n * (40 * n - 1);
    default: alone(s + (seed)omp_get_thread_num(), depth); return 0;
    }
}

static void team(seed s, int depth) {
    if (depth <= 0) return;
    int level = omp_get_level(), parent = omp_get_thread_num();
    int size = level ? 1 + (int)draw(&s, 6) : omp_get_max_threads(), count = 1 + (int)draw(&s, depth > 1 ? steps : 4);
    long got[steps] = {0}, want[steps], members = 0;
#pragma omp parallel num_threads(size) firstprivate(s)
    {
        int me = omp_get_thread_num();
        CHECK(omp_get_num_threads() == size && omp_get_level() == level + 1 && omp_get_ancestor_thread_num(level) == parent);
        ADD(members, 1L << me);
#ifdef LOCALS
        if (me) own = (long)&me;
#endif
        for (int step = 0; step < count; step++) {
            long result = together(s + draw(&s, 1 << 30), &got[step], depth - 1);
            if (!me) want[step] = result;
            CHECK(omp_get_thread_num() == me);
        }
#ifdef LOCALS
        CHECK(!me || own == (long)&me);
#endif
    }
    CHECK(members == (1L << size) - 1 && !memcmp(got, want, (size_t)count * sizeof *got));
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    omp_set_max_active_levels(9);
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    for (long round = 0; round < atol(argv[2]); round++) team((seed)(atol(argv[1]) + round) * 0x9e3779b97f4a7c15, 5);
    CHECK(!memcmp(guarded, tickets, sizeof guarded));
    puts("ok");
}
