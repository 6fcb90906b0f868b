/* Finds an OpenMP runtime, as late as possible: a region that never shares work loads none. */

typedef void heddle_omp_parallel(void (*work)(void *), void *job, unsigned threads, unsigned flags);
typedef int heddle_omp_query(void);

/* The queries go by their Fortran names, because C programs often define stand-ins for the others.
 * runtime.go reads the names from these lines, for static links. */
static heddle_omp_parallel heddle_linked_parallel HEDDLE_OPTIONAL("GOMP_parallel");
static heddle_omp_query heddle_linked_level HEDDLE_OPTIONAL("omp_get_level_");
static heddle_omp_query heddle_linked_max_threads HEDDLE_OPTIONAL("omp_get_max_threads_");
static heddle_omp_query heddle_linked_num_threads HEDDLE_OPTIONAL("omp_get_num_threads_");
static heddle_omp_query heddle_linked_thread_num HEDDLE_OPTIONAL("omp_get_thread_num_");

enum { heddle_omp_unknown, heddle_omp_ready, heddle_omp_unusable };

struct heddle_openmp {
    int status;
    long expected_threads; /* stands for max_threads while the status is unknown; 0 until needed */
    long fair_share;       /* if set, the most threads: other ranks have the same processors */
    heddle_omp_parallel *parallel;
    heddle_omp_query *level, *max_threads, *num_threads, *thread_num;
};

HEDDLE_ENTRY struct heddle_openmp heddle_omp HEDDLE_SYMBOL("openmp");

static int heddle_omp_complete(void) {
    return heddle_omp.parallel && heddle_omp.level && heddle_omp.max_threads && heddle_omp.num_threads &&
           heddle_omp.thread_num;
}

HEDDLE_RARE int heddle_bind_linked(void) {
    heddle_omp.parallel = heddle_linked_parallel;
    heddle_omp.level = heddle_linked_level;
    heddle_omp.max_threads = heddle_linked_max_threads;
    heddle_omp.num_threads = heddle_linked_num_threads;
    heddle_omp.thread_num = heddle_linked_thread_num;
    return heddle_omp_complete();
}

HEDDLE_RARE int heddle_bind_library(const char *name, int only_if_loaded) {
    void *library = heddle_load(name, only_if_loaded);
    if (!library) return 0;
    heddle_omp.parallel = (heddle_omp_parallel *)heddle_find(library, "GOMP_parallel");
    heddle_omp.level = (heddle_omp_query *)heddle_find(library, "omp_get_level_");
    heddle_omp.max_threads = (heddle_omp_query *)heddle_find(library, "omp_get_max_threads_");
    heddle_omp.num_threads = (heddle_omp_query *)heddle_find(library, "omp_get_num_threads_");
    heddle_omp.thread_num = (heddle_omp_query *)heddle_find(library, "omp_get_thread_num_");
    return heddle_omp_complete();
}

/* Other threads find the runtime unusable meanwhile. Waiting instead could deadlock with a
 * thread that runs a region from a constructor, under the loader's lock. */
HEDDLE_RARE void heddle_bind_openmp(void) {
    struct heddle_context context;
    int unknown = heddle_omp_unknown;
    if (!__atomic_compare_exchange_n(&heddle_omp.status, &unknown, heddle_omp_unusable, 0, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return;
    heddle_save(&context);
    if (heddle_bind_linked() || heddle_bind_library("libomp.so.5", 1) || heddle_bind_library("libgomp.so.1", 0) ||
        heddle_bind_library("libomp.so.5", 0) || heddle_bind_library("libomp.so", 0))
        __atomic_store_n(&heddle_omp.status, heddle_omp_ready, __ATOMIC_RELEASE);
    else
        heddle_find(0, "dlopen"); /* a success, so that the user's dlerror does not report our failure */
    heddle_restore(&context);
}

static int heddle_omp_status(void) { return __atomic_load_n(&heddle_omp.status, __ATOMIC_ACQUIRE); }

/* Whether there is a runtime to use. The first call loads it. */
static int heddle_have_openmp(void) {
    if (heddle_omp_status() == heddle_omp_unknown) heddle_bind_openmp();
    return heddle_omp_status() == heddle_omp_ready;
}

enum { heddle_mask_words = 128 }; /* of an affinity mask: Linux has at most 8192 processors */

/* The processors that this thread may run on. */
HEDDLE_RARE long heddle_processors(void) {
    unsigned long mask[heddle_mask_words] = {0};
    long bytes = heddle_syscall(heddle_sys_getaffinity, 0, sizeof mask, (long)mask, 0, 0), count = 0, i;
    for (i = 0; i < 8 * bytes; i++) count += (long)(mask[i / 64] >> i % 64 & 1);
    return count;
}

/* What omp_get_max_threads will say: the first number of OMP_NUM_THREADS, or else our processors. */
HEDDLE_RARE long heddle_expect_threads(void) {
    const char *text = heddle_getenv("OMP_NUM_THREADS");
    long threads = 0;
    while (text && (*text == ' ' || *text == '\t' || *text == '+')) text++;
    for (; text && *text >= '0' && *text <= '9' && threads < 100000; text++) threads = 10 * threads + *text - '0';
    threads = heddle_clamp_workers(threads ? threads : heddle_omp.fair_share ? heddle_omp.fair_share : heddle_processors());
    __atomic_store_n(&heddle_omp.expected_threads, threads, __ATOMIC_RELAXED);
    return threads;
}

/* Under --runtime=light a region may open a team inside the program's own. */
#ifdef HEDDLE_LIGHT
enum { heddle_may_nest = 1 };
#else
enum { heddle_may_nest = 0 };
#endif

static int heddle_is_nested(void) { return heddle_may_nest && heddle_have_openmp() && heddle_omp.level() > 0; }

/* The size of a team opened here and now. Loads nothing. */
static long heddle_threads(void) {
    struct heddle_context context;
    long threads;
    if (!heddle_linked_parallel && heddle_omp_status() == heddle_omp_unknown) {
        threads = __atomic_load_n(&heddle_omp.expected_threads, __ATOMIC_RELAXED);
        return threads ? threads : heddle_expect_threads();
    }
    if (!heddle_have_openmp()) return 1;
    heddle_save(&context); /* libomp sets itself up in a thread's first query */
    threads = !heddle_may_nest && heddle_omp.level() > 0 ? 1 : heddle_omp.max_threads();
    heddle_restore(&context);
    return heddle_clamp_workers(heddle_omp.fair_share && threads > heddle_omp.fair_share ? heddle_omp.fair_share : threads);
}
