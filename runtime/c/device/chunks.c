/* Cuts a launch into parts: one for each device, or as many as it takes for each to fit. */

enum {
    heddle_most_threads = 1 << 30,
    heddle_most_own_bytes = 1 << 30,
    heddle_least_shared_work = 1 << 30 /* about half a millisecond on a device */
};
#define HEDDLE_TOO_LARGE (1L << 60)

/* The least over the devices, of all their memory or of one block. */
HEDDLE_RARE long heddle_least_room(int in_one_block) {
    long least = HEDDLE_TOO_LARGE, i;
    for (i = 0; i < heddle_gpu.chosen; i++)
        least = heddle_min(least, in_one_block ? heddle_gpu.choice[i]->largest : heddle_gpu.choice[i]->memory);
    return least;
}

/* Makes a part of some axes, finds its uses, and returns the device memory that it needs. */
HEDDLE_RARE long heddle_measure(const struct heddle_launch *launch, struct heddle_part *part, const struct heddle_box *axes) {
    const struct heddle_kernel *kernel = launch->kernel;
    long own = heddle_own_bytes(launch, axes), total = own, largest = own, u;
    part->axes = *axes;
    __builtin_memset(part->uses, 0, (unsigned long)kernel->uses * sizeof *part->uses);
    kernel->measure(launch->values, axes, !heddle_gpu.resident, part->uses);
    heddle_clip(part->uses, kernel->uses);
    for (u = 0; u < kernel->uses; u++) {
        const struct heddle_array *array = &heddle_gpu.arrays[part->uses[u].array];
        long bytes = heddle_volume(heddle_gpu.resident ? &array->whole.touched : &part->uses[u].touched, array->dims) * array->size;
        part->uses[u].written = heddle_overlap(part->uses[u].written, &array->whole.written);
        total += bytes;
        largest = heddle_max(largest, bytes);
    }
    /* The total still counts, so that smaller parts can be told from larger. */
    if (largest > heddle_least_room(1) || own > heddle_most_own_bytes || heddle_threads_in(launch, axes) > heddle_most_threads)
        total += HEDDLE_TOO_LARGE;
    return total;
}

/* Returns share number `share` of so many along an axis. It is cut between steps if it can be. */
HEDDLE_RARE struct heddle_box heddle_share_of(const struct heddle_launch *launch, struct heddle_box axes, long axis, long shares, long share) {
    struct heddle_range all = axes.of[axis];
    long units = heddle_units(launch, &axes, axis), step = launch->steps[axis];
    if (units < shares && !launch->kernel->result_bytes) {
        units = all.hi - all.lo;
        step = 1;
    }
    axes.of[axis].lo = all.lo + step * heddle_cut(units, shares, share);
    axes.of[axis].hi = heddle_min(all.lo + step * heddle_cut(units, shares, share + 1), all.hi);
    return axes;
}

HEDDLE_RARE int heddle_can_cut(const struct heddle_launch *launch, const struct heddle_box *axes, long axis, long shares) {
    return launch->kernel->result_bytes ? axis == 0 && heddle_units(launch, axes, 0) >= shares : heddle_extent(axes, axis) >= shares;
}

HEDDLE_RARE int heddle_write_apart(const struct heddle_launch *launch, const struct heddle_part *a, const struct heddle_part *b) {
    long u;
    for (u = 0; u < launch->kernel->uses; u++)
        if (heddle_shared_volume(&a->uses[u].written, &b->uses[u].written, heddle_gpu.arrays[a->uses[u].array].dims)) return 0;
    return 1;
}

/* Makes a part for each device along an axis, if each fits and they write different boxes. */
HEDDLE_RARE int heddle_deal(const struct heddle_launch *launch, long axis) {
    struct heddle_part *parts = heddle_gpu.parts;
    long p, other;
    if (!heddle_can_cut(launch, &launch->axes, axis, heddle_gpu.chosen)) return 0;
    for (p = 0; p < heddle_gpu.chosen; p++) {
        struct heddle_box share = heddle_share_of(launch, launch->axes, axis, heddle_gpu.chosen, p);
        parts[p].device = heddle_gpu.choice[p];
        if (heddle_measure(launch, &parts[p], &share) > parts[p].device->memory) return 0;
        for (other = 0; other < p; other++)
            if (!heddle_write_apart(launch, &parts[p], &parts[other])) return 0;
    }
    return 1;
}

/* The device that has most of what a part touches. */
HEDDLE_RARE struct heddle_device *heddle_best_stocked(const struct heddle_launch *launch, const struct heddle_part *part) {
    long stock[heddle_most_devices] = {0}, best = 0, u, i;
    struct heddle_piece *piece;
    for (u = 0; u < launch->kernel->uses; u++) {
        HEDDLE_EACH_PIECE(piece, i, &heddle_gpu.arrays[part->uses[u].array]) {
            stock[i] += heddle_shared_volume(&piece->box, &part->uses[u].touched, piece->array->dims);
        }
    }
    for (i = 1; i < heddle_gpu.chosen; i++)
        if (stock[i] > stock[best]) best = i;
    return heddle_gpu.choice[best];
}

