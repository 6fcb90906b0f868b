/* The entries of ranks.h that make a run. */

/* What rank 0 sends to start a run. The frame follows it. */
struct heddle_summons {
    unsigned long name;
    long frame_bytes; /* negative when the program ends */
    struct heddle_float_env env;
};

HEDDLE_ENTRY long heddle_ranks_count(void) { return heddle_max(__atomic_load_n(&heddle_cluster.usable, __ATOMIC_RELAXED), 1); }

/* A trap on another rank could not reach the program's handler. */
HEDDLE_RARE int heddle_traps(struct heddle_float_env env) {
#ifdef __x86_64__
    return (env.modes & 0x1f80) != 0x1f80 || (env.modes >> 32 & 0x3f) != 0x3f;
#else
    return (env.modes & 0x9f00) != 0;
#endif
}

/* Cuts the arrays' boxes down to what their tables hold, and returns their bytes, there and back. */
HEDDLE_RARE long heddle_trim_arrays(void) {
    const struct heddle_run *run = &heddle_cluster.run;
    long bytes = 0, a, d;
    for (a = 0; a < run->array_count && bytes < HEDDLE_MOST_BYTES; a++) {
        struct heddle_use *whole = &run->arrays[a].whole;
        const struct heddle_array *table = run->places[a].table < 0 ? 0 : &run->arrays[run->places[a].table];
        struct heddle_box rows = whole->touched;
        for (d = 0; table && d < table->dims; d++) rows.of[d] = table->whole.touched.of[d];
        whole->touched = heddle_overlap(whole->touched, &rows);
        whole->written = heddle_overlap(whole->written, &whole->touched);
        bytes += heddle_array_bytes(&run->arrays[a], &whole->touched) + heddle_array_bytes(&run->arrays[a], &whole->written);
    }
    return bytes;
}

HEDDLE_RARE int heddle_reserve_twins(void) {
    const struct heddle_run *run = &heddle_cluster.run;
    long a;
    for (a = 0; a < run->array_count; a++) {
        struct heddle_array *array = &run->arrays[a];
        long bytes = heddle_array_bytes(array, &array->whole.touched);
        if (bytes && heddle_needs_twin(array) && !(array->twin = heddle_reserve(bytes))) return 0;
    }
    return 1;
}

/* Rank 0 asks this before it sends any of the program's memory. It can take a twentieth of the time that sending does. */
HEDDLE_RARE int heddle_can_send_arrays(void) {
    const struct heddle_run *run = &heddle_cluster.run;
    long a;
    for (a = 0; a < run->array_count; a++)
        if (heddle_array_bytes(&run->arrays[a], &run->arrays[a].whole.touched) && !heddle_can_read_all(&run->arrays[a])) return 0;
    return 1;
}

HEDDLE_RARE int heddle_end_ranks_run(void) {
    struct heddle_run *run = &heddle_cluster.run;
    long a;
    for (a = 0; a < run->array_count; a++)
        if (run->arrays[a].twin) heddle_unmap(run->arrays[a].twin, heddle_array_bytes(&run->arrays[a], &run->arrays[a].whole.touched));
    heddle_close_ledgers();
    heddle_forget_surveys();
    run->context.error = run->callers_error;
    heddle_restore(&run->context);
    __atomic_store_n(&heddle_cluster.held, 0, __ATOMIC_RELEASE);
    return 0;
}

/* Returns whether all ranks can take part. */
HEDDLE_RARE int heddle_join_run(int can) {
    struct heddle_report all;
    heddle_cluster.joined = 1;
    heddle_cluster.run.report.failed = !can;
    all = heddle_confer();
    if (!all.failed) heddle_cluster.run.trial_left = heddle_trial_work(&all);
    return !all.failed;
}

HEDDLE_RARE int heddle_summon(const void *frame) {
    const struct heddle_run *run = &heddle_cluster.run;
    struct heddle_summons summons;
    summons.name = run->service->name;
    summons.frame_bytes = run->service->frame_bytes;
    summons.env = run->context.env;
    heddle_pass_on(heddle_broadcast, &summons, sizeof summons, 0);
    heddle_pass_on(heddle_broadcast, (void *)(unsigned long)frame, summons.frame_bytes, 0);
    if (heddle_join_run(1)) return 1;
    heddle_book_outcome(1);
    return 0;
}

HEDDLE_ENTRY int heddle_ranks_open(struct heddle_team *team, struct heddle_service *service, const void *frame, struct heddle_array *arrays,
                                   const struct heddle_place *places, long count, const struct heddle_forecast *forecast) {
    struct heddle_run *run = &heddle_cluster.run;
    long bytes;
    if (!service->listed || __atomic_exchange_n(&heddle_cluster.held, 1, __ATOMIC_ACQUIRE)) return 0;
    __builtin_memset(run, 0, sizeof *run);
    heddle_save(&run->context);
    run->callers_error = run->context.error;
    run->team = team;
    run->service = service;
    run->forecast = forecast;
    run->arrays = arrays;
    run->places = places;
    run->array_count = count;
    run->start = heddle_now(heddle_wall_clock);
    run->next_review = forecast->always ? __LONG_MAX__ : heddle_steps_unreviewed;
    run->report.error_step = -1;
    bytes = heddle_trim_arrays();
    if (heddle_cluster.rank ? !heddle_join_run(heddle_make_mirror())
                            : heddle_ranks_count() < 2 || bytes >= HEDDLE_MOST_BYTES || heddle_traps(run->context.env) ||
                                  !heddle_ranks_pay(bytes) || !(heddle_trial_work(&run->report) || heddle_can_send_arrays()) ||
                                  !heddle_reserve_twins() || !heddle_summon(frame))
        return heddle_end_ranks_run();
    heddle_open_ledgers();
    run->context.error = heddle_errno_unset;
    heddle_restore(&run->context);
    return 1;
}

