/* Decides whether ranks gain: beforehand from estimates, and then by the clock. No result depends on where a part runs. */

enum {
    heddle_work_per_nanosecond = 7,
    heddle_fault_picoseconds = 150, /* for each byte that a rank touches first */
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

/* The nanoseconds that rank 0 would take for the work that ranks share. */
HEDDLE_RARE long heddle_time_alone(void) {
    return heddle_cluster.run.forecast->shared_work / heddle_work_per_nanosecond / heddle_cluster.run.team->workers;
}

/* `bytes` are those of the arrays, there and back. */
HEDDLE_RARE int heddle_may_gain(long bytes) {
    const struct heddle_cluster *c = &heddle_cluster;
    const struct heddle_forecast *forecast = c->run.forecast;
    long once = bytes - bytes / c->ranks, again = forecast->dealt_bytes / c->ranks + forecast->copied_bytes;
    long cost = heddle_wake_nanoseconds + heddle_times(once / 1000, c->picoseconds_per_byte + heddle_fault_picoseconds) +
                heddle_times(again / 1000, c->picoseconds_per_byte) + heddle_times(forecast->steps, c->latency + heddle_step_nanoseconds);
    return heddle_time_alone() - heddle_time_alone() / c->ranks > cost + cost / 2;
}

HEDDLE_RARE int heddle_ranks_pay(long bytes) {
    const struct heddle_forecast *forecast = heddle_cluster.run.forecast;
    struct heddle_service *service = heddle_cluster.run.service;
    if (forecast->always) return service->losses < heddle_most_forced_losses || forecast->shared_work / 2 > service->lost_work;
    return heddle_may_gain(bytes) && (service->skips-- <= 0 || forecast->shared_work / 2 > service->lost_work);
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
    service->losses = lost ? service->losses + 1 : 0;
    service->skips = lost ? 2L << 2 * heddle_min(service->losses, 8) : 0;
    service->lost_work = lost ? heddle_max(service->lost_work, heddle_cluster.run.forecast->shared_work) : 0;
}
