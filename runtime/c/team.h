/* What generated code calls to run a region on threads.
 *
 * team.c implements this for `heddle cc`, and plain.c for `heddle parallelize`.
 * These files are pasted ahead of the user's own text, so they include no header, compile under
 * any -std, and start every file-scope name with the project's prefix. Targets are LP64. */

/* The entries are private to each file, unless system.h came first. */
#ifndef HEDDLE_ENTRY
#define HEDDLE_ENTRY static __attribute__((__unused__))
#define HEDDLE_SYMBOL(name)
#endif

/* One for each region, in static storage. */
struct heddle_region {
    const char *file, *function;
    int line, end_line;
    int called;   /* starts 0 */
    void *record; /* the runtime's; starts null */
};

/* Whether this has been asked of the region before. */
static __inline__ __attribute__((__always_inline__, __unused__)) int heddle_came_before(struct heddle_region *region) {
    return __atomic_load_n(&region->called, __ATOMIC_RELAXED) || __atomic_exchange_n(&region->called, 1, __ATOMIC_RELAXED);
}

/* One run of a region, on its caller's stack. */
struct heddle_team {
    long workers; /* at most this many chunks run at once */
    char *shared; /* shared_bytes of memory for the whole run */
    char *own;    /* worker_bytes of memory for the caller, between calls of heddle_share */

    /* The rest is the runtime's. */
    char *scratch; /* worker w has the `stride` bytes at scratch + w * stride */
    long stride;
    char *block; /* the allocation that holds all of the above */
    long block_bytes;
    struct heddle_region *region; /* from here on, for the trace */
    long start;
    int way;
    long bytes_moved, device_bytes, root_bytes, rank_bytes;
    long copying, starting; /* nanoseconds that a device or ranks did not compute */
    long operations, bytes; /* counted only in a build for `heddle profile` */
};

enum {
    heddle_always = 1, /* --ignore-cost: use the threads even where that loses time */
    heddle_uneven = 2, /* chunks differ in cost: hand them out one by one, in rising order */
    heddle_short = 4,  /* its data may fit in one processor's cache */
    heddle_brief = 8   /* its whole region may take less time than starting threads */
};

/* Runs one chunk. `own` is worker_bytes of memory that no other running chunk has. */
typedef void heddle_chunk(void *frame, long chunk, char *own);

/* Starts a run. Memory is aligned to 64 bytes and not cleared.
 * Returns 0, having changed nothing, if the user's loop must run instead. */
HEDDLE_ENTRY int heddle_enter(struct heddle_team *team, struct heddle_region *region, long shared_bytes,
                              long worker_bytes) HEDDLE_SYMBOL("enter");

/* Runs chunks 0 to count - 1, and returns when all are done. */
HEDDLE_ENTRY void heddle_share(struct heddle_team *team, heddle_chunk *run, void *frame, long count,
                               int flags) HEDDLE_SYMBOL("share");

/* Ends a run that heddle_enter started. */
HEDDLE_ENTRY void heddle_leave(struct heddle_team *team) HEDDLE_SYMBOL("leave");

/* Bytes [first, end) that a region touches. */
struct heddle_span {
    unsigned long first, end;
    long written;
};

/* Whether no written span meets any other span. Empty spans meet nothing. Reorders `spans`. */
HEDDLE_ENTRY int heddle_disjoint(struct heddle_span *spans, long count) HEDDLE_SYMBOL("disjoint");

/* Under `heddle cc`, trace.c adds heddle_serial_start and heddle_serial_stop. */
