/* Decides whether ranks gain: beforehand from estimates, and then by the clock. No result depends on where a part runs. */

enum {
    heddle_work_per_nanosecond = 7,
    heddle_fault_picoseconds = 600, /* for each byte that a rank touches first: from 30 to 2000 in a virtual machine */
    heddle_estimate_error = 16,     /* the factor by which vectors may beat an estimate */
    heddle_trial_share = 32,        /* rank 0 times one part in so many of a doubtful run */
    heddle_step_nanoseconds = 3000, /* the bookkeeping */
    heddle_wake_nanoseconds = 500000,
    heddle_steps_unreviewed = 16,
    heddle_most_forced_losses = 2000 /* under --ignore-cost, where a million calls of a tiny loop would take many minutes */
};

/* Times short and long messages between the first rank and the last. */
HEDDLE_RARE void heddle_time_network(void) {
    enum { trips = 5 };
    struct heddle_cluster *c = &heddle_cluster;
    long peer = c->ranks - 1 - c->rank, best[2] = {__LONG_MAX__, __LONG_MAX__}, trip;
    if (c->rank && peer) return;
    for (trip = 0; trip < 2 * trips; trip++) {
        long start = heddle_now(heddle_wall_clock), bytes = trip % 2 ? heddle_slice_bytes : 8;
        heddle_pass_on(c->rank ? heddle_incoming : heddle_outgoing, c->staging, bytes, peer);
        heddle_pass_on(c->rank ? heddle_outgoing : heddle_incoming, c->staging, bytes, peer);
        best[trip % 2] = heddle_min(best[trip % 2], (heddle_now(heddle_wall_clock) - start) / 2);
    }
    c->latency = best[0];
    c->picoseconds_per_byte = best[1] * 1000 / heddle_slice_bytes;
}

/* `bytes` are those of the arrays, there and back. */
HEDDLE_RARE void heddle_estimate(long bytes) {
    struct heddle_cluster *c = &heddle_cluster;
    const struct heddle_forecast *forecast = c->run.forecast;
    long once = bytes - bytes / c->ranks, again = forecast->dealt_bytes / c->ranks + forecast->copied_bytes;
    c->run.report.expected = forecast->shared_work / heddle_work_per_nanosecond / c->run.team->workers;
    c->run.report.faults = heddle_times(once / 1000, heddle_fault_picoseconds);
    c->run.report.cost = heddle_wake_nanoseconds + heddle_times(once / 1000, 2 * c->picoseconds_per_byte) +
                         heddle_times(again / 1000, 2 * c->picoseconds_per_byte) + /* they are packed too */
                         heddle_times(forecast->steps, c->latency + heddle_step_nanoseconds);
}

HEDDLE_RARE long heddle_saving(const struct heddle_report *estimates) { return estimates->expected - estimates->expected / heddle_cluster.ranks; }

/* The time that is left for page faults, if ranks are to gain. */
HEDDLE_RARE long heddle_slack(const struct heddle_report *estimates) { return heddle_saving(estimates) - estimates->cost - estimates->cost / 2; }

HEDDLE_RARE int heddle_ranks_pay(long bytes) {
    const struct heddle_run *run = &heddle_cluster.run;
    int has_grown = run->forecast->shared_work / 2 > run->service->lost_work;
    if (run->forecast->always) return run->service->losses < heddle_most_forced_losses || has_grown;
    heddle_estimate(bytes);
    return heddle_saving(&run->report) > run->report.cost && (run->service->skips-- <= 0 || has_grown);
}

/* The work that rank 0 should time before any data leaves it. */
HEDDLE_RARE long heddle_trial_work(const struct heddle_report *estimates) {
    const struct heddle_run *run = &heddle_cluster.run;
    if (run->forecast->always || run->service->has_gained || heddle_saving(estimates) / heddle_estimate_error > estimates->cost + 2 * estimates->faults) return 0;
    return run->forecast->shared_work / heddle_trial_share;
}

/* Replaces the estimate of rank 0's time by what the trial has shown. */
HEDDLE_RARE void heddle_learn_from_trial(void) {
    struct heddle_run *run = &heddle_cluster.run;
    if (run->tried) run->report.expected = heddle_times(run->report.busy, heddle_max(run->forecast->shared_work / run->tried - 1, 0));
}

/* Whether the run has lost a good part of what it may, and goes on losing. */
HEDDLE_RARE int heddle_is_losing(const struct heddle_report *all) {
    const struct heddle_run *run = &heddle_cluster.run;
    return all->elapsed - run->reviewed.elapsed > all->busy - run->reviewed.busy && run->reviewed.elapsed &&
           all->elapsed - all->busy > heddle_max(all->expected, all->busy) / 25;
}

/* A region that loses time is tried again, ever more seldom. */
HEDDLE_RARE void heddle_book_outcome(int lost) {
    struct heddle_service *service = heddle_cluster.run.service;
    service->has_gained = !lost;
    service->losses = lost ? service->losses + 1 : 0;
    service->skips = lost ? 2L << 2 * heddle_min(service->losses, 8) : 0;
    service->lost_work = lost ? heddle_max(service->lost_work, heddle_cluster.run.forecast->shared_work) : 0;
}
