/* Maps a rank's pages ahead of a doubtful run. What a fresh page costs varies a hundredfold with the state of the
 * machine, and may rise once many have been taken, so the rank watches the clock as it goes. */

/* The bytes that a rank is likely to touch first in the whole run, and that rank 0 then keeps copies of. */
HEDDLE_RARE long heddle_fresh_bytes(void) {
    const struct heddle_run *run = &heddle_cluster.run;
    long bytes = 0, a;
    for (a = 0; a < run->array_count; a++)
        bytes += heddle_array_bytes(&run->arrays[a], &run->arrays[a].whole.touched) + heddle_needs_twin(&run->arrays[a]) * heddle_array_bytes(&run->arrays[a], &run->arrays[a].whole.written);
    return bytes / heddle_cluster.ranks;
}

/* Lists what this rank would touch in the step at hand and does not have yet, as if it were to come. It returns the bytes. */
HEDDLE_RARE long heddle_post_fresh(void) {
    heddle_boxes *fresh = &heddle_cluster.rest;
    struct heddle_ledger *ledger;
    struct heddle_array *array;
    long bytes = 0, i;
    HEDDLE_EACH_LEDGER(ledger, array) {
        const struct heddle_holding *own = &ledger->ranks[heddle_cluster.rank];
        fresh->count = 0;
        for (i = 0; i < own->needed.count; i++) heddle_add(fresh, own->needed.of[i], array->dims);
        for (i = 0; i < own->written.count; i++) heddle_add(fresh, own->written.of[i], array->dims);
        heddle_remove_all(fresh, &ledger->everywhere, array->dims);
        for (i = 0; i < fresh->count && !(array->flags & heddle_buffer); i++) {
            heddle_post(heddle_incoming, 0, array, fresh->of[i]);
            bytes += heddle_array_bytes(array, &fresh->of[i]);
        }
    }
    return bytes;
}

/* All ranks call this. It returns 0 as soon as this one is seen to need more than so many nanoseconds. */
HEDDLE_RARE int heddle_warm_up(const struct heddle_step *step, long allowed) {
    enum { window = 4 * heddle_huge_page }; /* the bytes over which a rate is taken */
    struct heddle_mailbox *box = &heddle_cluster.mailboxes[heddle_incoming];
    long start = heddle_now(heddle_wall_clock), last = start, left, unclocked = 0, i;
    int in_time = 1;
    heddle_deal_step(step);
    heddle_survey_parts(step);
    if (!heddle_cluster.rank) return 1;
    left = heddle_max(heddle_post_fresh(), heddle_fresh_bytes());
    for (i = 0; i < box->transfers.count && in_time; i++) {
        heddle_unpack(&box->transfers.of[i], heddle_cluster.staging);
        unclocked += heddle_transfer_bytes(&box->transfers.of[i]);
        if (unclocked >= window) {
            long now = heddle_now(heddle_wall_clock);
            left -= unclocked;
            in_time = now - start + heddle_times(now - last, left / unclocked) < allowed;
            last = now;
            unclocked = 0;
        }
    }
    box->transfers.count = 0;
    return in_time;
}
