/* Keeps pieces of arrays on the devices, within their memory. Those that have gone unused longest make room. */

enum { heddle_most_spares = 64 };

/* Runs the statement after it for each piece of an array, on any device. */
#define HEDDLE_EACH_PIECE(piece, index, of)                              \
    for (index = 0; index < heddle_gpu.chosen; index++)                  \
        for (piece = heddle_gpu.choice[index]->pieces; piece; piece = piece->next) \
            if (piece->array == (of))

/* Makes a piece spare, and drops what it holds. */
HEDDLE_RARE void heddle_release(struct heddle_piece *piece) {
    piece->device->live -= piece->bytes;
    piece->array = 0;
    piece->stamp = 0;
}

HEDDLE_RARE int heddle_evict(struct heddle_piece *piece) {
    if (!heddle_download(piece, piece->box)) return 0;
    heddle_release(piece);
    return 1;
}

HEDDLE_RARE int heddle_free_spare(struct heddle_piece *piece) {
    struct heddle_piece **link = &piece->device->pieces;
    int settled = heddle_settle(piece);
    while (*link != piece) link = &(*link)->next;
    *link = piece->next;
    heddle_driver_free(piece->device, piece->memory);
    piece->device->allocated -= piece->bytes;
    heddle_libc.free(piece);
    return settled;
}

HEDDLE_RARE struct heddle_piece *heddle_allocate(struct heddle_device *device, long bytes) {
    struct heddle_piece *piece = (struct heddle_piece *)heddle_libc.malloc(sizeof *piece);
    if (!piece || !(piece->memory = heddle_driver_allocate(device, bytes))) {
        heddle_libc.free(piece);
        return 0;
    }
    piece->device = device;
    piece->bytes = bytes;
    piece->ticket = 0;
    piece->next = device->pieces;
    device->allocated += bytes;
    return device->pieces = piece;
}

/* Returns a spare piece of at least so many bytes, and at most `slack` more. It leaves this round's pieces alone. */
HEDDLE_RARE struct heddle_piece *heddle_find_room(struct heddle_device *device, long bytes, long slack) {
    for (;;) {
        struct heddle_piece *piece, *oldest = 0;
        long spares = 0;
        for (piece = device->pieces; piece; piece = piece->next) {
            if (!piece->stamp && bytes <= piece->bytes && piece->bytes <= bytes + slack) return piece;
            spares += !piece->stamp;
            if (piece->stamp != heddle_gpu.stamp && (!oldest || piece->stamp <= oldest->stamp)) oldest = piece;
        }
        if (device->allocated + bytes <= device->memory && spares < heddle_most_spares) return heddle_allocate(device, bytes);
        if (!oldest || !(oldest->array ? heddle_evict(oldest) : heddle_free_spare(oldest))) return 0;
    }
}

/* Returns memory that this round has to itself, or null. */
HEDDLE_RARE struct heddle_piece *heddle_claim(struct heddle_device *device, long bytes, int tight) {
    struct heddle_piece *piece = heddle_find_room(device, bytes, tight ? 0 : bytes / 8);
    if (!piece) return 0;
    piece->array = 0;
    piece->stamp = heddle_gpu.stamp;
    piece->dirty.of[0].lo = piece->dirty.of[0].hi = 0;
    device->live += piece->bytes;
    heddle_gpu.team->device_bytes = heddle_max(heddle_gpu.team->device_bytes, device->live);
    return piece;
}

/* Brings the host up to date within a box of an array. */
HEDDLE_RARE int heddle_gather_from_devices(const struct heddle_array *array, const struct heddle_box *box) {
    struct heddle_piece *piece;
    long i;
    HEDDLE_EACH_PIECE(piece, i, array) {
        if (!heddle_download(piece, *box)) return 0;
    }
    return 1;
}

/* How a new piece is sized. */
enum heddle_fit {
    heddle_growing, /* it takes in the pieces that it overlaps, so that the launches of a time loop come to share one */
    heddle_passing, /* it serves one chunk of many */
    heddle_tight    /* there is no room to spare */
};

/* Returns a piece on a device that holds all that a use touches, or null. */
HEDDLE_RARE struct heddle_piece *heddle_hold(struct heddle_device *device, const struct heddle_use *use, enum heddle_fit fit) {
    struct heddle_array *array = &heddle_gpu.arrays[use->array];
    struct heddle_box box = heddle_gpu.resident ? array->whole.touched : use->touched;
    struct heddle_piece *piece;
    for (piece = device->pieces; piece; piece = piece->next)
        if (piece->array == array && heddle_holds(&piece->box, &use->touched, array->dims)) {
            piece->stamp = heddle_gpu.stamp;
            return piece;
        }
    for (piece = device->pieces; piece && fit == heddle_growing; piece = piece->next)
        if (piece->array == array && heddle_shared_volume(&piece->box, &box, array->dims)) {
            struct heddle_box both = heddle_hull(box, &piece->box, array->dims);
            long volume = heddle_volume(&both, array->dims);
            if (volume > 2 * heddle_max(heddle_volume(&box, array->dims), heddle_volume(&piece->box, array->dims)) ||
                volume * array->size > device->largest)
                continue;
            if (!heddle_evict(piece)) return 0;
            box = both;
        }
    if (!heddle_gather_from_devices(array, &box) ||
        !(piece = heddle_claim(device, heddle_volume(&box, array->dims) * array->size, fit == heddle_tight)))
        return 0;
    piece->array = array;
    piece->box = box;
    return (!use->reads && heddle_holds(&use->filled, &box, array->dims)) || heddle_upload(piece, box) ? piece : 0;
}

/* Cuts uses down to what the run's launches touch: no piece holds more. */
HEDDLE_RARE void heddle_clip(struct heddle_use *uses, long count) {
    while (count--) {
        const struct heddle_use *whole = &heddle_gpu.arrays[uses[count].array].whole;
        uses[count].touched = heddle_overlap(uses[count].touched, &whole->touched);
        uses[count].written = heddle_overlap(uses[count].written, &whole->touched);
    }
}

HEDDLE_RARE int heddle_before_host(const struct heddle_use *uses, long count) {
    while (count--)
        if (!heddle_gather_from_devices(&heddle_gpu.arrays[uses[count].array], &uses[count].touched)) return 0;
    return 1;
}

HEDDLE_RARE int heddle_after_host(const struct heddle_use *uses, long count) {
    heddle_gpu.changed = 1;
    while (count--) {
        const struct heddle_array *array = &heddle_gpu.arrays[uses[count].array];
        struct heddle_piece *piece;
        long i;
        if (array->twin && heddle_volume(&uses[count].written, array->dims)) heddle_fill_twin(heddle_gpu.team, array, &uses[count].written);
        HEDDLE_EACH_PIECE(piece, i, array) {
            if (!heddle_upload(piece, uses[count].written)) return 0;
        }
    }
    return 1;
}
