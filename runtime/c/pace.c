/* Keeps threads from losing time. Each parallel call adds what it saved to a balance, or takes
 * what it lost. A debt is repaid by a pause, many times as long, in which callers work alone.
 * Finding out that way costs several time slices, so a caller first looks for an idle processor.
 * All times are in nanoseconds. */

enum {
    heddle_most_credit = 20000000, /* rides out a lost time slice or two, and soon notices a busy machine */
    heddle_most_debt = 500000,     /* covers waking the workers after a pause */
    heddle_stall = 500000,         /* one call loses this much only by waiting for a processor */
    heddle_spin = 5000000,         /* about how long idle workers spin before they sleep */
    heddle_repayment = 40,
    heddle_first_repayment = 4, /* one stall does not show that the machine is busy */
    heddle_longest_pause = 2000000000,
    heddle_crowd_pause = 1000000, /* between two looks for an idle processor */
    heddle_worth_a_try = 5000000, /* a call this long goes to threads even with no processor idle */
    heddle_start_cost = 600000,   /* about what loading OpenMP and starting threads takes */
    heddle_long_call = 50000      /* from here on a thread's own clock, a system call, is cheap enough */
};

struct heddle_pace {
    long resume; /* when the pause ends, by the wall clock */
    int held;    /* by the one thread that has a team open; guards the rest */
    int stalled; /* since the credit was last full */
    int running; /* teams have been opened since the last pause */
    long balance;
    long processors;   /* the machine's, not only ours; 0 until needed */
    long spent;        /* in brief calls, before there were threads */
    long typical_call; /* a moving average; 0 before the first call */
};

HEDDLE_ENTRY struct heddle_pace heddle_pace HEDDLE_SYMBOL("pace");

/* Whether the caller may open a team now. If so it must call heddle_release_pace. */
static int heddle_claim_pace(struct heddle_pace *pace) {
    return heddle_now(heddle_coarse_clock) >= __atomic_load_n(&pace->resume, __ATOMIC_RELAXED) &&
           !__atomic_exchange_n(&pace->held, 1, __ATOMIC_ACQUIRE);
}

static void heddle_release_pace(struct heddle_pace *pace) { __atomic_store_n(&pace->held, 0, __ATOMIC_RELEASE); }

HEDDLE_RARE void heddle_pause(struct heddle_pace *pace, long now, long length) {
    pace->running = 0;
    __atomic_store_n(&pace->resume, now + (length < heddle_longest_pause ? length : heddle_longest_pause),
                     __ATOMIC_RELAXED);
}

/* The number just ahead of the first `stop` in a short file, or -1. */
HEDDLE_RARE long heddle_read_number(const char *path, char stop) {
    char text[128] = {0};
    long file = heddle_open(path, 0), length, number = 0, i;
    if (file < 0) return -1;
    length = heddle_syscall(heddle_sys_read, file, (long)text, sizeof text, 0, 0);
    heddle_close(file);
    for (i = 0; i < length && text[i] != stop; i++)
        number = text[i] >= '0' && text[i] <= '9' ? 10 * number + text[i] - '0' : 0;
    return i < length ? number : -1;
}

/* Whether the machine is known to have no idle processor. The kernel counts runnable threads for
 * the whole machine, even in a container. The files read like "0-63" and "0.2 0.1 0.1 3/80 112". */
HEDDLE_RARE int heddle_crowded(struct heddle_pace *pace) {
    if (!pace->processors) pace->processors = heddle_read_number("/sys/devices/system/cpu/online", '\n') + 1;
    return pace->processors > 0 && heddle_read_number("/proc/loadavg", '/') >= pace->processors;
}

/* Only a thread's own clock shows that a long call had less than one processor in all. */
static enum heddle_clock heddle_work_clock(const struct heddle_pace *pace) {
    return pace->typical_call > heddle_long_call ? heddle_thread_clock : heddle_wall_clock;
}

/* Books a call that ran from `start` to `end`, and would have taken `alone` on the caller. */
static void heddle_book_call(struct heddle_pace *pace, long start, long end, long alone) {
    long took = end - start, loss = took - alone, pause;
    pace->running = 1;
    if (!pace->typical_call) { /* it started the threads, which no later call has to */
        pace->typical_call = took + 1;
        return;
    }
    pace->typical_call += (took - pace->typical_call) / 8;
    pace->balance -= loss;
    if (pace->balance >= heddle_most_credit) {
        pace->balance = heddle_most_credit;
        pace->stalled = 0;
    }
    if (pace->balance >= -heddle_most_debt) return;

    if (loss < heddle_stall) pause = heddle_repayment * -pace->balance;
    else if (!pace->stalled) pause = heddle_first_repayment * -pace->balance;
    else pause = heddle_repayment * (heddle_spin - pace->balance);
    pace->stalled |= loss >= heddle_stall;
    pace->balance = 0;
    heddle_pause(pace, end, pause);
}
