/* Runs a round: one part of a launch on each of some devices, which write different boxes. */

enum {
    heddle_most_arguments = 128,
    heddle_most_queued = 256 /* kernels, since a queue takes memory */
};

/* The steps of one axis in a part. */
HEDDLE_RARE long heddle_units(const struct heddle_launch *launch, const struct heddle_box *part, long axis) {
    return (heddle_extent(part, axis) + launch->steps[axis] - 1) / launch->steps[axis];
}

HEDDLE_RARE long heddle_threads_in(const struct heddle_launch *launch, const struct heddle_box *part) {
    long threads = launch->kernel->cooperative ? launch->kernel->group : 1, axis;
    for (axis = 0; axis < launch->kernel->axes; axis++) threads = heddle_times(threads, heddle_units(launch, part, axis));
    return threads;
}

HEDDLE_RARE long heddle_own_bytes(const struct heddle_launch *launch, const struct heddle_box *part) {
    return heddle_times(heddle_threads_in(launch, part), launch->kernel->result_bytes + launch->scratch_bytes);
}

/* Where a part's results go. A launch with results is cut only along its first axis, between steps. */
HEDDLE_RARE char *heddle_results_of(const struct heddle_launch *launch, const struct heddle_box *part) {
    struct heddle_box before = launch->axes;
    if (!launch->kernel->result_bytes) return 0;
    before.of[0].hi = part->of[0].lo;
    return launch->results + heddle_threads_in(launch, &before) * launch->kernel->result_bytes;
}

HEDDLE_RARE int heddle_hold_all(const struct heddle_launch *launch, struct heddle_part *part, enum heddle_fit fit) {
    long own = heddle_own_bytes(launch, &part->axes), u;
    for (u = 0; u < launch->kernel->uses; u++) {
        const struct heddle_use *use = &part->uses[u];
        part->pieces[u] = 0;
        if (heddle_volume(&use->touched, heddle_gpu.arrays[use->array].dims) && !(part->pieces[u] = heddle_hold(part->device, use, fit)))
            return 0;
    }
    part->own = 0;
    return !own || (part->own = heddle_claim(part->device, own, fit == heddle_tight));
}

/* The pieces that served may be larger than the part needs, and leave no room for the rest. Then it starts afresh. */
HEDDLE_RARE int heddle_furnish(const struct heddle_launch *launch, struct heddle_part *part, enum heddle_fit fit) {
    struct heddle_piece *piece;
    if (heddle_hold_all(launch, part, fit)) return 1;
    for (piece = part->device->pieces; piece && !heddle_gpu.failure; piece = piece->next)
        if (piece->array) heddle_evict(piece);
    return !heddle_gpu.failure && heddle_hold_all(launch, part, heddle_tight);
}

/* Runs the statement after it for each other piece that holds some of what a part writes through use u. */
#define HEDDLE_EACH_RIVAL(piece, index, part, u)                                \
    HEDDLE_EACH_PIECE(piece, index, &heddle_gpu.arrays[(part)->uses[u].array]) \
    if (piece != (part)->pieces[u] && heddle_shared_volume(&piece->box, &(part)->uses[u].written, piece->array->dims))

/* Drops the pieces that a part would outdate, unless they need only a halo. */
HEDDLE_RARE int heddle_evict_rivals(const struct heddle_launch *launch, const struct heddle_part *part, enum heddle_fit fit) {
    struct heddle_piece *piece;
    long u, i;
    for (u = 0; u < launch->kernel->uses; u++) {
        HEDDLE_EACH_RIVAL(piece, i, part, u) {
            long dims = piece->array->dims;
            int halo = fit == heddle_growing && piece->device != part->device &&
                       2 * heddle_shared_volume(&piece->box, &part->uses[u].written, dims) <= heddle_volume(&piece->box, dims);
            if (piece->stamp != heddle_gpu.stamp && !halo && !heddle_evict(piece)) return 0;
        }
    }
    return 1;
}

HEDDLE_RARE int heddle_update_rivals(const struct heddle_launch *launch, const struct heddle_part *part) {
    struct heddle_piece *piece;
    long u, i;
    for (u = 0; u < launch->kernel->uses; u++) {
        HEDDLE_EACH_RIVAL(piece, i, part, u) {
            struct heddle_box both = heddle_overlap(piece->box, &part->uses[u].written);
            if (!heddle_download(part->pieces[u], both) || !heddle_upload(piece, both)) return 0;
        }
    }
    return 1;
}

