/* The state of the runtime for ranks. */

/* A list that grows. */
#define HEDDLE_LIST(type) \
    struct {              \
        type *of;         \
        long count, room; \
    }

/* Makes room for one more item at the end of a list, and gives its address. */
#define HEDDLE_APPEND(list) ((list).of = (__typeof__((list).of))heddle_grown((list).of, (list).count, &(list).room, sizeof *(list).of), \
                             &(list).of[(list).count++])

/* A set of elements, as boxes that do not overlap. */
typedef HEDDLE_LIST(struct heddle_box) heddle_boxes;

/* What this rank knows of one array on one rank. */
struct heddle_holding {
    heddle_boxes owned;           /* it was the last to write these; at first rank 0 owns all */
    heddle_boxes given, taken;    /* it has current copies of these from this rank, and this rank from it */
    heddle_boxes needed, written; /* by its parts of the step at hand */
};

struct heddle_ledger {
    struct heddle_holding *ranks;
    heddle_boxes everywhere; /* all ranks have these */
    long step;               /* the last that used the array */
    long first_step;
};

struct heddle_assignment {
    struct heddle_range range;
    long rank;
};

/* A way to cut a range. Later steps keep to it if they can, so that their data stays where it is. */
struct heddle_layout {
    enum heddle_deal deal;
    struct heddle_range all;
    long grain, ranks;
    long length; /* of a part, where there are rounds or turns */
};

struct heddle_transfer {
    long peer; /* in a broadcast, the rank that sends */
    struct heddle_array *array;
    struct heddle_box box;
};

/* Some neighbouring transfers on their way. */
struct heddle_message {
    long request; /* MPI's */
    long first, end;
    int active, staged;
};

enum { heddle_most_messages = 16, heddle_most_layouts = 8 };
enum heddle_direction { heddle_incoming, heddle_outgoing, heddle_broadcast, heddle_directions };

struct heddle_mailbox {
    HEDDLE_LIST(struct heddle_transfer) transfers;
    long next, active;
    struct heddle_message messages[heddle_most_messages];
};

struct heddle_touch {
    long rank;
    struct heddle_use use;
};

/* What a slow `measure` found, for as long as it is asked the same. */
struct heddle_survey {
    heddle_piece_function *measure;
    char *question;
    long question_bytes;
    HEDDLE_LIST(struct heddle_touch) touches;
};

/* What each rank tells all the others. */
struct heddle_report {
    long failed;
    long busy, elapsed;           /* nanoseconds: in parts; in all */
    long expected, cost, faults;  /* rank 0's estimates: that it would take alone; that messages take; that fresh pages do */
    long sent, received, resident;
    long error_step, error_from, error; /* the last value of errno, and the iterations that set it */
    unsigned long float_flags;
};

struct heddle_run {
    struct heddle_team *team;
    struct heddle_service *service;
    const struct heddle_forecast *forecast;
    struct heddle_array *arrays;
    const struct heddle_place *places;
    struct heddle_ledger *ledgers;
    long array_count;
    struct heddle_context context; /* of the region's own code */
    int callers_error;
    int alone; /* rank 0 has taken the rest of it back */
    long start, steps, next_review;
    int may_send;           /* in a trial: the arrays are known to be readable */
    long trial_left, tried; /* the work that rank 0 is still to time, and that it has */
    struct heddle_report report, reviewed; /* this rank's; the sum of all at the last review */

    struct heddle_layout layouts[heddle_most_layouts], heaviest;
    long layout_count, heaviest_work;
    HEDDLE_LIST(struct heddle_survey) surveys;
    struct heddle_survey *recording;
    long measured_rank; /* or -1, to learn only whether a piece waits for a message */
    int waits;
};

/* The calls of MPI, whose handles are addresses in Open MPI and small integers in MPICH. Either goes in a register. */
struct heddle_mpi {
    int (*init_thread)(int *, char ***, int, int *);
    int (*finalize)(void);
    int (*abort)(long, int);
    int (*comm_rank)(long, int *);
    int (*comm_size)(long, int *);
    int (*processor_name)(char *, int *);
    int (*isend)(const void *, int, long, int, int, long, long *);
    int (*irecv)(void *, int, long, int, int, long, long *);
    int (*ibcast)(void *, int, long, int, long, long *);
    int (*iallgatherv)(const void *, int, long, void *, const int *, const int *, long, long, long *);
    int (*test)(long *, int *, long *);
    long world, byte;
};

struct heddle_cluster {
    struct heddle_mpi mpi;
    long rank, ranks; /* `ranks` is 0 unless MPI has started */
    long usable;      /* the same, while regions can use them */
    int process;
    int crowded; /* this node has more ranks than processors */
    int held;    /* by the one thread that has a run open; guards the rest */
    int joined;  /* this rank has said whether it can take part in the run */
    long latency, picoseconds_per_byte;
    struct heddle_service *services;

    struct heddle_run run;
    HEDDLE_LIST(struct heddle_assignment) parts;
    struct heddle_mailbox mailboxes[heddle_directions];
    heddle_boxes rest, spare; /* for work in hand */
    struct heddle_report *reports;
    int *counts, *offsets; /* for each rank */
    char *staging;
    char *mirror; /* it outlasts a run, so that the next of the same kind finds its pages mapped */
    long mirror_bytes;
    const struct heddle_service *mirrored;
};

HEDDLE_ENTRY struct heddle_cluster heddle_cluster HEDDLE_REMOTE_SYMBOL("cluster");

/* The other ranks would wait for ever for one that only gave up, so it ends the job. */
HEDDLE_RARE void *heddle_must_have(void *memory) {
    if (!memory) {
        heddle_libc.dprintf(2, "heddle: rank %ld has run out of memory\n", heddle_cluster.rank);
        heddle_cluster.mpi.abort(heddle_cluster.mpi.world, 1);
    }
    return memory;
}

HEDDLE_RARE void *heddle_zeroed(long count, unsigned long size) {
    unsigned long bytes = (unsigned long)count * size;
    return __builtin_memset(heddle_must_have(heddle_libc.malloc(bytes + 1)), 0, bytes);
}

static void *heddle_grown(void *items, long count, long *room, unsigned long size) {
    if (count < *room) return items;
    *room = 2 * count + 2;
    return heddle_must_have(heddle_libc.realloc(items, (unsigned long)*room * size));
}

/* Addresses whose pages take memory only once they are touched. Null if there are none. */
HEDDLE_RARE char *heddle_reserve(long bytes) {
    enum { read_write = 3, private_anonymous_unreserved = 0x4022 };
    long address = heddle_syscall(heddle_sys_mmap, 0, bytes, read_write, private_anonymous_unreserved, -1);
    return address < 0 ? 0 : (char *)address;
}
