/* Blocks of memory for runs, kept between them so that their pages fault only once.
 *
 * A block that may be kept has a power of two as its size. A thread's identity picks one of the
 * shelves, so threads seldom share a cache line, and a thread that ends leaves nothing stranded. */

enum {
    heddle_shelf_bits = 6,
    heddle_shelf_slots = 4, /* regions nest, through calls */
    heddle_least_order = 16,
    heddle_order_bits = 63,
    heddle_huge_page = 2 << 20,
    heddle_most_kept = 256 << 20
};

struct heddle_shelf {
    unsigned long slots[heddle_shelf_slots]; /* a block's address plus the log of its size, or 0 */
} __attribute__((__aligned__(64)));

struct heddle_store {
    struct heddle_shelf shelves[1 << heddle_shelf_bits];
    long mapped; /* bytes, in use or on a shelf */
};

HEDDLE_ENTRY struct heddle_store heddle_store HEDDLE_SYMBOL("store");

static unsigned long *heddle_my_slots(void) {
    unsigned long hash = (unsigned long)heddle_errno() * 0x9e3779b97f4a7c15UL;
    return heddle_store.shelves[hash >> (64 - heddle_shelf_bits)].slots;
}

static unsigned long heddle_order(long bytes) {
    if (bytes <= 1L << heddle_least_order) return heddle_least_order;
    return (unsigned long)(64 - __builtin_clzl((unsigned long)bytes - 1));
}

/* The ordering on `mapped` tells a race detector, which cannot see our system calls, that the
 * last use of an address comes before its next. */
HEDDLE_RARE void heddle_free_block(char *block, long bytes) {
    __atomic_fetch_sub(&heddle_store.mapped, bytes, __ATOMIC_ACQ_REL);
    heddle_unmap(block, bytes);
}

static char *heddle_slot_block(unsigned long slot) { return (char *)(slot & ~(unsigned long)heddle_order_bits); }
static long heddle_slot_bytes(unsigned long slot) { return 1L << (slot & heddle_order_bits); }

static void heddle_replace_slot(unsigned long *slot, unsigned long with) {
    unsigned long old = __atomic_exchange_n(slot, with, __ATOMIC_ACQ_REL);
    if (old) heddle_free_block(heddle_slot_block(old), heddle_slot_bytes(old));
}

HEDDLE_RARE void heddle_clear_shelves(void) {
    int shelf, i;
    for (shelf = 0; shelf < 1 << heddle_shelf_bits; shelf++)
        for (i = 0; i < heddle_shelf_slots; i++) heddle_replace_slot(&heddle_store.shelves[shelf].slots[i], 0);
}

HEDDLE_RARE char *heddle_new_block(long bytes, long needed) {
    enum { advise_huge_pages = 14 };
    /* Clearing a huge page takes longer than a small region. */
    long slack = needed >= heddle_huge_page / 4 * 3 ? heddle_huge_page : 0;
    char *block;
    if (__atomic_load_n(&heddle_store.mapped, __ATOMIC_RELAXED) + bytes > heddle_most_kept) heddle_clear_shelves();
    block = heddle_map(bytes + slack);
    if (!block) return 0;
    if (slack) {
        long head = -(long)block & (slack - 1);
        if (head) heddle_unmap(block, head);
        block += head;
        heddle_unmap(block + bytes, slack - head);
        heddle_syscall(heddle_sys_madvise, (long)block, bytes, advise_huge_pages, 0, 0);
    }
    __atomic_fetch_add(&heddle_store.mapped, bytes, __ATOMIC_ACQ_REL);
    return block;
}

/* A block of at least *bytes, which becomes its true size. Null if there is no memory. */
static char *heddle_take_block(long *bytes) {
    unsigned long *slots = heddle_my_slots(), order = heddle_order(*bytes);
    long needed = *bytes;
    int i;
    for (i = 0; i < heddle_shelf_slots; i++) {
        unsigned long slot = __atomic_load_n(&slots[i], __ATOMIC_RELAXED);
        if ((slot & heddle_order_bits) >= order &&
            __atomic_compare_exchange_n(&slots[i], &slot, 0, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            *bytes = heddle_slot_bytes(slot);
            return heddle_slot_block(slot);
        }
    }
    *bytes = *bytes <= heddle_most_kept ? 1L << order : (*bytes + heddle_huge_page - 1) & -(long)heddle_huge_page;
    return heddle_new_block(*bytes, needed);
}

/* Shelves a block in an empty slot, or else in place of the smallest. */
static void heddle_return_block(char *block, long bytes) {
    unsigned long *slots = heddle_my_slots(), least = heddle_order_bits;
    int i, chosen = 0;
    if (__atomic_load_n(&heddle_store.mapped, __ATOMIC_RELAXED) > heddle_most_kept) {
        heddle_free_block(block, bytes);
        return;
    }
    for (i = 0; i < heddle_shelf_slots && least; i++) {
        unsigned long order = __atomic_load_n(&slots[i], __ATOMIC_RELAXED) & heddle_order_bits;
        if (order < least) {
            least = order;
            chosen = i;
        }
    }
    heddle_replace_slot(&slots[chosen], (unsigned long)block | heddle_order(bytes));
}
