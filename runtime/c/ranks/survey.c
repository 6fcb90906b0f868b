/* Finds what the parts of a step touch. */

enum { heddle_most_reach = 8 }; /* of a stencil */

HEDDLE_ENTRY int heddle_ranks_touch(struct heddle_use *uses, long count) {
    struct heddle_run *run = &heddle_cluster.run;
    const struct heddle_mailbox *incoming = &heddle_cluster.mailboxes[heddle_incoming];
    long i;
    for (; count--; uses++) {
        const struct heddle_array *array = &run->arrays[uses->array];
        if (!(array->flags & heddle_buffer)) {
            uses->touched = heddle_overlap(uses->touched, &array->whole.touched);
            uses->written = heddle_overlap(uses->written, &array->whole.written);
        }
        if (array->flags & heddle_row_table || !heddle_volume(&uses->touched, array->dims)) continue;
        if (run->measured_rank >= 0) heddle_book_use(run->measured_rank, uses);
        for (i = 0; run->measured_rank < 0 && i < incoming->transfers.count; i++)
            run->waits |= incoming->transfers.of[i].array == array && heddle_meet(&incoming->transfers.of[i].box, &uses->touched, array->dims);
        if (run->recording) {
            struct heddle_touch *touch = HEDDLE_APPEND(run->recording->touches);
            touch->rank = run->measured_rank;
            touch->use = *uses;
        }
    }
    return 1;
}

/* One box for an iteration that wraps round and for its neighbours would hold the whole array, so those at the ends are measured singly. */
static void heddle_measure_piece(const struct heddle_step *step, struct heddle_range part, struct heddle_range all) {
    long reach = step->flags & heddle_wraps ? heddle_most_reach : 0;
    struct heddle_range piece;
    for (piece.lo = all.lo; piece.lo < all.hi; piece.lo = piece.hi) {
        piece.hi = heddle_min(step->own.hi - reach, all.hi);
        if (piece.lo < step->own.lo + reach || piece.lo >= piece.hi) piece.hi = piece.lo + 1;
        step->measure(step->measure_frame, part, piece);
    }
}

/* Returns the record of a slow step. It is empty unless the step was last asked the same. */
HEDDLE_RARE struct heddle_survey *heddle_recall(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_survey *survey = run->surveys.of;
    unsigned long frame = (unsigned long)step->measure_bytes, parts = (unsigned long)heddle_cluster.parts.count * sizeof *heddle_cluster.parts.of;
    while (survey < run->surveys.of + run->surveys.count && survey->measure != step->measure) survey++;
    if (survey == run->surveys.of + run->surveys.count) {
        survey = (struct heddle_survey *)__builtin_memset(HEDDLE_APPEND(run->surveys), 0, sizeof *survey);
        survey->measure = step->measure;
    }
    if (survey->question_bytes != (long)(frame + parts) || __builtin_memcmp(survey->question, step->measure_frame, frame) ||
        __builtin_memcmp(survey->question + frame, heddle_cluster.parts.of, parts)) {
        survey->question_bytes = (long)(frame + parts);
        survey->question = (char *)heddle_must_have(heddle_libc.realloc(survey->question, frame + parts));
        __builtin_memcpy(survey->question, step->measure_frame, frame);
        __builtin_memcpy(survey->question + frame, heddle_cluster.parts.of, parts);
        survey->touches.count = 0;
    }
    return survey;
}

HEDDLE_RARE void heddle_forget_surveys(void) {
    struct heddle_run *run = &heddle_cluster.run;
    while (run->surveys.count--) {
        heddle_libc.free(run->surveys.of[run->surveys.count].question);
        heddle_libc.free(run->surveys.of[run->surveys.count].touches.of);
    }
    heddle_libc.free(run->surveys.of);
}

static void heddle_survey_parts(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_survey *known = step->flags & heddle_inspects ? heddle_recall(step) : 0;
    long i;
    run->steps++;
    if (known && known->touches.count) {
        for (i = 0; i < known->touches.count; i++) heddle_book_use(known->touches.of[i].rank, &known->touches.of[i].use);
        return;
    }
    run->recording = known;
    for (i = 0; i < heddle_cluster.parts.count; i++) {
        run->measured_rank = heddle_cluster.parts.of[i].rank;
        heddle_measure_piece(step, heddle_cluster.parts.of[i].range, heddle_cluster.parts.of[i].range);
    }
    run->recording = 0;
}

/* Returns the middle of a part that touches nothing that is on its way here. It may be empty. */
static struct heddle_range heddle_find_interior(const struct heddle_step *step, struct heddle_range part) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_range interior;
    long edge;
    run->measured_rank = -1;
    /* The ends of a long grain fall where threads would cut too. */
    for (edge = step->flags & heddle_fixed_parts ? 1 : step->grain; edge <= heddle_max(heddle_most_reach, step->grain); edge *= 2) {
        interior.lo = part.lo + edge;
        interior.hi = part.lo + (heddle_length_of(part) - 1) / edge * edge;
        run->waits = 0;
        heddle_measure_piece(step, part, interior);
        if (!run->waits) return interior;
    }
    interior.hi = interior.lo;
    return interior;
}
