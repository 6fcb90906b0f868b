/* Finds out whether short calls gain from threads at all. One can save time itself, and still
 * leave its data in another processor's cache, where the serial code after it pays for that.
 * So now and then the whole program is timed, by how many chunks of short calls it gets through:
 * with threads, without, and with them again. */

enum {
    heddle_window = 50000000,   /* nanoseconds of one measurement */
    heddle_term = 1500000000,   /* how long its outcome stands */
    heddle_least_calls = 50     /* in a window, for it to mean anything */
};

enum heddle_stage { heddle_settled, heddle_threads_before, heddle_alone, heddle_threads_after };

struct heddle_trial {
    int stage;
    int refuse; /* short calls run alone */
    long start, calls, chunks;
    long rate[4]; /* chunks a second, in each stage */
};

HEDDLE_ENTRY struct heddle_trial heddle_trial HEDDLE_SYMBOL("trial");

HEDDLE_RARE void heddle_next_stage(struct heddle_trial *trial, long now) {
    const long *rate = trial->rate;
    int telling = trial->calls >= heddle_least_calls;
    trial->rate[trial->stage] = trial->chunks * 1000 / ((now - trial->start) / 1000000 + 1);
    trial->stage = telling || trial->stage == heddle_settled ? (trial->stage + 1) % 4 : heddle_settled;
    if (trial->stage == heddle_settled) {
        long best = rate[heddle_threads_before] > rate[heddle_threads_after] ? rate[heddle_threads_before] : rate[heddle_threads_after];
        trial->refuse = telling && rate[heddle_alone] > best + best / 32;
    } else {
        trial->refuse = trial->stage == heddle_alone;
    }
    trial->start = now;
    trial->calls = trial->chunks = 0;
}

/* Whether a short call may use threads at time `now`. The caller holds the pace. */
static int heddle_admit_short(struct heddle_trial *trial, long now, long chunks) {
    if (now - trial->start >= (trial->stage == heddle_settled ? heddle_term : heddle_window)) heddle_next_stage(trial, now);
    trial->calls++;
    trial->chunks += chunks;
    return !trial->refuse;
}
