/* What team.h promises, under either runtime. */
#include "check.h"

int main(void) {
    CHECK(chosen_scenario);
    chosen_scenario();
    puts("ok");
    return 0;
}

SCENARIO(every_chunk_once) {
    static const long counts[] = {-1, 0, 1, 2, 3, 4, 7, 255, 513, 769, 2000};
    on_every_worker(0);
    for (int flags = 0; flags <= (heddle_always | heddle_uneven); flags++)
        for (long i = 0; i < COUNT(counts); i++) take_census(counts[i], flags);
}

/* Each chunk waits for the one before, which ends only if they are handed out in rising order. */
static void follow(void *frame, long chunk, char *own) {
    long *done = frame;
    (void)own;
    while (__atomic_load_n(done, __ATOMIC_SEQ_CST) < chunk) usleep(50);
    CHECK(increment(done) == chunk + 1);
}

SCENARIO(uneven_chunks_rise) {
    long done = 0;
    run_region(&region, follow, &done, 40, heddle_always | heddle_uneven);
    CHECK(done == 40);
}

static void check_filled(const char *memory, long bytes, long value) {
    CHECK((unsigned long)memory % 64 == 0);
    for (long i = 0; i < bytes; i++) CHECK(memory[i] == (char)value);
}

struct filling {
    long bytes, arrivals;
};

static void fill_scratch(void *frame, long chunk, char *own) {
    struct filling *filling = frame;
    struct heddle_team inner;
    memset(own, (int)chunk, filling->bytes);
    CHECK(heddle_enter(&inner, &region, 100, filling->bytes));
    memset(inner.own, 102, filling->bytes);
    meet(&filling->arrivals, workers());
    check_filled(own, filling->bytes, chunk);
    heddle_leave(&inner);
}

SCENARIO(scratch) {
    static const long sizes[][2] = {{0, 0}, {1, 0}, {0, 1}, {65, 129}, {3 << 20, 70000}, {8, 8}};
    for (long i = 0; i < COUNT(sizes); i++) {
        struct filling filling = {sizes[i][1], 0};
        struct heddle_team team;
        CHECK(heddle_enter(&team, &region, sizes[i][0], filling.bytes));
        memset(team.shared, 100, sizes[i][0]);
        memset(team.own, 101, filling.bytes);
        heddle_share(&team, fill_scratch, &filling, workers(), heddle_always);
        check_filled(team.shared, sizes[i][0], 100);
        check_filled(team.own, filling.bytes, 101);
        heddle_leave(&team);
    }
}

SCENARIO(no_memory) {
    static const long sizes[] = {1L << 48, LONG_MAX, -1, LONG_MIN};
    struct heddle_team team, before;
    memset(&team, 7, sizeof team);
    memcpy(&before, &team, sizeof team);
    for (long i = 0; i < COUNT(sizes); i++) {
        CHECK(!heddle_enter(&team, &region, sizes[i], 0));
        CHECK(!heddle_enter(&team, &region, 0, sizes[i]));
    }
    CHECK(!memcmp(&team, &before, sizeof team));
    on_every_worker(0);
}

static void nest(long chunk) {
    (void)chunk;
    check_alone();
}

SCENARIO(nested_region) { on_every_worker(nest); }

static void *call_regions(void *unused) {
    for (int i = 0; i < 40; i++) take_census(100, i % 4);
    return unused;
}

SCENARIO(several_callers) {
    pthread_t callers[3];
    for (long i = 0; i < COUNT(callers); i++) CHECK(!pthread_create(&callers[i], 0, call_regions, 0));
    for (long i = 0; i < COUNT(callers); i++) CHECK(!pthread_join(callers[i], 0));
}

#ifdef _OPENMP
SCENARIO(inside_openmp) {
#pragma omp parallel num_threads(2)
    check_alone();
    on_every_worker(0);
}
#endif

static int disjoint_by_pairs(const struct heddle_span *spans, long count) {
    for (const struct heddle_span *a = spans; a < spans + count; a++)
        for (const struct heddle_span *b = spans; b < a; b++)
            if ((a->written || b->written) && a->first < a->end && b->first < b->end && a->first < b->end &&
                b->first < a->end)
                return 0;
    return 1;
}

SCENARIO(disjoint) {
    long answers[2] = {0, 0};
    for (long trial = 0; trial < 20000; trial++) {
        struct heddle_span spans[12];
        unsigned long base = trial % 2 ? 1 : ULONG_MAX - 70;
        long count = rand() % (COUNT(spans) + 1);
        for (long i = 0; i < count; i++) {
            spans[i].first = base + rand() % 60;
            spans[i].end = spans[i].first + rand() % 8 - 1;
            spans[i].written = rand() % 3 == 0;
        }
        int want = disjoint_by_pairs(spans, count);
        CHECK(heddle_disjoint(spans, count) == want);
        answers[want]++;
    }
    CHECK(answers[0] > 1000 && answers[1] > 1000);
}
