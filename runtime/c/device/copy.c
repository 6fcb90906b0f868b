/* Copies boxes of arrays between the host and pieces. */

/* Adds the time since `start`, from heddle_serial_start, to a sum for the trace. It passes on whether the work was done. */
HEDDLE_RARE int heddle_spent(long *sum, long start, int done) {
    if (start) *sum += heddle_now(heddle_wall_clock) - start;
    return done;
}

static int heddle_send_run(void *to, long offset, const char *packed, long bytes) {
    const struct heddle_piece *piece = (const struct heddle_piece *)to;
    heddle_gpu.team->bytes_moved += bytes;
    return heddle_driver_send(piece->device, piece->memory, offset, packed, bytes);
}

HEDDLE_RARE int heddle_finish_kernels(struct heddle_device *device) {
    if (device->finished == device->started) return 1;
    device->finished = device->started;
    return heddle_driver_finish(device, heddle_kernel_queue);
}

/* Waits until no kernel uses a piece. */
HEDDLE_RARE int heddle_settle(const struct heddle_piece *piece) {
    return piece->ticket <= piece->device->finished || heddle_finish_kernels(piece->device);
}

/* Sets a move to the part of a piece's box that passes through staging in one turn. It returns 0 past the last. */
HEDDLE_RARE int heddle_stage(struct heddle_move *m, struct heddle_piece *piece, const struct heddle_box *box, long turn) {
    struct heddle_range all = heddle_positions(box, &piece->box, piece->array->dims);
    long most = heddle_staging_bytes / piece->array->size;
    m->array = piece->array;
    m->box = box;
    m->layout = &piece->box;
    m->send = heddle_send_run;
    m->to = piece;
    m->packed = piece->device->staging[turn % 2];
    m->window.lo = all.lo + turn * most;
    m->window.hi = heddle_min(m->window.lo + most, all.hi);
    return m->window.lo < all.hi;
}

/* Brings a piece up to date within a box. One window is packed while the last is on its way. */
HEDDLE_RARE int heddle_upload(struct heddle_piece *piece, struct heddle_box box) {
    struct heddle_move m;
    long turn, start;
    box = heddle_overlap(box, &piece->box);
    if (!heddle_volume(&box, piece->array->dims)) return 1;
    if (!heddle_settle(piece)) return 0;
    start = heddle_serial_start();
    for (turn = 0; heddle_stage(&m, piece, &box, turn); turn++) {
        heddle_move_all(heddle_gpu.team, &m, piece->array->twin ? heddle_from_twin : heddle_gather);
        if ((turn && !heddle_driver_finish(piece->device, heddle_copy_queue)) || !heddle_move_all(heddle_gpu.team, &m, heddle_send)) return 0;
    }
    return heddle_spent(&heddle_gpu.team->copying, start, heddle_driver_finish(piece->device, heddle_copy_queue));
}

HEDDLE_RARE int heddle_start_fetch(const struct heddle_piece *piece, long offset, char *to, long bytes) {
    heddle_gpu.team->bytes_moved += bytes;
    return heddle_driver_fetch(piece->device, piece->memory, offset, to, bytes);
}

HEDDLE_RARE int heddle_fetch_window(const struct heddle_move *m) {
    return heddle_start_fetch((const struct heddle_piece *)m->to, m->window.lo * m->array->size, m->packed, (m->window.hi - m->window.lo) * m->array->size);
}

/* Gives the host what only a piece has, within a box. One window is unpacked while the next is on its way. */
HEDDLE_RARE int heddle_download(struct heddle_piece *piece, struct heddle_box box) {
    const struct heddle_array *array = piece->array;
    struct heddle_move m, next;
    long turn, start;
    box = heddle_overlap(box, &piece->dirty);
    if (!heddle_volume(&box, array->dims)) return 1;
    heddle_stage(&next, piece, &box, 0);
    if (!heddle_settle(piece) || !heddle_fetch_window(&next)) return 0;
    start = heddle_serial_start();
    for (turn = 0; heddle_stage(&m, piece, &box, turn); turn++) {
        if (!heddle_driver_finish(piece->device, heddle_copy_queue) ||
            (heddle_stage(&next, piece, &box, turn + 1) && !heddle_fetch_window(&next)))
            return 0;
        heddle_gpu.changed |= !(array->flags & heddle_temporary);
        heddle_move_all(heddle_gpu.team, &m, array->twin ? heddle_merge : heddle_scatter);
    }
    if (heddle_holds(&box, &piece->dirty, array->dims)) piece->dirty.of[0].hi = piece->dirty.of[0].lo;
    return heddle_spent(&heddle_gpu.team->copying, start, 1);
}
