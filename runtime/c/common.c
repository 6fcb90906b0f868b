/* What both runtimes share: the layout of a run's memory, the cut of its chunks, the overlap test. */

/* Two cache lines, since processors fetch them in pairs. */
static long heddle_padded(long bytes) { return (bytes + 127) & -128L; }

/* The bytes that a run needs, or -1 if no machine has that many. */
static long heddle_bytes_needed(long workers, long shared_bytes, long worker_bytes) {
    const long most = 1L << 48;
    if (shared_bytes < 0 || shared_bytes > most || worker_bytes < 0 || worker_bytes > most) return -1;
    return heddle_padded(shared_bytes) + (workers + 1) * heddle_padded(worker_bytes);
}

/* The limit keeps the product above in range. */
static long heddle_clamp_workers(long workers) { return workers < 1 ? 1 : workers > 1024 ? 1024 : workers; }

static void heddle_lay_out(struct heddle_team *team, char *memory, long shared_bytes, long worker_bytes) {
    team->stride = heddle_padded(worker_bytes);
    team->shared = memory;
    team->own = memory + heddle_padded(shared_bytes);
    team->scratch = team->own + team->stride;
}

/* Where part number `part` starts, when `count` items are cut into `parts` even parts. */
static long heddle_cut(long count, long parts, long part) {
    long extra = count % parts;
    return count / parts * part + (part < extra ? part : extra);
}

/* Puts `span` in the heap spans[0..count), whose entry `hole` is free. */
static void heddle_sift(struct heddle_span *spans, long count, long hole, struct heddle_span span) {
    long child;
    while ((child = 2 * hole + 1) < count) {
        if (child + 1 < count && spans[child + 1].first > spans[child].first) child++;
        if (spans[child].first <= span.first) break;
        spans[hole] = spans[child];
        hole = child;
    }
    spans[hole] = span;
}

/* Heapsort, which needs no memory. Tables of rows are mostly in order already. */
static void heddle_sort(struct heddle_span *spans, long count) {
    long i = 1;
    while (i < count && spans[i - 1].first <= spans[i].first) i++;
    if (i >= count) return;
    for (i = count / 2; i-- > 0;) heddle_sift(spans, count, i, spans[i]);
    for (i = count; --i > 0;) {
        struct heddle_span last = spans[i];
        spans[i] = spans[0];
        heddle_sift(spans, i, 0, last);
    }
}

HEDDLE_ENTRY int heddle_disjoint(struct heddle_span *spans, long count) {
    unsigned long touched_end = 0, written_end = 0;
    long i;
    heddle_sort(spans, count);
    for (i = 0; i < count; i++) {
        const struct heddle_span *span = &spans[i];
        if (span->first >= span->end) continue;
        if (span->first < (span->written ? touched_end : written_end)) return 0;
        if (span->end > touched_end) touched_end = span->end;
        if (span->written) written_end = span->end;
    }
    return 1;
}
