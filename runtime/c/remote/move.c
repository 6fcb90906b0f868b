/* Moves boxes of arrays between their own memory and packed memory.
 *
 * A box may hold elements that the loop leaves alone. They may be another thread's, or no part of the
 * array. So unless the region surely writes all that it may write, the array has a twin: a copy of
 * what the workers were given. Only the elements that differ from it go back. */

enum heddle_move_kind {
    heddle_gather,    /* from the array to packed memory */
    heddle_from_twin, /* from its twin to packed memory */
    heddle_scatter,   /* from packed memory to the array */
    heddle_merge,     /* the same for what differs from the twin, which is kept up to date */
    heddle_send       /* from packed memory to wherever `send` takes it */
};

/* The elements of a box that lie within a window of a packed layout. */
struct heddle_move {
    enum heddle_move_kind kind;
    const struct heddle_array *array;
    const struct heddle_box *box, *layout;
    struct heddle_range window;
    char *packed; /* the window's memory */
    int (*send)(void *to, long offset, const char *packed, long bytes);
    void *to;

    /* The rest is heddle_move_all's. From dimension run_dim on, the box is `run` elements in a row on both sides. */
    long run_dim, run;
    long pitch[heddle_most_dims], twin_pitch[heddle_most_dims];
    long shift, twin_shift, host_shift; /* to the start of a run */
    int failed;
};

enum { heddle_bytes_per_task = 256 << 10 };

HEDDLE_INLINE void heddle_merge_elements(char *host, char *twin, const char *packed, long bytes, unsigned long size) {
    long i;
    for (i = 0; i < bytes; i += (long)size)
        if (__builtin_memcmp(twin + i, packed + i, size)) {
            __builtin_memcpy(twin + i, packed + i, size);
            __builtin_memcpy(host + i, packed + i, size);
        }
}

HEDDLE_INLINE void heddle_copy_run(char *to, const char *from, long bytes) {
    if (bytes == 8) __builtin_memcpy(to, from, 8);
    else if (bytes == 4) __builtin_memcpy(to, from, 4);
    else __builtin_memcpy(to, from, (unsigned long)bytes);
}

HEDDLE_INLINE void heddle_move_run(struct heddle_move *m, struct heddle_range window, char *host, long at, long twin_at) {
    long size = m->array->size, first = heddle_max(at, window.lo), bytes = (heddle_min(at + m->run, window.hi) - first) * size;
    char *packed = m->packed + (first - m->window.lo) * size, *twin = m->array->twin;
    if (bytes <= 0) return;
    host += (first - at) * size;
    if (twin) twin += (twin_at + first - at) * size;
    if (m->kind == heddle_gather) heddle_copy_run(packed, host, bytes);
    else if (m->kind == heddle_from_twin) heddle_copy_run(packed, twin, bytes);
    else if (m->kind == heddle_scatter) heddle_copy_run(host, packed, bytes);
    else if (m->kind == heddle_merge && size == 8) heddle_merge_elements(host, twin, packed, bytes, 8);
    else if (m->kind == heddle_merge && size == 4) heddle_merge_elements(host, twin, packed, bytes, 4);
    else if (m->kind == heddle_merge) heddle_merge_elements(host, twin, packed, bytes, 1);
    else m->failed = m->failed || !m->send(m->to, first * size, packed, bytes);
}

HEDDLE_INLINE char *heddle_follow(const struct heddle_dim *dim, char *address, long subscript) {
    address += subscript * dim->stride + dim->offset;
    if (dim->is_table) __builtin_memcpy((void *)&address, (void *)address, sizeof(char *));
    return address;
}

/* Copies single elements that lie apart in the array, as the fields of structs and the cells of a column do. */
HEDDLE_INLINE void heddle_copy_apart(char *to, long to_stride, const char *from, long from_stride, long count, unsigned long size) {
    for (; count--; to += to_stride, from += from_stride) __builtin_memcpy(to, from, size);
}

/* Moves so many subscripts of the last dimension that is walked, if it has such elements. The first is at `host` and `at`. */
HEDDLE_INLINE int heddle_move_apart(const struct heddle_move *m, long d, char *host, long at, long count) {
    long size = m->array->size, stride = m->array->dim[d].stride;
    char *packed = m->packed + (at - m->window.lo) * size;
    if (d + 1 != m->run_dim || m->run != 1 || m->pitch[d] != 1 || m->array->dim[d].is_table || (size != 8 && size != 4)) return 0;
    if (m->kind == heddle_gather && size == 8) heddle_copy_apart(packed, 8, host, stride, count, 8);
    else if (m->kind == heddle_gather) heddle_copy_apart(packed, 4, host, stride, count, 4);
    else if (m->kind == heddle_scatter && size == 8) heddle_copy_apart(host, stride, packed, 8, count, 8);
    else if (m->kind == heddle_scatter) heddle_copy_apart(host, stride, packed, 4, count, 4);
    else return 0;
    return 1;
}

