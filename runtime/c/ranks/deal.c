/* Cuts a step into parts, and deals them to the ranks. */

enum {
    heddle_rounds = 4,        /* where iterations differ in cost */
    heddle_falling_rounds = 8 /* where only some of them run each time */
};

static long heddle_length_of(struct heddle_range range) { return range.hi - range.lo; }
static long heddle_units_in(struct heddle_range range, long grain) { return (heddle_length_of(range) + grain - 1) / grain; }

/* Where a rank's block starts. */
static long heddle_block_start(const struct heddle_layout *layout, long rank) {
    return layout->all.lo + layout->grain * heddle_cut(heddle_units_in(layout->all, layout->grain), layout->ranks, rank);
}

/* Returns the part that holds an iteration. The first and last blocks have no outer ends. */
static struct heddle_assignment heddle_part_at(const struct heddle_layout *layout, long at) {
    struct heddle_assignment part;
    long n, last = layout->ranks - 1;
    if (layout->deal == heddle_in_blocks) {
        n = heddle_min(heddle_max(at - layout->all.lo, 0) / (heddle_length_of(layout->all) / layout->ranks + 1), last);
        while (n > 0 && at < heddle_block_start(layout, n)) n--;
        while (n < last && at >= heddle_block_start(layout, n + 1)) n++;
        part.rank = n;
        part.range.hi = n < last ? heddle_block_start(layout, n + 1) : __LONG_MAX__;
    } else {
        n = heddle_floor_div(at - layout->all.lo, layout->length);
        part.range.hi = layout->all.lo + (n + 1) * layout->length;
        part.rank = n - heddle_floor_div(n, layout->ranks) * layout->ranks;
        if (layout->deal == heddle_in_rounds && heddle_floor_div(n, layout->ranks) & 1) part.rank = last - part.rank;
    }
    part.range.lo = at;
    return part;
}

static struct heddle_layout heddle_new_layout(const struct heddle_step *step) {
    struct heddle_layout layout;
    long ranks = heddle_cluster.ranks, rounds = heddle_length_of(step->own) < heddle_length_of(step->all) ? heddle_falling_rounds : heddle_rounds;
    layout.deal = step->deal;
    layout.all = step->all;
    layout.grain = layout.length = step->grain;
    layout.ranks = ranks;
    if (step->deal == heddle_in_turns) return layout;
    if (step->flags & heddle_fixed_parts) {
        layout.grain = 1;
        layout.ranks = heddle_max(heddle_min(heddle_length_of(step->all) / step->grain, ranks), 1);
        return layout;
    }
    if (step->flags & heddle_on_grain) layout.all.lo = step->own.lo;
    else if (heddle_length_of(step->all) < 16 * ranks * step->grain) layout.grain = 1; /* balance matters more */
    if (step->deal == heddle_in_blocks) layout.ranks = heddle_min(heddle_units_in(layout.all, layout.grain), ranks);
    layout.length = layout.grain * heddle_units_in(layout.all, layout.grain * rounds * ranks);
    return layout;
}

/* Whether two layouts are for much the same range. */
static int heddle_alike(const struct heddle_layout *a, const struct heddle_layout *b) {
    long length = heddle_length_of(a->all);
    return a->deal == b->deal && __builtin_labs(a->all.lo - b->all.lo) + __builtin_labs(a->all.hi - b->all.hi) <=
                                     heddle_max(heddle_min(length / 4, 16), length / (32 * heddle_cluster.ranks));
}

static struct heddle_layout heddle_choose_layout(const struct heddle_step *step) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_layout layout = heddle_new_layout(step);
    long known = heddle_min(run->layout_count, heddle_most_layouts), i = 0;
    while (i < known && !heddle_alike(&layout, &run->layouts[i])) i++;
    if (i == known) run->layouts[run->layout_count++ % heddle_most_layouts] = layout;
    else if (step->deal == heddle_in_turns || step->flags & (heddle_on_grain | heddle_fixed_parts)) run->layouts[i] = layout;
    else layout = run->layouts[i];
    if (step->work >= run->heaviest_work) {
        run->heaviest = layout;
        run->heaviest_work = step->work;
    }
    return layout;
}

static void heddle_assign(struct heddle_range range, long rank) {
    struct heddle_assignment *part = HEDDLE_APPEND(heddle_cluster.parts);
    part->range = range;
    part->rank = rank;
}

/* Lists a step's parts, in the order of their iterations. */
static void heddle_deal_step(const struct heddle_step *step) {
    struct heddle_cluster *c = &heddle_cluster;
    struct heddle_layout layout;
    struct heddle_assignment part;
    long at;
    c->parts.count = 0;
    if (step->deal == heddle_at_home) {
        heddle_assign(step->own, c->run.heaviest.ranks ? heddle_part_at(&c->run.heaviest, step->own.lo).rank : 0);
    } else if (step->deal == heddle_everywhere) {
        for (at = 0; at < c->ranks; at++) heddle_assign(step->own, at);
    } else {
        layout = heddle_choose_layout(step);
        for (at = step->own.lo; at < step->own.hi; at = part.range.hi) {
            part = heddle_part_at(&layout, at);
            part.range.hi = heddle_min(part.range.hi, step->own.hi);
            if (c->parts.count && c->parts.of[c->parts.count - 1].rank == part.rank) c->parts.of[c->parts.count - 1].range.hi = part.range.hi;
            else heddle_assign(part.range, part.rank);
        }
    }
}
