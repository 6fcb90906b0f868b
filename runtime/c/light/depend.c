/* The `depend` clause. A task's table of its children's accesses belongs to the thread that runs it. */

struct access {
    const void *address; /* plus 1, so that null marks an empty entry */
    struct edge writer;
    struct edges readers; /* since that writer */
};

struct accesses {
    int bits;
    unsigned count;
    struct access entries[];
};

static bool is_pending(struct edge edge) { return edge.node && load(edge.node->serial) == edge.serial; }

static void prune(struct edges *edges) {
    unsigned kept = 0;
    for (unsigned n = 0; n < edges->count; n++)
        if (is_pending(edges->at[n])) edges->at[kept++] = edges->at[n];
    edges->count = kept;
}

static void append(struct edges *edges, struct node *node) {
    if (edges->count == edges->room) {
        prune(edges);
        edges->room = 2 * edges->count + 4;
        struct edge *at = allocate(edges->room * sizeof *at, _Alignof(struct edge));
        for (unsigned n = 0; n < edges->count; n++) at[n] = edges->at[n];
        free(edges->at);
        edges->at = at;
    }
    edges->at[edges->count++] = (struct edge){node, load(node->serial)};
}

static struct access *entry_for(struct accesses *table, const void *address) {
    unsigned n = hash((uintptr_t)address, table->bits);
    while (table->entries[n].address && table->entries[n].address != address) n = (n + 1) & ((1u << table->bits) - 1);
    table->count += !table->entries[n].address;
    table->entries[n].address = address;
    return &table->entries[n];
}

static void forget_accesses(struct node *node) {
    if (!node->accesses) return;
    for (unsigned n = 0; n < 1u << node->accesses->bits; n++) free(node->accesses->entries[n].readers.at);
    free(node->accesses);
    node->accesses = NULL;
}

static bool is_live(const struct access *access) { return is_pending(access->writer) || access->readers.count; }

/* Makes room, by leaving out what has ended. */
RARE void rebuild_accesses(struct node *node) {
    struct accesses *old = node->accesses;
    unsigned size = old ? 1u << old->bits : 0, live = 0;
    for (unsigned n = 0; n < size; n++) {
        prune(&old->entries[n].readers);
        live += is_live(&old->entries[n]);
    }
    int bits = 4;
    while (1u << bits < 4 * live) bits++;
    struct accesses *table = allocate(sizeof *table + (sizeof *table->entries << bits), _Alignof(struct accesses));
    table->bits = bits;
    for (unsigned n = 0; n < size; n++) {
        if (!is_live(&old->entries[n])) continue;
        *entry_for(table, old->entries[n].address) = old->entries[n];
        old->entries[n].readers.at = NULL;
    }
    forget_accesses(node);
    node->accesses = table;
}

static void follow(struct node *task, struct edge earlier) {
    if (earlier.node == task || !is_pending(earlier)) return;
    seize(&earlier.node->lock);
    if (is_pending(earlier)) {
        append(&earlier.node->successors, task);
        task->predecessors.expected++;
    }
    let_go(&earlier.node->lock);
}

static void add_access(struct node *task, const void *address, bool writes) {
    struct node *parent = task->parent;
    if (!parent->accesses || 2 * parent->accesses->count >= 1u << parent->accesses->bits) rebuild_accesses(parent);
    struct access *access = entry_for(parent->accesses, (const void *)((uintptr_t)address + 1));
    follow(task, access->writer);
    if (!writes) return append(&access->readers, task);
    for (unsigned n = 0; n < access->readers.count; n++) follow(task, access->readers.at[n]);
    access->readers.count = 0;
    access->writer = (struct edge){task, load(task->serial)};
}

/* gcc's list is {count, writes, addresses...}, with the writes first. With the kinds of OpenMP 5 it is
 * {0, count, writes, mutexes, reads, addresses..., objects...}, where an object is {address, kind}. */
static void add_dependences(struct node *task, void **list) {
    enum { kind_in = 1 };
    const uintptr_t *counts = (const uintptr_t *)list;
    bool simple = counts[0] != 0;
    uintptr_t count = counts[!simple], writes = simple ? counts[1] : counts[2] + counts[3], plain = simple ? count : writes + counts[4];
    list += simple ? 2 : 5;
    task->depends = true;
    reset(&task->predecessors);
    for (uintptr_t n = 0; n < count; n++) {
        void **object = list[n];
        if (n < plain) add_access(task, list[n], n < writes);
        else add_access(task, object[0], (uintptr_t)object[1] != kind_in);
    }
}

/* Ends a task's dependences. One that its maker awaits never closes its tally, so it is never queued. */
static void free_successors(struct thread *me, struct node *task) {
    seize(&task->lock);
    store(task->serial, load(task->serial) + 1);
    let_go(&task->lock);
    struct edges successors = task->successors;
    task->successors = (struct edges){0};
    task->depends = false;
    for (unsigned n = 0; n < successors.count; n++)
        if (report(&successors.at[n].node->predecessors)) enqueue(me, successors.at[n].node);
    free(successors.at);
}
