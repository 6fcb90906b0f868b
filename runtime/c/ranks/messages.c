/* Moves boxes between ranks. Both ends list the same transfers in the same order, so a message is only their elements. */

enum {
    heddle_slice_bytes = 512 << 10, /* no message is longer, so a transfer of any size needs little memory, and its count fits an int */
    heddle_small_bytes = 32 << 10,  /* boxes below this share a message */
    heddle_mailbox_bytes = heddle_most_messages * heddle_slice_bytes
};

static void heddle_post(enum heddle_direction direction, long peer, struct heddle_array *array, struct heddle_box box) {
    long bytes = heddle_array_bytes(array, &box), d = 0, end, length;
    if (bytes <= heddle_slice_bytes) {
        struct heddle_transfer *transfer = HEDDLE_APPEND(heddle_cluster.mailboxes[direction].transfers);
        transfer->peer = peer;
        transfer->array = array;
        transfer->box = box;
        return;
    }
    while (heddle_extent(&box, d) == 1) d++;
    length = heddle_max(heddle_slice_bytes / (bytes / heddle_extent(&box, d)), 1);
    for (end = box.of[d].hi; box.of[d].lo < end; box.of[d].lo += length) {
        box.of[d].hi = heddle_min(box.of[d].lo + length, end);
        heddle_post(direction, peer, array, box);
    }
}

static long heddle_transfer_bytes(const struct heddle_transfer *t) { return heddle_array_bytes(t->array, &t->box); }

/* Whether a box lies in memory as it does in a message. */
static int heddle_is_packed(const struct heddle_transfer *t) {
    long bytes = t->array->size, d = t->array->dims;
    while (d--) {
        if (heddle_extent(&t->box, d) > 1 && (t->array->dim[d].is_table || t->array->dim[d].stride != bytes)) return 0;
        if (t->array->dim[d].is_table) bytes = -1;
        bytes *= heddle_extent(&t->box, d);
    }
    return 1;
}

/* Both return the end of the packed memory. */
static char *heddle_pack(const struct heddle_transfer *t, char *packed) {
    if (t->array->twin) heddle_fill_twin(heddle_cluster.run.team, t->array, &t->box);
    heddle_move_box(t->array, &t->box, packed, t->array->twin ? heddle_from_twin : heddle_gather);
    return packed + heddle_transfer_bytes(t);
}

static char *heddle_unpack(const struct heddle_transfer *t, char *packed) {
    heddle_move_box(t->array, &t->box, packed, t->array->twin ? heddle_merge : heddle_scatter);
    return packed + heddle_transfer_bytes(t);
}

static int heddle_sends(enum heddle_direction direction, const struct heddle_transfer *t) {
    return direction == heddle_outgoing || (direction == heddle_broadcast && t->peer == heddle_cluster.rank);
}

static void heddle_count_bytes(int sends, long bytes) { *(sends ? &heddle_cluster.run.report.sent : &heddle_cluster.run.report.received) += bytes; }

static char *heddle_staging_for(enum heddle_direction direction, long slot) {
    return heddle_cluster.staging + (long)direction * heddle_mailbox_bytes + slot * heddle_slice_bytes;
}

static void heddle_dispatch(enum heddle_direction direction, long slot, int staged) {
    struct heddle_mailbox *box = &heddle_cluster.mailboxes[direction];
    struct heddle_message *message = &box->messages[slot];
    const struct heddle_transfer *first = &box->transfers.of[box->next], *end = box->transfers.of + box->transfers.count, *t = first + 1, *packed;
    long bytes = heddle_transfer_bytes(first);
    char *data = heddle_staging_for(direction, slot), *to = data;
    for (; t < end && t->peer == first->peer && heddle_transfer_bytes(t) < heddle_small_bytes && bytes < heddle_slice_bytes / 2; t++)
        bytes += heddle_transfer_bytes(t);
    message->first = box->next;
    message->end = box->next += t - first;
    message->staged = staged || t > first + 1 || first->array->twin || !heddle_is_packed(first);
    if (!message->staged) data = heddle_address_of(first->array, &first->box, 0);
    for (packed = first; message->staged && heddle_sends(direction, first) && packed < t; packed++) to = heddle_pack(packed, to);
    heddle_count_bytes(heddle_sends(direction, first), bytes);
    message->request = heddle_start_message(direction, data, bytes, first->peer);
    message->active = 1;
    box->active++;
}

