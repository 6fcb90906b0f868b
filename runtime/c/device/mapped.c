/* Tells whether boxes can be read. The corners of a box, and what a condition keeps the loop from, may lie outside the array. */

/* The readable addresses, in rising order. */
struct heddle_mappings {
    struct heddle_range *ranges;
    long count;
};

/* The lines read like "7f20a000-7f20c000 rw-p ...". Each is longer than a range, so the ranges take the text's place. */
HEDDLE_RARE struct heddle_mappings heddle_read_mappings(void) {
    const struct heddle_libc *libc = &heddle_gpu.libc;
    struct heddle_mappings all;
    long bytes;
    char *line = heddle_read_file("/proc/self/maps", &bytes);
    all.ranges = (struct heddle_range *)(void *)line;
    all.count = 0;
    while (line && *line) {
        long lo = (long)libc->strtoul(line, &line, 16), hi = (long)libc->strtoul(line + 1, &line, 16);
        int readable = line[1] == 'r' && lo >= 0;
        if ((line = libc->strchr(line, '\n'))) line++;
        if (!readable) continue;
        if (!all.count || all.ranges[all.count - 1].hi != lo) all.ranges[all.count++].lo = lo;
        all.ranges[all.count - 1].hi = hi;
    }
    return all;
}

HEDDLE_RARE int heddle_is_mapped(const struct heddle_mappings *all, long first, long end) {
    long low = 0, high = all->count;
    while (low < high) {
        long middle = (low + high) / 2;
        if (all->ranges[middle].hi <= first) low = middle + 1;
        else high = middle;
    }
    return low < all->count && all->ranges[low].lo <= first && end <= all->ranges[low].hi;
}

/* Whether all of an array's box can be read, from dimension d on. */
HEDDLE_RARE int heddle_can_read(const struct heddle_mappings *all, const struct heddle_array *array, long d, char *address) {
    const struct heddle_box *box = &array->whole.touched;
    long first = (long)address, last = first, table = d, i;
    for (;; table++) {
        const struct heddle_dim *dim = &array->dim[table];
        long a = heddle_times(box->of[table].lo, dim->stride), b = heddle_times(box->of[table].hi - 1, dim->stride);
        first += heddle_min(a, b) + dim->offset;
        last += heddle_max(a, b) + dim->offset;
        if (dim->is_table || table == array->dims - 1) break;
    }
    if (!heddle_is_mapped(all, first, last + (array->dim[table].is_table ? (long)sizeof address : array->size))) return 0;
    for (i = box->of[d].lo; array->dim[table].is_table && i < box->of[d].hi; i++)
        if (!heddle_can_read(all, array, d + 1, heddle_step(&array->dim[d], address, i))) return 0;
    return 1;
}
