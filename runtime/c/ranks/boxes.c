/* Sets of elements. Two ranks that change a set in the same ways get the same boxes, in the same order. */

static int heddle_meet(const struct heddle_box *a, const struct heddle_box *b, long dims) {
    while (dims--)
        if (a->of[dims].lo >= b->of[dims].hi || b->of[dims].lo >= a->of[dims].hi) return 0;
    return 1;
}

static int heddle_meets_any(const heddle_boxes *set, const struct heddle_box *box, long dims) {
    long i;
    for (i = 0; i < set->count; i++)
        if (heddle_meet(&set->of[i], box, dims)) return 1;
    return 0;
}

static int heddle_covers(const heddle_boxes *set, const struct heddle_box *box, long dims) {
    long missing = heddle_volume(box, dims), i;
    for (i = 0; i < set->count && missing; i++)
        if (heddle_meet(&set->of[i], box, dims)) missing -= heddle_shared_volume(&set->of[i], box, dims);
    return !missing;
}

/* The box is not empty, and is no member of the set. */
static void heddle_remove(heddle_boxes *set, const struct heddle_box *box, long dims) {
    long i = set->count, d;
    while (i--) {
        struct heddle_box left;
        if (!heddle_meet(&set->of[i], box, dims)) continue;
        left = set->of[i];
        set->of[i] = set->of[--set->count];
        for (d = 0; d < dims; d++) {
            if (left.of[d].lo < box->of[d].lo) {
                *HEDDLE_APPEND(*set) = left;
                set->of[set->count - 1].of[d].hi = left.of[d].lo = box->of[d].lo;
            }
            if (left.of[d].hi > box->of[d].hi) {
                *HEDDLE_APPEND(*set) = left;
                set->of[set->count - 1].of[d].lo = left.of[d].hi = box->of[d].hi;
            }
        }
    }
}

static void heddle_remove_all(heddle_boxes *set, const heddle_boxes *others, long dims) {
    long i;
    for (i = 0; i < others->count && set->count; i++) heddle_remove(set, &others->of[i], dims);
}

/* Whether two boxes that do not overlap make one. */
static int heddle_abut(const struct heddle_box *a, const struct heddle_box *b, long dims) {
    long joints = 0;
    while (dims--) {
        const struct heddle_range *x = &a->of[dims], *y = &b->of[dims];
        if (x->hi == y->lo || y->hi == x->lo) joints++;
        else if (x->lo != y->lo || x->hi != y->hi) return 0;
    }
    return joints == 1;
}

/* The box is not empty. */
static void heddle_add(heddle_boxes *set, struct heddle_box box, long dims) {
    long i;
    if (heddle_covers(set, &box, dims)) return;
    heddle_remove(set, &box, dims);
    for (i = set->count; i--;)
        if (heddle_abut(&set->of[i], &box, dims)) {
            box = heddle_hull(box, &set->of[i], dims);
            set->of[i] = set->of[--set->count];
            i = set->count;
        }
    *HEDDLE_APPEND(*set) = box;
}

/* Sets `both` to the elements that two sets share. */
static void heddle_intersect(heddle_boxes *both, const heddle_boxes *a, const heddle_boxes *b, long dims) {
    long i, j;
    both->count = 0;
    for (i = 0; i < a->count; i++)
        for (j = 0; j < b->count; j++)
            if (heddle_meet(&a->of[i], &b->of[j], dims)) heddle_add(both, heddle_overlap(a->of[i], &b->of[j]), dims);
}
