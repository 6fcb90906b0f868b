/* Runs this rank's parts of a step. */

enum { heddle_polls = 8 }; /* MPI moves long messages only while it is called */

/* Takes the state of the region's code, and leaves errno unset. The iterations that ran start at `from`. */
static void heddle_take_state(long from) {
    struct heddle_run *run = &heddle_cluster.run;
    heddle_save(&run->context);
    if (run->context.error != heddle_errno_unset && (run->steps > run->report.error_step || from >= run->report.error_from)) {
        run->report.error_step = run->steps;
        run->report.error_from = from;
        run->report.error = run->context.error;
    }
    run->context.error = heddle_errno_unset;
}

static void heddle_run_piece(const struct heddle_step *step, struct heddle_range part, long lo, long hi) {
    struct heddle_run *run = &heddle_cluster.run;
    enum heddle_clock clock = heddle_cluster.crowded ? heddle_thread_clock : heddle_wall_clock;
    struct heddle_range piece;
    long start;
    piece.lo = lo;
    piece.hi = hi;
    if (lo >= hi || run->report.failed) return;
    start = heddle_now(clock);
    heddle_restore(&run->context);
    run->report.failed = !step->run(step->run_frame, part, piece);
    heddle_take_state(lo);
    run->report.busy += heddle_now(clock) - start;
}

/* Runs the interior of a part while its halo comes, and then its ends. It returns 0 if there is no interior. */
static int heddle_run_overlapped(const struct heddle_step *step, struct heddle_range part) {
    const struct heddle_mailbox *boxes = heddle_cluster.mailboxes;
    struct heddle_range interior;
    long at, length;
    if (step->flags & (heddle_undivided | heddle_inspects) || !boxes[heddle_incoming].transfers.count ||
        heddle_max(boxes[heddle_incoming].transfers.count, boxes[heddle_outgoing].transfers.count) > 4 * heddle_most_messages)
        return 0;
    interior = heddle_find_interior(step, part);
    if (interior.lo >= interior.hi) return 0;
    length = step->grain * heddle_units_in(interior, step->grain * heddle_polls);
    for (at = interior.lo; at < interior.hi && heddle_advance(1) != heddle_delivered; at = heddle_min(at + length, interior.hi))
        heddle_run_piece(step, part, at, heddle_min(at + length, interior.hi));
    heddle_deliver();
    if (at == interior.lo) at = part.lo;
    else heddle_run_piece(step, part, part.lo, interior.lo);
    heddle_run_piece(step, part, at, part.hi);
    return 1;
}

static void heddle_run_parts(const struct heddle_step *step) {
    const struct heddle_cluster *c = &heddle_cluster;
    const struct heddle_assignment *first = c->parts.of, *last = first + c->parts.count - 1, *part;
    int relays = step->flags & heddle_in_order && step->carried_bytes;
    for (part = first; part <= last; part++) {
        if (part->rank != c->rank || !step->run) continue;
        if (step->deal == heddle_in_blocks && !relays && heddle_run_overlapped(step, part->range)) continue;
        heddle_deliver();
        if (relays && part > first && part[-1].rank != c->rank) heddle_pass_on(heddle_incoming, step->carried, step->carried_bytes, part[-1].rank);
        heddle_run_piece(step, part->range, part->range.lo, part->range.hi);
        if (relays && part < last && part[1].rank != c->rank) heddle_pass_on(heddle_outgoing, step->carried, step->carried_bytes, part[1].rank);
    }
    heddle_deliver();
    if (step->carried_bytes) heddle_pass_on(heddle_broadcast, step->carried, step->carried_bytes, last->rank);
}

static void heddle_keep_parts_home(void) {
    long i;
    for (i = 0; i < heddle_cluster.parts.count; i++) heddle_cluster.parts.of[i].rank = 0;
}

static void heddle_run_spread(const struct heddle_step *step) {
    heddle_deal_step(step);
    if (heddle_cluster.run.trial_left && step->run) heddle_keep_parts_home();
    heddle_survey_parts(step);
    if (heddle_writes_collide()) {
        heddle_keep_parts_home();
        heddle_survey_parts(step);
    }
    heddle_share_common();
    heddle_post_needs();
    heddle_run_parts(step);
    heddle_book_writes();
}

static void heddle_run_alone(const struct heddle_step *step) {
    const struct heddle_cluster *c = &heddle_cluster;
    long i;
    heddle_cluster.run.steps++;
    if (step->flags & heddle_fixed_parts) {
        heddle_deal_step(step);
        for (i = 0; i < c->parts.count; i++) heddle_run_piece(step, c->parts.of[i].range, c->parts.of[i].range.lo, c->parts.of[i].range.hi);
    } else if (step->run) {
        heddle_run_piece(step, step->own, step->own.lo, step->own.hi);
    }
}
