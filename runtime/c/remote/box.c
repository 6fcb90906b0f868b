/* Arithmetic on boxes. */

static __inline__ long heddle_extent(const struct heddle_box *box, long dim) {
    return heddle_max(box->of[dim].hi - box->of[dim].lo, 0);
}

/* It saturates. */
static __inline__ long heddle_volume(const struct heddle_box *box, long dims) {
    long volume = 1;
    while (dims--) volume = heddle_times(volume, heddle_extent(box, dims));
    return volume;
}

static __inline__ struct heddle_box heddle_overlap(struct heddle_box a, const struct heddle_box *b) {
    int d;
    for (d = 0; d < heddle_most_dims; d++) {
        a.of[d].lo = heddle_max(a.of[d].lo, b->of[d].lo);
        a.of[d].hi = heddle_min(a.of[d].hi, b->of[d].hi);
    }
    return a;
}

static __inline__ long heddle_shared_volume(const struct heddle_box *a, const struct heddle_box *b, long dims) {
    struct heddle_box both = heddle_overlap(*a, b);
    return heddle_volume(&both, dims);
}

static __inline__ int heddle_holds(const struct heddle_box *outer, const struct heddle_box *inner, long dims) {
    return heddle_shared_volume(outer, inner, dims) == heddle_volume(inner, dims);
}

/* The least box that holds both. `b` is not empty. */
static __inline__ struct heddle_box heddle_hull(struct heddle_box a, const struct heddle_box *b, long dims) {
    if (!heddle_volume(&a, dims)) return *b;
    while (dims--) {
        a.of[dims].lo = heddle_min(a.of[dims].lo, b->of[dims].lo);
        a.of[dims].hi = heddle_max(a.of[dims].hi, b->of[dims].hi);
    }
    return a;
}

/* The distance between neighbours in one dimension, where a box's elements are packed row by row. */
static __inline__ long heddle_pitch(const struct heddle_box *layout, long dim, long dims) {
    long pitch = 1;
    while (++dim < dims) pitch *= heddle_extent(layout, dim);
    return pitch;
}

/* The positions of a box's first element, and of the one after its last, within a packed one. */
static __inline__ struct heddle_range heddle_positions(const struct heddle_box *box, const struct heddle_box *layout, long dims) {
    struct heddle_range positions = {0, 1};
    long d;
    for (d = 0; d < dims; d++) {
        positions.lo += (box->of[d].lo - layout->of[d].lo) * heddle_pitch(layout, d, dims);
        positions.hi += (box->of[d].hi - 1 - layout->of[d].lo) * heddle_pitch(layout, d, dims);
    }
    return positions;
}

#define HEDDLE_MOST_BYTES (1L << 48)

static __inline__ long heddle_array_bytes(const struct heddle_array *array, const struct heddle_box *box) {
    return heddle_times(heddle_volume(box, array->dims), array->size);
}
