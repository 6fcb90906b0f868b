/* Under `heddle cc` a region behaves as its caller's thread. This follows team.c. */

static volatile double zero = 0, one = 1, three = 3, third;
static volatile long double long_zero = 0, long_one = 1, long_three = 3, long_third;

static void divide(long chunk) {
    (void)chunk;
    CHECK(one / three == third && long_one / long_three == long_third);
}

SCENARIO(rounding) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    for (long i = 0; i < COUNT(modes); i++) {
        fesetround(modes[i]);
        third = one / three;
        long_third = long_one / long_three;
        on_every_worker(divide);
        CHECK(fegetround() == modes[i]);
    }
}

static long culprit;

static void raise_flags(long chunk) {
    if (chunk == culprit) third = zero / zero, long_third = long_one / long_zero;
}

SCENARIO(exception_flags) {
    for (culprit = 0; culprit < workers(); culprit++) {
        feclearexcept(FE_ALL_EXCEPT);
        feraiseexcept(FE_INEXACT);
        on_every_worker(raise_flags);
        CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_INEXACT | FE_INVALID | FE_DIVBYZERO));
        feclearexcept(FE_ALL_EXCEPT);
        on_every_worker(0);
        CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    }
}

static int traps;

static void check_traps(long chunk) {
    (void)chunk;
    CHECK(fegetexcept() == traps);
}

SCENARIO(trap_modes) {
    on_every_worker(check_traps);
    feenableexcept(FE_DIVBYZERO); /* which most Arm processors ignore */
    traps = fegetexcept();
    on_every_worker(check_traps);
}

static void set_errno(long chunk) {
    if (chunk <= culprit) errno = 100 + (int)chunk;
}

static void set_errno_early(void *frame, long chunk, char *own) {
    (void)frame, (void)own;
    if (chunk % 7 == 0 && chunk < 900) errno = (int)chunk;
}

SCENARIO(error_number) {
    struct heddle_team team;
    for (culprit = -1; culprit < workers(); culprit++) {
        errno = 99;
        on_every_worker(set_errno);
        CHECK(errno == 100 + culprit);
    }
    for (int flags = 0; flags <= (heddle_always | heddle_uneven); flags++) {
        errno = 0;
        run_region(&region, set_errno_early, 0, 1000, flags);
        CHECK(errno == 896);
    }
    CHECK(!heddle_enter(&team, &region, 1L << 48, 0));
    CHECK(errno == 896);
}

static void check_child_alone(void) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        check_alone();
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(fork) {
    check_child_alone();
    on_every_worker(0);
    check_child_alone();
    on_every_worker(0);
}

static pthread_t main_thread;

static void check_signals(long chunk) {
    static const int asynchronous[] = {SIGHUP, SIGINT, SIGALRM, SIGTERM, SIGCHLD, SIGUSR1, SIGPROF};
    static const int synchronous[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
    int is_worker = !pthread_equal(pthread_self(), main_thread);
    sigset_t mask;
    (void)chunk;
    pthread_sigmask(SIG_BLOCK, 0, &mask);
    for (long i = 0; i < COUNT(asynchronous); i++) CHECK(sigismember(&mask, asynchronous[i]) == is_worker);
    for (long i = 0; i < COUNT(synchronous); i++) CHECK(!sigismember(&mask, synchronous[i]));
    CHECK(sigismember(&mask, SIGRTMIN + 1) == is_worker);
    CHECK(sigismember(&mask, SIGUSR2));
}

SCENARIO(signals) {
    sigset_t mask;
    main_thread = pthread_self();
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, 0);
    on_every_worker(check_signals);
    on_every_worker(check_signals);
    check_signals(0);
}

static cpu_set_t allowed;

static void check_affinity(long chunk) {
    cpu_set_t mine;
    (void)chunk;
    CHECK(!sched_getaffinity(0, sizeof mine, &mine) && CPU_EQUAL(&mine, &allowed));
}

SCENARIO(affinity) {
    CHECK(!sched_getaffinity(0, sizeof allowed, &allowed));
    on_every_worker(check_affinity);
}
