/* Helpers for the test programs. The runtime's text comes before this. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                      \
    do {                                                                      \
        if (!(condition)) {                                                   \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);   \
            _exit(1);                                                         \
        }                                                                     \
    } while (0)

#define COUNT(array) ((long)(sizeof(array) / sizeof *(array)))
#define HELPER static __attribute__((unused))

HELPER struct heddle_region region = {"test.c", "test", 1, 2, 0, 0};

/* The size of team that the test expects. */
HELPER long workers(void) { return atol(getenv("WORKERS")); }

HELPER long increment(long *counter) { return __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST); }

/* Waits for `count` arrivals, so it returns only if that many chunks run at once. */
HELPER void meet(long *arrivals, long count) {
    increment(arrivals);
    while (__atomic_load_n(arrivals, __ATOMIC_SEQ_CST) < count) usleep(50);
}

/* One whole run of a region. Returns the size of its team. */
HELPER long run_region(struct heddle_region *where, heddle_chunk *run, void *frame, long count, int flags) {
    struct heddle_team team;
    long size;
    CHECK(heddle_enter(&team, where, 0, 8));
    size = team.workers;
    heddle_share(&team, run, frame, count, flags);
    heddle_leave(&team);
    return size;
}

struct meeting {
    long arrivals;
    void (*visit)(long chunk);
};

HELPER void attend(void *frame, long chunk, char *own) {
    struct meeting *meeting = (struct meeting *)frame;
    (void)own;
    meet(&meeting->arrivals, workers());
    if (meeting->visit) meeting->visit(chunk);
}

/* Calls `visit` once on each thread of a full team. */
HELPER void on_every_worker(void (*visit)(long chunk)) {
    struct meeting meeting = {0, visit};
    CHECK(run_region(&region, attend, &meeting, workers(), heddle_always) == workers());
}

struct census {
    pthread_t caller;
    long strangers; /* chunks that ran on another thread */
    long runs[2000];
};

HELPER void count_chunk(void *frame, long chunk, char *own) {
    struct census *census = (struct census *)frame;
    (void)own;
    if (!pthread_equal(pthread_self(), census->caller)) increment(&census->strangers);
    increment(&census->runs[chunk]);
}

/* Checks that each of `count` chunks runs once. Returns how many ran on another thread. */
HELPER long take_census(long count, int flags) {
    struct census census = {pthread_self(), 0, {0}};
    run_region(&region, count_chunk, &census, count, flags);
    for (long i = 0; i < COUNT(census.runs); i++) CHECK(census.runs[i] == (i < count));
    return census.strangers;
}

HELPER void check_alone(void) {
    struct heddle_team team;
    CHECK(heddle_enter(&team, &region, 0, 0));
    CHECK(team.workers == 1);
    heddle_leave(&team);
    CHECK(take_census(1000, heddle_always) == 0);
}

/* Defines a part of the program that runs if the first argument is its name. */
#define SCENARIO(name)                                                                  \
    static void scenario_##name(void);                                                  \
    static __attribute__((constructor)) void offer_##name(int argc, char **argv) {      \
        if (argc > 1 && !strcmp(argv[1], #name)) chosen_scenario = scenario_##name;     \
    }                                                                                   \
    static void scenario_##name(void)

HELPER void (*chosen_scenario)(void);