struct heddle_arguments {
    long count;
    long words[heddle_most_arguments], sizes[heddle_most_arguments];
    void *addresses[heddle_most_arguments];
};

HEDDLE_RARE void heddle_pass(struct heddle_arguments *list, long word, long size) {
    list->words[list->count] = word;
    list->sizes[list->count] = size;
    list->addresses[list->count] = &list->words[list->count];
    list->count++;
}

/* Passes a piece's memory, which may be none, for the device's next kernel. */
HEDDLE_RARE void heddle_pass_memory(struct heddle_arguments *list, struct heddle_piece *piece) {
    heddle_pass(list, piece ? (long)piece->memory : 0, sizeof piece->memory);
    if (piece) piece->ticket = piece->device->started + 1;
}

HEDDLE_RARE void heddle_pass_use(struct heddle_arguments *list, const struct heddle_use *use, struct heddle_piece *piece) {
    long dims = heddle_gpu.arrays[use->array].dims, offset = 0, d;
    heddle_pass_memory(list, piece);
    for (d = 0; piece && d < dims; d++) offset -= piece->box.of[d].lo * heddle_pitch(&piece->box, d, dims);
    heddle_pass(list, offset, sizeof offset);
    for (d = 0; d < dims - 1; d++) heddle_pass(list, piece ? heddle_pitch(&piece->box, d, dims) : 0, sizeof offset);
    if (piece && heddle_volume(&use->written, dims)) piece->dirty = heddle_hull(piece->dirty, &use->written, dims);
}

HEDDLE_RARE int heddle_start_part(const struct heddle_launch *launch, struct heddle_part *part, enum heddle_fit fit) {
    struct heddle_kernel *kernel = launch->kernel;
    struct heddle_device *device = part->device;
    long number = device - heddle_gpu.devices, i;
    struct heddle_arguments list;
    list.count = 0;
    for (i = 0; kernel->value_bytes[i]; i++) heddle_pass(&list, launch->values[i].whole, kernel->value_bytes[i] - '0');
    for (i = 0; i < kernel->axes; i++) {
        heddle_pass(&list, part->axes.of[i].lo, sizeof(long));
        heddle_pass(&list, part->axes.of[i].hi, sizeof(long));
    }
    for (i = 0; i < kernel->uses; i++) heddle_pass_use(&list, &part->uses[i], part->pieces[i]);
    heddle_pass_memory(&list, part->own);
    if (!kernel->functions[number]) kernel->functions[number] = heddle_driver_function(device, heddle_gpu.program->modules[number], kernel->name);
    /* Once the last chunk is done, its pieces can leave and the next one's can come while this one runs. */
    if (!kernel->functions[number] ||
        ((fit == heddle_passing || device->started - device->finished >= heddle_most_queued) && !heddle_finish_kernels(device)))
        return 0;
    device->started++;
    heddle_gpu.launched = 1;
    return heddle_driver_launch(device, kernel->functions[number], (heddle_threads_in(launch, &part->axes) + kernel->group - 1) / kernel->group,
                                kernel->group, list.count, list.addresses, list.sizes);
}

HEDDLE_RARE int heddle_collect(const struct heddle_launch *launch, const struct heddle_part *part) {
    long bytes = heddle_threads_in(launch, &part->axes) * launch->kernel->result_bytes;
    if (part->own) heddle_release(part->own);
    return !bytes || (heddle_settle(part->own) && heddle_start_fetch(part->own, 0, heddle_results_of(launch, &part->axes), bytes) &&
                      heddle_driver_finish(part->device, heddle_copy_queue));
}

/* Runs the first so many of the parts, whose uses are measured. */
HEDDLE_RARE int heddle_run_round(const struct heddle_launch *launch, long count, enum heddle_fit fit) {
    struct heddle_part *parts = heddle_gpu.parts;
    int ok = 1;
    long p;
    heddle_gpu.stamp++;
    for (p = 0; p < count && ok; p++) ok = heddle_furnish(launch, &parts[p], fit);
    for (p = 0; p < count && ok; p++) ok = heddle_evict_rivals(launch, &parts[p], fit);
    for (p = 0; p < count && ok; p++) ok = heddle_start_part(launch, &parts[p], fit);
    for (p = 0; p < count && ok; p++) ok = heddle_collect(launch, &parts[p]) && heddle_update_rivals(launch, &parts[p]);
    return ok;
}
