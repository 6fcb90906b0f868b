/* An OpenMP runtime on lightweight threads, behind gcc's GOMP interface. docs/openmp.md describes it.
 *
 *   thread   a member of an OpenMP team
 *   context  a stack on which threads run: a kernel thread's own, or a fiber
 *   worker   a kernel thread, which switches between contexts when one has to wait
 *   group    the workers that serve one of the program's own threads
 *
 * A dedicated team has a worker for each member. A light team has none: it offers its members, and
 * its master runs those that no idle worker has claimed.
 *
 * Teams, threads and nodes are reused, and freed only with their group. So a worker may look at one
 * that it does not hold, if an atomic operation then proves what it saw. */

/* Weak, since a program that is built without OpenMP may have stand-ins for the omp_ calls. */
#define EXPORT __attribute__((visibility("default"), weak))
#define ALIAS(name, function) EXPORT __typeof__(function) name __attribute__((alias(#function)));
#define IN_BOTH_LANGUAGES(name, function) ALIAS(name, function) ALIAS(name##_, function)

#define RARE static __attribute__((cold, noinline))
#define OWN_LINE _Alignas(128) /* processors fetch cache lines in pairs */

#define load(x) atomic_load_explicit(&(x), memory_order_acquire)
#define store(x, value) atomic_store_explicit(&(x), value, memory_order_release)
#define least(a, b) ((a) < (b) ? (a) : (b))

typedef void body(void *data);

/* The values of omp_sched_t. */
enum schedule { static_schedule = 1, dynamic_schedule, guided_schedule, auto_schedule };
static const unsigned monotonic_schedule = 0x80000000;

enum { most_levels = 255, size_bits = 16, most_threads = (1 << size_bits) - 1 };

/* The internal control variables that each task has a copy of. */
struct controls {
    int threads, chunk;
    unsigned schedule;
    unsigned char active_levels;
    bool dynamic;
};

/* A task while it runs. */
struct frame {
    struct node *node;   /* null in an inlined task, until it defers a child */
    struct node *anchor; /* the innermost of its taskgroups, its node, and its ancestors' nodes */
    struct controls controls;
    unsigned depth; /* among tasks */
    bool final;
};

/* A task that may be waited for, which is this one only while the serial numbers agree. */
struct edge {
    struct node *node;
    unsigned long serial;
};

struct edges {
    struct edge *at;
    unsigned count, room;
};

/* Events that one thread expects, and that others report. */
struct tally {
    unsigned long expected;
    atomic_ulong reported;
};

/* What others need of a task or a taskgroup. */
struct node {
    _Atomic(struct node *) up; /* the anchor under which it was made */
    atomic_ulong height;       /* above the implicit task */
    struct node *parent;
    struct tally children; /* reported when their bodies end */
    struct tally below;    /* nodes whose `up` this is; reported when all below them has ended too */

    body *run;
    void *data, *allocated;
    struct frame frame;

    struct thread *maker;
    struct node *next_spare;

    bool depends;
    atomic_int lock; /* guards the next two */
    atomic_ulong serial;
    struct edges successors;
    struct tally predecessors;
    struct accesses *accesses; /* of its children */

    _Alignas(16) char arguments[128];
};

struct ring {
    long mask;
    _Atomic(struct node *) slots[];
};

struct deque {
    atomic_long top, bottom;
    _Atomic(struct ring *) ring;
};

/* What a team shares of one loop. */
struct share {
    OWN_LINE atomic_ulong next; /* the first iteration that is not handed out */
    atomic_ulong turn;          /* the first whose ordered part is not over */
    atomic_ulong left, round;   /* members that are done with it; loops that have used it */
};

enum { shares_in_team = 8 };

/* A member's view of a loop. Iterations count from 0, and values wrap round, so that one type serves all. */
struct loop {
    unsigned long start, end, step, count, chunk;
    enum schedule schedule;
    bool ordered;
    struct share *share;
    unsigned long chunks_taken, first, last; /* it is at [first, last) */
};

/* How far a team has come. The counts go on from one region to the next, so nothing is reset. */
struct progress {
    unsigned long arrivals, singles, shares;
};

struct thread {
    struct frame *frame;
    char *deep;       /* below this address on the stack, no task is inlined for speed */
    long many, a_few; /* the tasks that it keeps queued for others */
    struct team *team;
    unsigned id;
    struct context *context;
    struct progress progress;
    struct node *spare;
    struct loop loop;
    OWN_LINE struct deque deque;
    OWN_LINE _Atomic(struct node *) returned; /* its nodes, from other threads */
    OWN_LINE struct node implicit;
};

