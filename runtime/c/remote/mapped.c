/* Tells whether boxes can be read. The corners of a box, and what a condition keeps the loop from, may lie outside the array. */

enum { heddle_least_page = 4096 };

/* Linux reads the new mask before it looks at what to do with it, so this call fails one way or the other. */
HEDDLE_RARE int heddle_is_readable(long first, long end) {
    enum { bad_address = -14 };
    for (first &= -(long)heddle_least_page; first < end; first += heddle_least_page)
        if (first <= 0 || heddle_syscall(heddle_sys_sigprocmask, -1, first, 0, sizeof(long), 0) == bad_address) return 0;
    return 1;
}

/* Whether all of a box of an array can be read, from dimension d on. */
HEDDLE_RARE int heddle_can_read(const struct heddle_array *array, const struct heddle_box *box, long d, char *address) {
    long first = (long)address, last = first, table = d, i;
    for (;; table++) {
        const struct heddle_dim *dim = &array->dim[table];
        long a = heddle_times(box->of[table].lo, dim->stride), b = heddle_times(box->of[table].hi - 1, dim->stride);
        first += heddle_min(a, b) + dim->offset;
        last += heddle_max(a, b) + dim->offset;
        if (dim->is_table || table == array->dims - 1) break;
    }
    if (!heddle_is_readable(first, last + (array->dim[table].is_table ? (long)sizeof address : array->size))) return 0;
    for (i = box->of[d].lo; array->dim[table].is_table && i < box->of[d].hi; i++)
        if (!heddle_can_read(array, box, d + 1, heddle_follow(&array->dim[d], address, i))) return 0;
    return 1;
}

/* What lies between two addresses that the loop touches can be read, so with sure ends only those need a test. */
HEDDLE_RARE int heddle_can_read_all(const struct heddle_array *array) {
    struct heddle_box first = array->whole.touched, last = first;
    if (!(array->flags & heddle_sure_ends)) return heddle_can_read(array, &first, 0, array->root);
    first.of[0].hi = first.of[0].lo + 1;
    last.of[0].lo = last.of[0].hi - 1;
    return heddle_can_read(array, &first, 0, array->root) && heddle_can_read(array, &last, 0, array->root);
}
