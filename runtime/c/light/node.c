/* The lives of nodes. */

/* Returns whether the tally is closed and this was the last report. */
static bool report(struct tally *tally) { return atomic_fetch_add(&tally->reported, 1) == -1UL; }

/* Says that no more will be expected. Returns whether all have been reported. */
static bool close_tally(struct tally *tally) {
    return load(tally->reported) == tally->expected || atomic_fetch_sub(&tally->reported, tally->expected) == tally->expected;
}

static void reset(struct tally *tally) {
    tally->expected = 0;
    store(tally->reported, 0);
}

static struct node *new_node(struct thread *me, struct node *up) {
    struct node *node = me->spare ? me->spare : load(me->returned) ? atomic_exchange(&me->returned, NULL) : NULL;
    if (!node) node = keep(me->team->group, sizeof *node);
    me->spare = node->next_spare;
    node->maker = me;
    store(node->up, up);
    store(node->height, load(up->height) + 1);
    reset(&node->children);
    reset(&node->below);
    up->below.expected++;
    return node;
}

/* Frees a node below which all has ended, and those above it that waited only for that. */
static void release(struct thread *me, struct node *node) {
    for (bool last = true; last;) {
        struct node *up = load(node->up);
        if (node->maker == me) {
            node->next_spare = me->spare;
            me->spare = node;
        } else {
            _Atomic(struct node *) *returned = &node->maker->returned;
            for (node->next_spare = load(*returned); !atomic_compare_exchange_weak(returned, &node->next_spare, node);) continue;
        }
        last = report(&up->below);
        node = up;
    }
}

static struct node *node_of(struct thread *me) {
    struct frame *frame = me->frame;
    if (!frame->node) frame->anchor = frame->node = new_node(me, frame->anchor);
    return frame->node;
}

static void enqueue(struct thread *me, struct node *task) {
    if (!load(me->team->has_tasks)) atomic_store(&me->team->has_tasks, true);
    push(&me->deque, task, me->team->group);
    announce(me->team);
}