struct team {
    /* A dedicated team's workers watch `region`, and find all that they need to start beside it. */
    OWN_LINE atomic_ulong region; /* a count, above size_bits of its size */
    body *run;
    void *data;
    struct controls controls;
    struct progress progress;

    /* These seldom change. */
    OWN_LINE atomic_uint size;
    _Atomic(struct thread **) members;
    atomic_bool has_tasks;
    bool dedicated;
    unsigned capacity, crew; /* members that exist; and that have a worker, the master included */
    unsigned level, active_level, width;
    struct thread *parent;
    struct group *group;
    struct worker *worker; /* in whose list it is */
    _Atomic(struct team *) next;

    OWN_LINE atomic_uint unclaimed; /* the last so many members of a light team have not started */
    atomic_uint holders;            /* contexts that may still touch it */
    atomic_bool needs_progress;     /* its members may wait for each other in ways that we cannot see */
    atomic_bool stalled;
    _Atomic(body *) offered; /* `run`, for the monitor */
    struct heddle_context inherited;

    OWN_LINE atomic_ulong arrivals;
    atomic_ulong singles;
    void *copied;
    OWN_LINE atomic_ulong released;
    unsigned long last_seen, ticks_unchanged; /* the monitor's */
    struct share shares[shares_in_team];
};

/* What a context waits for: a count to reach a goal, or else a lock to be free. */
struct wait {
    const atomic_ulong *count;
    unsigned long goal;
    const atomic_int *lock;
    const void *topic;         /* under which a change is announced */
    struct thread *helper;     /* if set, a task that this thread may run ends the wait too */
    const struct node *within; /* if set, only its descendants may run */
};

struct context {
    _Atomic(void *) saved; /* its stack pointer; null while it runs */
    char *top;
    struct worker *worker;
    struct worker *home; /* null for a fiber */
    struct context *next;
    const struct wait *wait;
    struct thread *thread;
    struct heddle_context state;

    /* A fiber starts with one of these. */
    struct team *team;
    unsigned member;
    struct context *passenger;

    struct context *next_mapped;
    char *mapping;
};

struct worker {
    struct group *group;
    _Atomic(struct worker *) next;
    _Atomic(struct team *) teams; /* that have been opened on it */
    struct thread **current;      /* where its kernel thread has these two */
    int *error;
    pthread_t handle;
    long kernel_id;
    struct team *team; /* of which it is always the member `id` */
    unsigned id;
    unsigned long seen; /* that team's last region */

    OWN_LINE atomic_int lock; /* guards the list of suspended contexts */
    _Atomic(struct context *) suspended;
    struct context *last_suspended, *spare;
    atomic_ulong switches;
    atomic_bool dozing;
    struct context own;

    OWN_LINE unsigned long last_seen, ticks_unchanged; /* the monitor's */
};

/* Parallel regions with this body get dedicated teams until this time. */
struct stall {
    _Atomic(body *) run;
    atomic_long until;
};

enum { stall_bits = 6 };

struct group {
    struct worker *root;
    atomic_uint workers;
    struct team *outermost;
    struct team *helpers; /* never opened: its crew are the workers that the monitor adds */
    atomic_bool has_locals;       /* the program has thread-local data */
    atomic_bool executable_stack; /* gcc puts code there, where a contained procedure is passed as an argument */
    atomic_ullong modules_seen;
    atomic_bool monitored;
    pthread_t monitor;
    atomic_ulong closed;
    struct stall stalls[1 << stall_bits];
    OWN_LINE atomic_uint awake;
    atomic_long no_yields_until;
    OWN_LINE atomic_uint in_teams; /* threads, where OMP_THREAD_LIMIT is set */
    atomic_int hiring; /* a lock */
    _Atomic(struct block *) blocks;
    _Atomic(struct context *) fibers;
};

/* The runtime's only thread-local variable, which modules.c counts on. An entry reads it once, at its start. */
static __thread struct thread *current __attribute__((tls_model("initial-exec")));

RARE struct thread *start_group(void);
static struct thread *self(void) { return __builtin_expect(current != NULL, 1) ? current : start_group(); }

static void serve_light_team(struct context *context, struct team *team, unsigned id);
static void *work(void *worker);