/* Brings rank 0 up to date with what the others have done, in the arrays that have none of the flags. */
HEDDLE_RARE void heddle_dismiss(long flags) {
    struct heddle_cluster *c = &heddle_cluster;
    struct heddle_team *team = c->run.team;
    struct heddle_report all;
    long r;
    heddle_bring_home(flags);
    if (c->rank && heddle_trace.path[0]) c->run.report.resident = heddle_resident_bytes();
    all = heddle_confer();
    c->run.report.error_step = all.error_step;
    c->run.report.error = all.error;
    c->run.context.env.flags = all.float_flags;
    heddle_book_outcome(c->run.alone || all.elapsed > all.busy);
    if (c->run.trial_left) return; /* all has run on rank 0 */
    team->way = heddle_ran_mpi;
    team->bytes_moved = all.received;
    team->copying = heddle_max(all.elapsed - all.busy / c->ranks, 0);
    team->device_bytes = all.resident;
    team->root_bytes = c->reports->sent + c->reports->received;
    for (r = 1; r < c->ranks; r++) team->rank_bytes = heddle_max(team->rank_bytes, c->reports[r].sent + c->reports[r].received);
}

/* Lets rank 0 finish a run alone, if it loses time. */
HEDDLE_RARE void heddle_review(void) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_report all = heddle_confer();
    run->alone = heddle_is_losing(&all);
    run->reviewed = all;
    run->next_review = run->steps + heddle_steps_unreviewed + run->steps / 4;
    if (run->alone) heddle_dismiss(0);
}

/* Settles whether the other ranks are to get work, starting with a step. If that only brings them data, the trial goes on. */
HEDDLE_RARE void heddle_review_trial(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_report all;
    heddle_take_state(__LONG_MAX__);
    if (step->run) heddle_learn_from_trial();
    if (!heddle_cluster.rank) run->report.failed = (step->run && heddle_slack(&run->report) < run->report.faults / 8) || !(run->may_send || heddle_can_send_arrays());
    all = heddle_confer();
    if (step->run && !all.failed) {
        run->report.failed = !heddle_warm_up(step, heddle_slack(&all));
        all = heddle_confer();
    }
    run->alone = all.failed != 0;
    run->report.failed = 0;
    run->may_send = 1;
    if (run->alone) heddle_dismiss(0);
    if (run->alone || step->run) run->trial_left = 0;
    heddle_restore(&run->context);
}

static int heddle_take_step(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    if (step->own.lo >= step->own.hi) return 1;
    heddle_take_state(__LONG_MAX__);
    if (!run->alone && !run->trial_left && run->steps >= run->next_review) heddle_review();
    if (run->alone && heddle_cluster.rank) return heddle_end_ranks_run();
    if (run->alone) heddle_run_alone(step);
    else heddle_run_spread(step);
    if (step->flags & heddle_may_stop && (run->alone ? run->report : heddle_confer()).failed) return heddle_end_ranks_run();
    heddle_restore(&run->context);
    return 1;
}

/* Has rank 0 run as much of a step as is left of the trial. If that ends it, the clock decides where the rest runs. */
HEDDLE_RARE int heddle_try_step(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_step head = *step, tail = *step;
    long units = heddle_units_in(step->own, step->grain), shares = step->work / run->trial_left;
    if (shares > 2) {
        int can_slice = step->deal == heddle_in_blocks && !(step->flags & (heddle_fixed_parts | heddle_undivided)) && 4 * units >= shares;
        head.own.hi = step->own.lo + (can_slice ? heddle_max(units / shares, 1) * step->grain : 0);
        head.own.hi = heddle_min(head.own.hi, step->own.hi);
        head.work = step->work / heddle_length_of(step->own) * heddle_length_of(head.own);
    }
    if (!step->run) {
        if (!run->may_send) heddle_review_trial(step);
        return heddle_take_step(step);
    }
    if (step->work > run->forecast->shared_work / 2) { /* the steps before it say nothing of its speed */
        run->start += run->report.busy;
        run->report.busy = run->tried = 0;
    }
    tail.own.lo = head.own.hi;
    if (!heddle_take_step(&head)) return 0;
    run->tried += head.work;
    if (shares) heddle_review_trial(step);
    else run->trial_left -= head.work;
    return run->alone && heddle_cluster.rank ? heddle_end_ranks_run() : heddle_take_step(&tail);
}

HEDDLE_ENTRY int heddle_ranks_step(const struct heddle_step *step) {
    return heddle_cluster.run.trial_left && step->own.lo < step->own.hi ? heddle_try_step(step) : heddle_take_step(step);
}

HEDDLE_ENTRY int heddle_ranks_close(void) {
    struct heddle_run *run = &heddle_cluster.run;
    heddle_take_state(__LONG_MAX__);
    if (!run->alone) heddle_dismiss(heddle_temporary);
    if (run->report.error_step >= 0) run->callers_error = (int)run->report.error;
    heddle_end_ranks_run();
    return !heddle_cluster.rank;
}

HEDDLE_ENTRY int heddle_ranks_abandon(void) {
    heddle_take_state(__LONG_MAX__);
    return heddle_end_ranks_run();
}