/* Returns whether the message has arrived, or gone. */
static int heddle_settle_message(enum heddle_direction direction, long slot) {
    struct heddle_mailbox *box = &heddle_cluster.mailboxes[direction];
    struct heddle_message *message = &box->messages[slot];
    char *from = heddle_staging_for(direction, slot);
    long i;
    if (!heddle_is_done(&message->request)) return 0;
    for (i = message->first; message->staged && !heddle_sends(direction, &box->transfers.of[message->first]) && i < message->end; i++)
        from = heddle_unpack(&box->transfers.of[i], from);
    message->active = 0;
    box->active--;
    return 1;
}

enum heddle_progress { heddle_stalled, heddle_advanced, heddle_delivered };

/* Starts the messages for which there is room, and takes in those that are done. With `staged`, MPI
 * touches no array, so code may run meanwhile. No ranks can wait for each other in a ring: each lists
 * its transfers by the distance from sender to receiver, so the first unfinished one of all has been started at both ends. */
static enum heddle_progress heddle_advance(int staged) {
    enum heddle_progress progress = heddle_stalled;
    long pending = 0, slot;
    int direction;
    for (direction = 0; direction < heddle_directions; direction++) {
        struct heddle_mailbox *box = &heddle_cluster.mailboxes[direction];
        for (slot = 0; slot < heddle_most_messages && box->next < box->transfers.count; slot++)
            if (!box->messages[slot].active) heddle_dispatch((enum heddle_direction)direction, slot, staged);
    }
    for (direction = 0; direction < heddle_directions; direction++) {
        struct heddle_mailbox *box = &heddle_cluster.mailboxes[direction];
        for (slot = 0; slot < heddle_most_messages && box->active; slot++)
            if (box->messages[slot].active && heddle_settle_message((enum heddle_direction)direction, slot)) progress = heddle_advanced;
        pending += box->active + box->transfers.count - box->next;
    }
    return pending ? progress : heddle_delivered;
}

/* Finishes all transfers, and forgets them. */
static void heddle_deliver(void) {
    enum heddle_progress progress;
    long since = 0;
    int direction;
    while ((progress = heddle_advance(0)) != heddle_delivered) {
        if (progress == heddle_advanced) since = 0;
        else heddle_idle(&since);
    }
    for (direction = 0; direction < heddle_directions; direction++)
        heddle_cluster.mailboxes[direction].transfers.count = heddle_cluster.mailboxes[direction].next = 0;
}

/* Finishes the broadcasts, which are listed by sender. Short ones from several ranks become one gather to all. */
static void heddle_deliver_broadcasts(void) {
    struct heddle_cluster *c = &heddle_cluster;
    struct heddle_mailbox *box = &c->mailboxes[heddle_broadcast];
    const struct heddle_transfer *t, *end = box->transfers.of + box->transfers.count;
    char *own = heddle_staging_for(heddle_outgoing, 0), *all = heddle_staging_for(heddle_incoming, 0), *at;
    long bytes = 0;
    if (!box->transfers.count) return;
    for (t = box->transfers.of; t < end; t++) bytes += heddle_transfer_bytes(t);
    if (bytes <= heddle_mailbox_bytes && box->transfers.of->peer != end[-1].peer) {
        __builtin_memset(c->counts, 0, (unsigned long)c->ranks * sizeof *c->counts);
        for (t = box->transfers.of, at = own; t < end; t++) {
            c->counts[t->peer] += (int)heddle_transfer_bytes(t);
            heddle_count_bytes(t->peer == c->rank, heddle_transfer_bytes(t));
            if (t->peer == c->rank) at = heddle_pack(t, at);
        }
        heddle_gather_counted(own, all);
        for (t = box->transfers.of, at = all; t < end; t++) at = t->peer == c->rank ? at + heddle_transfer_bytes(t) : heddle_unpack(t, at);
        box->transfers.count = 0;
    }
    heddle_deliver();
}