HEDDLE_RARE int heddle_run_on_host(const struct heddle_launch *launch, const struct heddle_box *axes) {
    struct heddle_part *part = heddle_gpu.parts;
    char *scratch = (char *)heddle_libc.malloc((unsigned long)launch->scratch_bytes + 1);
    int ok;
    heddle_measure(launch, part, axes);
    if ((ok = scratch && heddle_before_host(part->uses, launch->kernel->uses)))
        launch->kernel->on_host(launch->values, axes, heddle_results_of(launch, axes), scratch);
    heddle_libc.free(scratch);
    return ok && heddle_after_host(part->uses, launch->kernel->uses);
}

/* The memory that a part needs for one iteration of an ordered axis. Most of that stays while the others pass. */
HEDDLE_RARE long heddle_staying_bytes(const struct heddle_launch *launch, struct heddle_box axes) {
    struct heddle_range *last = &axes.of[launch->kernel->axes - 1];
    last->hi = last->lo + 1;
    return heddle_measure(launch, heddle_gpu.parts, &axes);
}

/* The axis along which to halve a part, or -1. What changes from one chunk to the next gets
 * half of the memory that it may use, so that the next can come in beside it. */
HEDDLE_RARE long heddle_axis_to_halve(const struct heddle_launch *launch, const struct heddle_box *axes) {
    long memory = heddle_least_room(0), need = heddle_measure(launch, heddle_gpu.parts, axes), least = need + 1;
    long shared = launch->kernel->axes - launch->kernel->ordered, best = -1, axis, h;
    if (need <= (heddle_gpu.resident ? memory : memory / 2)) return -1;
    if (launch->kernel->ordered) { /* the larger the block that stays, the fewer times the operands come */
        long staying = heddle_staying_bytes(launch, *axes);
        if (staying <= memory / 4 * 3) return need > (memory + staying) / 2 ? shared : -1;
    }
    for (axis = 0; axis < shared; axis++) {
        long larger = 0;
        if (!heddle_can_cut(launch, axes, axis, 2)) continue;
        for (h = 0; h < 2; h++) {
            struct heddle_box half = heddle_share_of(launch, *axes, axis, 2, h);
            larger = heddle_max(larger, heddle_measure(launch, heddle_gpu.parts, &half));
        }
        if (larger < least) {
            least = larger;
            best = axis;
        }
    }
    /* Most of what it needs may be the same for any part. */
    return need > memory || least < need - need / 16 ? best : -1;
}

HEDDLE_RARE int heddle_run_in_chunks(const struct heddle_launch *launch, const struct heddle_box *axes) {
    struct heddle_part *part = heddle_gpu.parts;
    long axis = heddle_axis_to_halve(launch, axes);
    if (axis >= 0) {
        struct heddle_box first = heddle_share_of(launch, *axes, axis, 2, 0), second = heddle_share_of(launch, *axes, axis, 2, 1);
        return heddle_run_in_chunks(launch, &first) && heddle_run_in_chunks(launch, &second);
    }
    if (heddle_measure(launch, part, axes) > heddle_least_room(0)) return heddle_run_on_host(launch, axes);
    axis = launch->kernel->axes - 1;
    if (!launch->kernel->ordered || axes->of[axis].lo == launch->axes.of[axis].lo) heddle_gpu.turn++; /* a block stays on its device */
    part->device = heddle_gpu.choice[heddle_gpu.turn % heddle_gpu.chosen];
    return heddle_run_round(launch, 1, heddle_passing);
}

/* Whether the least part in the middle of a launch fits. */
HEDDLE_RARE int heddle_can_fit(const struct heddle_launch *launch) {
    struct heddle_box middle = launch->axes;
    long axis;
    for (axis = 0; axis < launch->kernel->axes; axis++) {
        if (heddle_can_cut(launch, &middle, axis, 2)) middle = heddle_share_of(launch, middle, axis, 2, 1);
        while (heddle_can_cut(launch, &middle, axis, 2)) middle = heddle_share_of(launch, middle, axis, 2, 0);
    }
    return heddle_measure(launch, heddle_gpu.parts, &middle) <= heddle_least_room(0);
}

HEDDLE_RARE int heddle_run_launch(const struct heddle_launch *launch) {
    struct heddle_part *part = heddle_gpu.parts;
    long axis;
    for (axis = 0; axis < launch->kernel->axes && heddle_gpu.chosen > 1 && (heddle_gpu.always || launch->work >= heddle_least_shared_work); axis++)
        if (heddle_deal(launch, axis)) return heddle_run_round(launch, heddle_gpu.chosen, heddle_growing);
    if (heddle_measure(launch, part, &launch->axes) <= heddle_least_room(0)) {
        part->device = heddle_best_stocked(launch, part);
        return heddle_run_round(launch, 1, heddle_growing);
    }
    if (heddle_can_fit(launch)) return heddle_run_in_chunks(launch, &launch->axes);
    /* While they still can, the host's threads do better with the whole region. */
    return (heddle_gpu.changed || !launch->kernel->axes) && heddle_run_on_host(launch, &launch->axes);
}
