/* What generated code calls to run a region on MPI ranks. It follows the texts of the thread runtime and of remote/.
 *
 * Rank 0 runs the program, and the others serve its regions. In a run every rank goes through the same
 * code with the same scalars, and so makes the same calls. Arrays are touched only within steps, and the runtime
 * gives each rank what its part of a step touches. An entry that returns 0 has ended the run. On rank 0 the
 * user's loop, or threads, must then run instead. */

/* One for each region, in static storage. */
struct heddle_service {
    unsigned long name; /* a hash of its code */
    int (*serve)(const void *frame);
    long frame_bytes;

    /* The rest is the runtime's; it starts as zeros. */
    struct heddle_service *next;
    int listed, has_gained;
    long losses, skips, lost_work; /* runs in a row that lost time; calls still to keep away; the work of the last */
};

/* Where an array lies among the others of a run. Both count in the run's arrays, and neither is a later one. */
struct heddle_place {
    long block; /* the first that shares its memory */
    long table; /* the one that holds the addresses of its rows, or -1 */
};

/* Work is counted in the planner's simple operations. */
struct heddle_forecast {
    long shared_work, steps;
    /* Bytes, beside the first and last copy of each array: those that are dealt among the ranks, and those that each gets. */
    long dealt_bytes, copied_bytes;
    int always; /* --ignore-cost */
};

/* How the iterations of a step are dealt. */
enum heddle_deal {
    heddle_in_blocks,  /* one part for each rank */
    heddle_in_rounds,  /* several for each, there and back, since iterations differ in cost or fall away */
    heddle_in_turns,   /* a grain for each, round and round */
    heddle_at_home,    /* one part, for the rank that had iteration `lo` of the heaviest step so far */
    heddle_everywhere  /* all for each. It only brings them data, and has no `run` */
};

enum {
    heddle_on_grain = 1,   /* parts must start at lo + a multiple of the grain */
    heddle_fixed_parts = 2, /* the parts depend on nothing but lo, hi and the grain, which is their least length */
    heddle_in_order = 4,   /* parts run one after the other, and pass `carried` on */
    heddle_undivided = 8,  /* a part must run as one piece */
    heddle_may_stop = 16,  /* `run` may return 0 */
    heddle_wraps = 32,     /* the first and last iterations may touch the other end of an array */
    heddle_inspects = 64   /* `measure` is slow, and reads only what the run leaves alone */
};

/* Does something for a piece of a part. */
typedef int heddle_piece_function(const void *frame, struct heddle_range part, struct heddle_range piece);

struct heddle_step {
    enum heddle_deal deal;
    int flags;
    struct heddle_range own, all; /* its iterations; those of all its runs */
    long grain, work;             /* `work` is this run's part of the forecast's */
    char *carried; /* afterwards all ranks have what the last part left here */
    long carried_bytes;
    heddle_piece_function *run, *measure; /* `measure` calls heddle_ranks_touch */
    const void *run_frame, *measure_frame;
    long measure_bytes;
};

/* Constructors call these: the first for each region, and then the second, which returns only on rank 0. */
HEDDLE_ENTRY void heddle_ranks_offer(struct heddle_service *service) HEDDLE_REMOTE_SYMBOL("offer");
HEDDLE_ENTRY void heddle_ranks_start(const char *library) HEDDLE_REMOTE_SYMBOL("start");

/* The ranks that a region can use: 1 if there are no others. */
HEDDLE_ENTRY long heddle_ranks_count(void) HEDDLE_REMOTE_SYMBOL("count");

/* Starts a run. The other ranks get the frame, and the roots of their arrays are changed to memory of their own. */
HEDDLE_ENTRY int heddle_ranks_open(struct heddle_team *team, struct heddle_service *service, const void *frame, struct heddle_array *arrays,
                                   const struct heddle_place *places, long count, const struct heddle_forecast *forecast)
    HEDDLE_REMOTE_SYMBOL("open");

HEDDLE_ENTRY int heddle_ranks_step(const struct heddle_step *step) HEDDLE_REMOTE_SYMBOL("step");

HEDDLE_ENTRY int heddle_ranks_touch(struct heddle_use *uses, long count) HEDDLE_REMOTE_SYMBOL("touch");

/* Brings rank 0's memory up to date, and ends the run. It returns 1 there. */
HEDDLE_ENTRY int heddle_ranks_close(void) HEDDLE_REMOTE_SYMBOL("close");

/* Ends the run and drops its results. It returns 0. */
HEDDLE_ENTRY int heddle_ranks_abandon(void) HEDDLE_REMOTE_SYMBOL("abandon");