static void heddle_walk(struct heddle_move *m, struct heddle_range window, long d, char *host, long at, long twin_at) {
    long lo, i, end, twin_lo;
    if (d == m->run_dim) {
        heddle_move_run(m, window, host + m->host_shift, at + m->shift, twin_at + m->twin_shift);
        return;
    }
    lo = m->layout->of[d].lo;
    twin_lo = m->array->whole.touched.of[d].lo;
    end = heddle_min(m->box->of[d].hi, lo + (window.hi - at + m->pitch[d] - 1) / m->pitch[d]);
    i = heddle_max(m->box->of[d].lo, lo + (window.lo - at) / m->pitch[d]);
    if (i >= end || heddle_move_apart(m, d, host + i * m->array->dim[d].stride + m->array->dim[d].offset + m->host_shift, at + i - lo + m->shift, end - i))
        return;
    for (; i < end; i++)
        heddle_walk(m, window, d + 1, heddle_follow(&m->array->dim[d], host, i), at + (i - lo) * m->pitch[d],
                    twin_at + (i - twin_lo) * m->twin_pitch[d]);
}

static void heddle_find_runs(struct heddle_move *m) {
    const struct heddle_array *array = m->array;
    const struct heddle_box *whole = &array->whole.touched;
    int in_host = m->kind != heddle_send && m->kind != heddle_from_twin, growing = 1;
    int in_twin = m->kind == heddle_merge || m->kind == heddle_from_twin;
    long d;
    m->run = 1;
    m->shift = m->twin_shift = m->host_shift = 0;
    for (m->run_dim = d = array->dims; d--;) {
        const struct heddle_dim *dim = &array->dim[d];
        long extent = heddle_extent(m->box, d), lo = m->box->of[d].lo;
        m->pitch[d] = heddle_pitch(m->layout, d, array->dims);
        m->twin_pitch[d] = heddle_pitch(whole, d, array->dims);
        growing = growing && m->pitch[d] == m->run && (!in_twin || m->twin_pitch[d] == m->run) &&
                  (!in_host || (!dim->is_table && (extent == 1 || dim->stride == m->run * array->size)));
        if (!growing) continue;
        m->run_dim = d;
        m->run *= extent;
        m->shift += (lo - m->layout->of[d].lo) * m->pitch[d];
        m->twin_shift += (lo - whole->of[d].lo) * m->twin_pitch[d];
        m->host_shift += lo * dim->stride + dim->offset;
    }
}

static void heddle_move_task(void *move, long task, char *own) {
    struct heddle_move *m = (struct heddle_move *)move;
    struct heddle_range window;
    (void)own;
    window.lo = m->window.lo + task * (heddle_bytes_per_task / m->array->size);
    window.hi = heddle_min(window.lo + heddle_bytes_per_task / m->array->size, m->window.hi);
    heddle_walk(m, window, 0, m->array->root, 0, 0);
}

/* One processor packs more slowly than a worker takes data in, so threads share that. */
HEDDLE_RARE int heddle_move_all(struct heddle_team *team, struct heddle_move *m, enum heddle_move_kind kind) {
    long bytes = (m->window.hi - m->window.lo) * m->array->size;
    m->kind = kind;
    m->failed = 0;
    heddle_find_runs(m);
    if (kind == heddle_send || bytes < 4 * heddle_bytes_per_task) heddle_walk(m, m->window, 0, m->array->root, 0, 0);
    else heddle_share(team, heddle_move_task, m, (bytes + heddle_bytes_per_task - 1) / heddle_bytes_per_task, 0);
    return !m->failed;
}

/* Copies a box of an array to its twin. */
HEDDLE_RARE void heddle_fill_twin(struct heddle_team *team, const struct heddle_array *array, const struct heddle_box *box) {
    struct heddle_move m;
    m.array = array;
    m.box = box;
    m.layout = &array->whole.touched;
    m.window = heddle_positions(box, m.layout, array->dims);
    m.packed = array->twin + m.window.lo * array->size;
    heddle_move_all(team, &m, heddle_gather);
}
