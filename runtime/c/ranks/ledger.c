/* Knows which rank has which elements, and so what must move before a step.
 *
 * All ranks measure all parts, so all know who owns what. Copies are known only to the two ranks
 * concerned. While no element changes its owner, a step takes time in proportion to the ranks. */

/* Runs the statement after it for each array that the step at hand uses. */
#define HEDDLE_EACH_LEDGER(ledger, array)                                                                                         \
    for (ledger = heddle_cluster.run.ledgers, array = heddle_cluster.run.arrays;                                                  \
         array < heddle_cluster.run.arrays + heddle_cluster.run.array_count; ledger++, array++)                                   \
        if (ledger->step == heddle_cluster.run.steps)

HEDDLE_RARE void heddle_open_ledgers(void) {
    struct heddle_run *run = &heddle_cluster.run;
    long a;
    run->ledgers = (struct heddle_ledger *)heddle_zeroed(run->array_count, sizeof *run->ledgers);
    for (a = 0; a < run->array_count; a++) {
        const struct heddle_array *array = &run->arrays[a];
        run->ledgers[a].ranks = (struct heddle_holding *)heddle_zeroed(heddle_cluster.ranks, sizeof(struct heddle_holding));
        if (heddle_volume(&array->whole.touched, array->dims)) heddle_add(&run->ledgers[a].ranks->owned, array->whole.touched, array->dims);
    }
}

HEDDLE_RARE void heddle_close_ledgers(void) {
    struct heddle_run *run = &heddle_cluster.run;
    long a, r;
    for (a = 0; run->ledgers && a < run->array_count; a++) {
        for (r = 0; r < heddle_cluster.ranks; r++) {
            const struct heddle_holding *h = &run->ledgers[a].ranks[r];
            heddle_libc.free(h->owned.of);
            heddle_libc.free(h->given.of);
            heddle_libc.free(h->taken.of);
            heddle_libc.free(h->needed.of);
            heddle_libc.free(h->written.of);
        }
        heddle_libc.free(run->ledgers[a].ranks);
        heddle_libc.free(run->ledgers[a].everywhere.of);
    }
    heddle_libc.free(run->ledgers);
}

/* Whether rank 0 must take back only the elements that have changed. */
static int heddle_needs_twin(const struct heddle_array *array) { return !(array->flags & (heddle_exact_writes | heddle_temporary)); }

/* A box that is surely overwritten need not come first. */
static int heddle_must_come(const struct heddle_use *use, const struct heddle_array *array) {
    return use->reads || heddle_needs_twin(array) || !heddle_holds(&use->filled, &use->touched, array->dims);
}

/* Books what a rank does in the step at hand. The use is not empty. */
static void heddle_book_use(long rank, const struct heddle_use *use) {
    struct heddle_run *run = &heddle_cluster.run;
    const struct heddle_array *array = &run->arrays[use->array];
    struct heddle_ledger *ledger = &run->ledgers[use->array];
    long r;
    for (r = 0; ledger->step != run->steps && r < heddle_cluster.ranks; r++) ledger->ranks[r].needed.count = ledger->ranks[r].written.count = 0;
    ledger->step = run->steps;
    if (heddle_must_come(use, array)) heddle_add(&ledger->ranks[rank].needed, use->touched, array->dims);
    if (heddle_volume(&use->written, array->dims)) heddle_add(&ledger->ranks[rank].written, use->written, array->dims);
    if (rank && rank == heddle_cluster.rank && (!ledger->first_step || ledger->first_step == run->steps) &&
        heddle_array_bytes(array, &use->touched) >= heddle_huge_page) {
        ledger->first_step = run->steps;
        heddle_expect_box(array, &use->touched);
    }
}

/* Whether two ranks may write one element. Only one could then keep it. */
static int heddle_writes_collide(void) {
    const struct heddle_ledger *ledger;
    const struct heddle_array *array;
    long r, other, i;
    HEDDLE_EACH_LEDGER(ledger, array) {
        for (r = 0; r < heddle_cluster.ranks; r++)
            for (i = 0; i < ledger->ranks[r].written.count; i++) {
                const struct heddle_box *box = &ledger->ranks[r].written.of[i];
                if (heddle_covers(&ledger->ranks[r].owned, box, array->dims)) continue;
                for (other = 0; other < heddle_cluster.ranks; other++)
                    if (other != r && heddle_meets_any(&ledger->ranks[other].written, box, array->dims)) return 1;
            }
    }
    return 0;
}

/* Finds what all ranks need, and not all have. It returns whether there is any. */
static int heddle_find_common(const struct heddle_ledger *ledger, heddle_boxes *common, long dims) {
    const heddle_boxes *first = &ledger->ranks->needed;
    long r, i;
    common->count = 0;
    for (i = 0; i < first->count; i++) {
        for (r = 1; r < heddle_cluster.ranks && heddle_covers(&ledger->ranks[r].needed, &first->of[i], dims); r++) continue;
        if (r == heddle_cluster.ranks) *HEDDLE_APPEND(*common) = first->of[i];
    }
    heddle_remove_all(common, &ledger->everywhere, dims);
    return common->count > 0;
}

