/* The choice between threads and the caller, on made-up times. This follows team.c. */

enum { us = 1000, ms = 1000 * us };

/* Books a call, and returns the length of the pause that it starts. */
static long book(struct heddle_pace *pace, long took, long alone) {
    pace->resume = took;
    heddle_book_call(pace, 0, took, alone);
    return pace->resume - took;
}

SCENARIO(small_losses_add_up) {
    struct heddle_pace pace = {0};
    long lost = 0, pause = 0;
    CHECK(book(&pace, 5 * ms, us) == 0); /* starting the threads */
    for (; !pause && lost < ms; lost += us) pause = book(&pace, 2 * us, us);
    CHECK(pause >= 20 * lost && !pace.running);
}

SCENARIO(gains_cover_a_stall) {
    struct heddle_pace pace = {0};
    long first;
    for (int i = 0; i < 1000; i++) CHECK(book(&pace, ms, 2 * ms) == 0);
    CHECK(book(&pace, 8 * ms, us) == 0);
    CHECK((first = book(&pace, 20 * ms, us)) > 0);
    CHECK(book(&pace, 8 * ms, us) > 4 * first);
    CHECK(book(&pace, 5000L * ms, us) == heddle_longest_pause);
}

SCENARIO(pause_keeps_work_on_the_caller) {
    heddle_pace.resume = LONG_MAX;
    CHECK(take_census(1000, 0) == 0);
    on_every_worker(0);
}

static void work_for_a_millisecond(void *frame, long chunk, char *own) {
    long start = heddle_now(heddle_thread_clock);
    while (chunk == 0 && heddle_now(heddle_thread_clock) < start + ms) continue;
    count_chunk(frame, chunk, own);
}

SCENARIO(crowded_machine) {
    struct census census = {pthread_self(), 0, {0}};
    heddle_pace.processors = 1; /* and this thread has it */
    if (!heddle_crowded(&heddle_pace)) return; /* a sandbox that hides the load */
    CHECK(take_census(2, 0) == 0 && !heddle_pace.running);
    heddle_pace.resume = 0;
    run_region(&region, work_for_a_millisecond, &census, 100, 0);
    for (long i = 0; i < 100; i++) CHECK(census.runs[i] == 1);
    CHECK(heddle_pace.running == (workers() > 1));
}

SCENARIO(idle_machine) {
    heddle_pace.processors = LONG_MAX;
    take_census(2, 0);
    CHECK(heddle_pace.running == (workers() > 1));
}

SCENARIO(brief_regions) {
    struct census census = {pthread_self(), 0, {0}};
    heddle_pace.processors = LONG_MAX;
    CHECK(take_census(2, heddle_brief) == 0 && !heddle_pace.running);
    run_region(&region, work_for_a_millisecond, &census, 100, heddle_brief);
    for (long i = 0; i < 100; i++) CHECK(census.runs[i] == 1);
    CHECK(heddle_pace.running == (workers() > 1));
}
