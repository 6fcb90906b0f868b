/* What a program may do to a runtime whose threads share kernel threads. The argument names a scenario. */
#include "check.h"
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void (*chosen)(void);

#define SCENARIO(name) \
    static void name(void); \
    static __attribute__((constructor)) void offer_##name(int argc, char **argv) { \
        if (argc > 1 && !strcmp(argv[1], #name)) chosen = name; \
    } \
    static void name(void)

/* Runs a function on each thread of two inner teams, each of which has its own zeroed counters. */
static void nest(int size, void (*inner)(int me, int *shared)) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        int shared[2] = {0, 0};
#pragma omp parallel num_threads(size)
        inner(omp_get_thread_num(), shared);
    }
}

static int kernel_threads(void) {
    int count = -2;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

static void meet(int me, int *shared) {
    ADD(*shared, me);
#pragma omp barrier
    CHECK(READ(*shared) == omp_get_num_threads() * (omp_get_num_threads() - 1) / 2);
}

SCENARIO(nested_teams_share_workers) {
    int before = kernel_threads();
    nest(300, meet);
    CHECK(kernel_threads() <= before + omp_get_num_procs() + 8); /* a busy machine may have drawn a few helpers */
}

static void keep_state(int me, int *shared) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    (void)shared;
    for (int round = 0; round < 50; round++) {
        errno = 100 * me + round;
        fesetround(modes[(me + round) % 3]);
#pragma omp barrier
        CHECK(errno == 100 * me + round && fegetround() == modes[(me + round) % 3]);
    }
}

SCENARIO(errno_and_rounding_are_private) { nest(7, keep_state); }

static void spin_for_the_last(int me, int *shared) {
    if (me == omp_get_num_threads() - 1) ADD(*shared, 1);
    while (!READ(*shared)) continue;
}

SCENARIO(spins_on_a_thread_that_has_not_started) {
    for (int round = 0; round < 30; round++) nest(4, spin_for_the_last);
}

/* The barrier leaves all members started, and most on one worker. The address of errno is kept across it. */
static void take_turns(int me, int *shared) {
    errno = 0;
#pragma omp barrier
    for (int turn = me; turn < 30; turn += omp_get_num_threads()) {
        while (READ(*shared) != turn) continue;
        errno = 0;
        CHECK(close(-1) && errno == EBADF);
        ADD(*shared, 1);
    }
}

SCENARIO(spins_on_a_thread_that_has_started) {
    nest(3, take_turns);
    CHECK(gettid() == getpid() && close(-1) && errno == EBADF);
    nest(3, meet);
}

static void pass_a_byte(int me, int *ends) {
    char byte = 'x';
#pragma omp single
    CHECK(!pipe(ends));
    if (me) CHECK(read(ends[0], &byte, 1) == 1);
    else CHECK(write(ends[1], "ab", 2) == 2);
}

SCENARIO(blocks_in_a_system_call) { nest(3, pass_a_byte); }

static double seconds_used(void) {
    struct rusage use;
    getrusage(RUSAGE_SELF, &use);
    return (double)(use.ru_utime.tv_sec + use.ru_stime.tv_sec) + 1e-6 * (double)(use.ru_utime.tv_usec + use.ru_stime.tv_usec);
}

SCENARIO(idle_workers_sleep) {
    nest(4, meet);
    usleep(200000);
    double before = seconds_used();
    usleep(300000);
    CHECK(seconds_used() - before < 0.01);
}

static int dive(int depth) {
    volatile char frame[1000];
    frame[0] = (char)depth;
    return depth ? dive(depth - 1) + frame[0] : 0;
}

static void overflow(int me, int *shared) {
    meet(me, shared);
    if (me == 2) dive(12000); /* through the guard, this would reach another stack */
}

SCENARIO(stacks_have_guards) {
    int status;
    if (!fork()) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        close(2);
        nest(4, overflow);
        _exit(0);
    }
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void chain(long left, long *count) {
    ADD(*count, 1);
    if (!left) return;
#pragma omp task
    chain(left - 1, count);
}

SCENARIO(a_chain_of_tasks_fits_the_stack) {
    long count = 0;
#pragma omp parallel
    for (int n = 0; n < 20; n++) chain(n == 19 ? 300000 : 0, &count);
    CHECK(count == 300020L * omp_get_max_threads());
}

SCENARIO(finished_threads_take_tasks) {
    int arrived = 0;
#pragma omp parallel num_threads(3)
#pragma omp master
    {
        usleep(20000);
        for (int n = 0; n < 3; n++) {
#pragma omp task
            for (ADD(arrived, 1); READ(arrived) < 3;) usleep(100);
        }
    }
}

SCENARIO(tasks_copy_their_arguments) {
    int size = omp_get_num_procs() + 2000, array[size];
    struct { _Alignas(256) int value; } wide = {5};
    long total = 0;
#pragma omp parallel
#pragma omp single
    for (int n = 0; n < 600; n++) {
        array[size - 1] = n;
#pragma omp task firstprivate(array, wide)
        ADD(total, array[size - 1] + wide.value + (long)&wide % 256);
    }
    CHECK(total == 600 * 599 / 2 + 5 * 600);
}

static void *host(void *unused) {
    nest(3, meet);
    return unused;
}

SCENARIO(workers_end_with_their_thread) {
    int before = kernel_threads();
    for (int round = 0; round < 5; round++) {
        pthread_t threads[3];
        for (int n = 0; n < 3; n++) CHECK(!pthread_create(&threads[n], NULL, host, NULL));
        for (int n = 0; n < 3; n++) CHECK(!pthread_join(threads[n], NULL));
    }
    for (int tries = 0; kernel_threads() > before; usleep(10000)) CHECK(tries++ < 500);
}

SCENARIO(a_child_has_its_own_workers) {
    int status;
    nest(3, meet);
    omp_set_num_threads(5);
    if (!fork()) nest(3, meet), _exit(omp_get_max_threads());
    CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

int main(void) {
    CHECK(chosen);
    chosen();
    puts("ok");
}