/* Puts the broadcasts in the order of their senders. Each array's are in that order already. */
static void heddle_sort_broadcasts(void) {
    struct heddle_mailbox *box = &heddle_cluster.mailboxes[heddle_broadcast];
    long i, at;
    for (i = 1; i < box->transfers.count; i++) {
        struct heddle_transfer moved = box->transfers.of[i];
        for (at = i; at && box->transfers.of[at - 1].peer > moved.peer; at--) box->transfers.of[at] = box->transfers.of[at - 1];
        box->transfers.of[at] = moved;
    }
}

/* Gives all ranks what all of them need. */
static void heddle_share_common(void) {
    heddle_boxes *common = &heddle_cluster.spare, *own = &heddle_cluster.rest;
    struct heddle_ledger *ledger;
    struct heddle_array *array;
    long r, i;
    HEDDLE_EACH_LEDGER(ledger, array) {
        if (!heddle_find_common(ledger, common, array->dims)) continue;
        for (r = 0; r < heddle_cluster.ranks; r++) {
            heddle_intersect(own, common, &ledger->ranks[r].owned, array->dims);
            for (i = 0; i < own->count; i++) heddle_post(heddle_broadcast, r, array, own->of[i]);
        }
        for (i = 0; i < common->count; i++) heddle_add(&ledger->everywhere, common->of[i], array->dims);
    }
    heddle_sort_broadcasts();
    heddle_deliver_broadcasts();
}

/* Posts what one rank needs and another owns, unless it has a copy. This rank is one of them. */
static void heddle_post_missing(long from, long to) {
    heddle_boxes *missing = &heddle_cluster.rest;
    int sends = from == heddle_cluster.rank;
    struct heddle_ledger *ledger;
    struct heddle_array *array;
    long i;
    HEDDLE_EACH_LEDGER(ledger, array) {
        heddle_boxes *copies = sends ? &ledger->ranks[to].given : &ledger->ranks[from].taken;
        heddle_intersect(missing, &ledger->ranks[to].needed, &ledger->ranks[from].owned, array->dims);
        heddle_remove_all(missing, &ledger->everywhere, array->dims);
        heddle_remove_all(missing, copies, array->dims);
        for (i = 0; i < missing->count; i++) {
            heddle_post(sends ? heddle_outgoing : heddle_incoming, sends ? to : from, array, missing->of[i]);
            heddle_add(copies, missing->of[i], array->dims);
        }
    }
}

static void heddle_post_needs(void) {
    long me = heddle_cluster.rank, ranks = heddle_cluster.ranks, distance;
    for (distance = 1; distance < ranks; distance++) {
        heddle_post_missing(me, (me + distance) % ranks);
        heddle_post_missing((me + ranks - distance) % ranks, me);
    }
}

/* Forgets the copies of a box that came from its owner, as far as this rank knows of them. */
static void heddle_outdate(struct heddle_ledger *ledger, long owner, const struct heddle_box *box, long dims) {
    long r;
    heddle_remove(&ledger->ranks[owner].taken, box, dims);
    for (r = 0; owner == heddle_cluster.rank && r < heddle_cluster.ranks; r++) heddle_remove(&ledger->ranks[r].given, box, dims);
}

static void heddle_book_write(struct heddle_ledger *ledger, long writer, const struct heddle_box *box, long dims) {
    long r;
    heddle_remove(&ledger->everywhere, box, dims);
    heddle_outdate(ledger, writer, box, dims);
    if (heddle_covers(&ledger->ranks[writer].owned, box, dims)) return;
    for (r = 0; r < heddle_cluster.ranks; r++)
        if (r != writer && heddle_meets_any(&ledger->ranks[r].owned, box, dims)) {
            heddle_remove(&ledger->ranks[r].owned, box, dims);
            heddle_outdate(ledger, r, box, dims);
        }
    heddle_add(&ledger->ranks[writer].owned, *box, dims);
}

static void heddle_book_writes(void) {
    struct heddle_ledger *ledger;
    const struct heddle_array *array;
    long r, i;
    HEDDLE_EACH_LEDGER(ledger, array) {
        for (r = 0; r < heddle_cluster.ranks; r++)
            for (i = 0; i < ledger->ranks[r].written.count; i++) heddle_book_write(ledger, r, &ledger->ranks[r].written.of[i], array->dims);
    }
}

/* Gives rank 0 what the others own, in the arrays that have none of the flags. */
HEDDLE_RARE void heddle_bring_home(long flags) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_use use;
    long r, i;
    __builtin_memset(&use, 0, sizeof use);
    use.reads = 1;
    run->steps++;
    for (use.array = 0; use.array < run->array_count; use.array++)
        for (r = 1; r < heddle_cluster.ranks && !(run->arrays[use.array].flags & flags); r++)
            for (i = 0; i < run->ledgers[use.array].ranks[r].owned.count; i++) {
                use.touched = run->ledgers[use.array].ranks[r].owned.of[i];
                heddle_book_use(0, &use);
            }
    heddle_post_needs();
    heddle_deliver();
}
