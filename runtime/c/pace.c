/* Keeps threads from losing time. Each parallel call adds what it saved to a balance, or takes
 * what it lost. A debt is repaid by a pause, many times as long, in which callers work alone.
 * All times are in nanoseconds. */

enum {
    heddle_most_credit = 20000000, /* rides out a lost time slice or two, and soon notices a busy machine */
    heddle_most_debt = 500000,     /* covers waking the workers after a pause */
    heddle_stall = 500000,         /* one call loses this much only by waiting for a processor */
    heddle_spin = 5000000,         /* about how long idle workers spin before they sleep */
    heddle_repayment = 40,
    heddle_first_repayment = 4, /* one stall does not show that the machine is busy */
    heddle_longest_pause = 2000000000,
    heddle_long_call = 50000 /* from here on a thread's own clock, a system call, is cheap enough */
};

struct heddle_pace {
    long resume; /* when the pause ends, by the wall clock */
    int held;    /* by the one thread that has a team open; guards the rest */
    int stalled; /* since the credit was last full */
    long balance;
    long typical_call; /* a moving average; 0 before the first call */
};

HEDDLE_ENTRY struct heddle_pace heddle_pace HEDDLE_SYMBOL("pace");

/* Whether the caller may open a team at time `now`. If so it must call heddle_release_pace. */
static int heddle_claim_pace(struct heddle_pace *pace, long now) {
    return now >= __atomic_load_n(&pace->resume, __ATOMIC_RELAXED) &&
           !__atomic_exchange_n(&pace->held, 1, __ATOMIC_ACQUIRE);
}

static void heddle_release_pace(struct heddle_pace *pace) { __atomic_store_n(&pace->held, 0, __ATOMIC_RELEASE); }

/* Only a thread's own clock shows that a long call had less than one processor in all. */
static enum heddle_clock heddle_work_clock(const struct heddle_pace *pace) {
    return pace->typical_call > heddle_long_call ? heddle_thread_clock : heddle_wall_clock;
}

/* Books a call that ran from `start` to `end`, and would have taken `alone` on the caller. */
static void heddle_book_call(struct heddle_pace *pace, long start, long end, long alone) {
    long took = end - start, loss = took - alone, pause;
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
    __atomic_store_n(&pace->resume, end + (pause < heddle_longest_pause ? pause : heddle_longest_pause),
                     __ATOMIC_RELAXED);
}
