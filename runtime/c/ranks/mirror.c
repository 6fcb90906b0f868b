/* Gives a rank other than 0 its own addresses for a run's arrays. They are laid out as on rank 0, so
 * that the same code reaches them, but only the pages that the rank touches take memory. */

enum { heddle_advise_huge = 14, heddle_advise_small = 15 };

/* The bytes that a box takes from its root, or from each of its rows, by its dimensions from `first` on. */
HEDDLE_RARE struct heddle_range heddle_bytes_of(const struct heddle_array *array, const struct heddle_box *box, long first) {
    struct heddle_range bytes = {0, 0};
    for (bytes.hi = array->size; first < array->dims; first++) {
        const struct heddle_dim *dim = &array->dim[first];
        long a = heddle_times(box->of[first].lo, dim->stride), b = heddle_times(box->of[first].hi - 1, dim->stride);
        bytes.lo += heddle_min(a, b) + dim->offset;
        bytes.hi += heddle_max(a, b) + dim->offset;
    }
    return bytes;
}

/* The bytes of all the arrays in a block, from a multiple of 64 to another. One more line keeps rows from sharing cache sets. */
HEDDLE_RARE struct heddle_range heddle_block_bytes(long block) {
    const struct heddle_run *run = &heddle_cluster.run;
    struct heddle_range all = {0, 0};
    long table = run->places[block].table, a;
    for (a = block; a < run->array_count; a++) {
        const struct heddle_array *array = &run->arrays[a];
        struct heddle_range own;
        if (run->places[a].block != block || !heddle_volume(&array->whole.touched, array->dims)) continue;
        own = heddle_bytes_of(array, &array->whole.touched, table < 0 ? 0 : run->arrays[table].dims);
        if (all.lo == all.hi) all = own;
        all.lo = heddle_min(all.lo, own.lo);
        all.hi = heddle_max(all.hi, own.hi);
    }
    all.lo &= -64L;
    all.hi = (all.hi + 127) & -64L;
    return all;
}

HEDDLE_RARE long heddle_rows_in(long block) {
    const struct heddle_run *run = &heddle_cluster.run;
    long table = run->places[block].table;
    return table < 0 ? 1 : heddle_volume(&run->arrays[table].whole.touched, run->arrays[table].dims);
}

/* Moves a box between an array and memory that holds just that box. */
static void heddle_move_box(const struct heddle_array *array, const struct heddle_box *box, char *packed, enum heddle_move_kind kind) {
    struct heddle_move m;
    m.array = array;
    m.box = m.layout = box;
    m.window.lo = 0;
    m.window.hi = heddle_volume(box, array->dims);
    m.packed = packed;
    heddle_move_all(heddle_cluster.run.team, &m, kind);
}

HEDDLE_RARE void heddle_fill_table(const struct heddle_array *table, char *first_row, long pitch, long rows) {
    char **entries = (char **)heddle_zeroed(rows, sizeof *entries);
    long i;
    for (i = 0; i < rows; i++) entries[i] = first_row + i * pitch;
    if (rows) heddle_move_box(table, &table->whole.touched, (char *)entries, heddle_scatter);
    heddle_libc.free(entries);
}

/* Returns the bytes that the mirror takes. If it is given memory, it moves the arrays there. */
HEDDLE_RARE long heddle_lay_out_mirror(char *memory) {
    const struct heddle_run *run = &heddle_cluster.run;
    long total = heddle_least_page, a;
    for (a = 0; a < run->array_count && total < HEDDLE_MOST_BYTES; a++) {
        struct heddle_array *array = &run->arrays[a];
        long block = run->places[a].block, table = run->places[a].table, rows = heddle_rows_in(a);
        struct heddle_range bytes;
        if (array->flags & heddle_buffer) continue;
        if (memory && (table >= 0 || block < a)) array->root = run->arrays[table >= 0 ? table : block].root;
        if (block < a) continue;
        bytes = heddle_block_bytes(block);
        if (memory && table >= 0) heddle_fill_table(&run->arrays[table], memory + total - bytes.lo, bytes.hi - bytes.lo, rows);
        else if (memory) array->root = memory + total + (((long)array->root + bytes.lo) & (heddle_least_page - 1)) - bytes.lo;
        total += (heddle_times(bytes.hi - bytes.lo, rows) + 2 * heddle_least_page) & -(long)heddle_least_page;
    }
    return total;
}

HEDDLE_RARE int heddle_make_mirror(void) {
    struct heddle_cluster *c = &heddle_cluster;
    long bytes = heddle_lay_out_mirror(0);
    if (c->mirror && (c->mirrored != c->run.service || c->mirror_bytes != bytes)) {
        heddle_unmap(c->mirror, c->mirror_bytes);
        c->mirror = 0;
    }
    if (!c->mirror && (c->mirror = heddle_reserve(bytes))) heddle_syscall(heddle_sys_madvise, (long)c->mirror, bytes, heddle_advise_small, 0, 0);
    c->mirrored = c->run.service;
    c->mirror_bytes = bytes;
    return c->mirror && heddle_lay_out_mirror(c->mirror);
}

static char *heddle_address_of(const struct heddle_array *array, const struct heddle_box *box, int last) {
    char *address = array->root;
    long d;
    for (d = 0; d < array->dims; d++) address = heddle_follow(&array->dim[d], address, last ? box->of[d].hi - 1 : box->of[d].lo);
    return address;
}

/* Asks for huge pages within a box that fills most of them. Faults in small ones take longer than messages. */
HEDDLE_RARE void heddle_expect_box(const struct heddle_array *array, const struct heddle_box *box) {
    long first = ((long)heddle_address_of(array, box, 0) + heddle_huge_page - 1) & -(long)heddle_huge_page;
    long end = (long)heddle_address_of(array, box, 1) & -(long)heddle_huge_page;
    if (first < end && end - first <= heddle_array_bytes(array, box) / 2 * 3)
        heddle_syscall(heddle_sys_madvise, first, end - first, heddle_advise_huge, 0, 0);
}

/* The bytes of the mirror that take memory. */
HEDDLE_RARE long heddle_resident_bytes(void) {
    unsigned char pages[4096];
    long page = (long)heddle_libc.getpagesize(), total = 0, at, i;
    for (at = 0; at < heddle_cluster.mirror_bytes; at += page * (long)sizeof pages) {
        long bytes = heddle_min(heddle_cluster.mirror_bytes - at, page * (long)sizeof pages);
        if (heddle_syscall(heddle_sys_mincore, (long)heddle_cluster.mirror + at, bytes, (long)pages, 0, 0) < 0) break;
        for (i = 0; i * page < bytes; i++) total += page * (pages[i] & 1);
    }
    return total;
}
