/* A thread's queue of tasks: it works at the bottom, and thieves take from the top.
 * This is the deque of Chase and Lev. runtime/models/deque.pml checks it. */

static long queued(struct deque *deque) { return load(deque->bottom) - load(deque->top); }

/* A thief may still read the old ring, so that stays as it is. */
RARE struct ring *grow(struct deque *deque, struct group *group) {
    struct ring *old = load(deque->ring);
    long size = old ? 2 * (old->mask + 1) : 16;
    struct ring *ring = keep(group, sizeof *ring + (size_t)size * sizeof *ring->slots);
    ring->mask = size - 1;
    for (long n = load(deque->top); n < load(deque->bottom); n++) store(ring->slots[n & ring->mask], load(old->slots[n & old->mask]));
    store(deque->ring, ring);
    return ring;
}

static void push(struct deque *deque, struct node *task, struct group *group) {
    struct ring *ring = load(deque->ring);
    long bottom = load(deque->bottom);
    if (!ring || bottom - load(deque->top) > ring->mask) ring = grow(deque, group);
    store(ring->slots[bottom & ring->mask], task);
    atomic_store(&deque->bottom, bottom + 1);
}

static struct node *slot(struct deque *deque, long index) {
    struct ring *ring = load(deque->ring);
    return load(ring->slots[index & ring->mask]);
}

/* What was at an end a moment ago, or null. It may have been taken and reused since. */
static struct node *newest(struct deque *deque) { return queued(deque) > 0 ? slot(deque, load(deque->bottom) - 1) : NULL; }

static struct node *oldest(struct deque *deque, long *top) {
    *top = atomic_load(&deque->top);
    return *top < atomic_load(&deque->bottom) ? slot(deque, *top) : NULL;
}

/* Takes what `oldest` gave. If that succeeds, the task has been there all the while. */
static bool steal(struct deque *deque, long top) { return atomic_compare_exchange_strong(&deque->top, &top, top + 1); }

/* Takes what `newest` gave, unless a thief has. */
static bool pop(struct deque *deque) {
    long last = load(deque->bottom) - 1;
    atomic_store(&deque->bottom, last);
    long top = atomic_load(&deque->top);
    if (top < last) return true;
    bool won = top == last && steal(deque, top);
    store(deque->bottom, last + 1);
    return won;
}
