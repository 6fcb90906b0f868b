/* What generated code calls to run a region on devices. It follows the texts of the thread runtime and of remote/.
 *
 * A run opens with the region's arrays, launches kernels, and closes. The runtime decides what lies
 * on which device, and moves it. An entry that returns 0 has ended the run and changed nothing that
 * the program can see, so the loop can still run on the host. A failure after such a change ends the program. */

enum { heddle_most_devices = 16, heddle_most_uses = 48 };

/* What some devices cannot do as the host does. */
enum { heddle_doubles = 1, heddle_tiny_floats = 2, heddle_exact_float_division = 4 };

/* The kernels of one region, in static storage. */
struct heddle_program {
    const char *source, *options;
    int needs;
    int broken, built; /* from here on the runtime's; starts as zeros */
    void *modules[heddle_most_devices];
};

/* A scalar argument. Narrow integers are the first bytes of `whole`. */
union heddle_value {
    long whole;
    double real;
    float single;
    __extension__ double _Complex pair; /* only for the host */
};

/* A kernel takes its values; the two ends of each axis; for each use a pointer, an offset and all
 * strides but the last, in elements; and memory for the results and then the scratch of its threads. */
struct heddle_kernel {
    const char *name;
    const char *value_bytes; /* a digit for each value */
    int axes, uses;
    int group;        /* threads in a group */
    int cooperative;  /* a whole group, and not one thread, runs each step of the axes */
    int ordered;      /* the parts of the last axis update the same elements, in order */
    int result_bytes; /* that each thread returns */
    /* Fills in the uses, which start as zeros, for a part of the axes. Unless it is careful, some boxes may be very large. */
    void (*measure)(const union heddle_value *values, const struct heddle_box *part, int careful, struct heddle_use *uses);
    /* Runs a part on the host's own memory. */
    void (*on_host)(const union heddle_value *values, const struct heddle_box *part, char *results, char *scratch);
    void *functions[heddle_most_devices]; /* the runtime's; start null */
};

/* One start of a kernel. */
struct heddle_launch {
    char *results; /* those of all threads, in order, until the next launch; starts null */
    struct heddle_box axes;
    long steps[heddle_most_dims]; /* the iterations of each axis that one thread, or group, runs */

    /* The rest is the runtime's. */
    struct heddle_kernel *kernel;
    const union heddle_value *values;
    long scratch_bytes, work;
};

/* Work is counted in the planner's simple operations. */
struct heddle_estimate {
    long on_host;   /* what the launches would take one processor */
    long on_device; /* what they take there, with the waits and the serial work between them */
    long launches;
    int always;  /* --ignore-cost */
    int flushes; /* the user's flags let tiny numbers become zero, or not */
};

/* A constructor calls this. If it is certain that a device will be used, it starts that beside the program. */
HEDDLE_ENTRY void heddle_device_prepare(int always) HEDDLE_REMOTE_SYMBOL("prepare");

/* Whether there may be a device. It waits for one that is starting. */
HEDDLE_ENTRY int heddle_device_possible(void) HEDDLE_REMOTE_SYMBOL("possible");

/* Whether threads should leave so much work to the regions within it, which may run on a device. */
HEDDLE_ENTRY int heddle_device_wants(long work) HEDDLE_REMOTE_SYMBOL("wants");

HEDDLE_ENTRY int heddle_device_open(struct heddle_team *team, struct heddle_program *program, struct heddle_array *arrays,
                                    long count, const struct heddle_estimate *estimate) HEDDLE_REMOTE_SYMBOL("open");

/* Each thread gets scratch_bytes. `work` is that of the whole launch. */
HEDDLE_ENTRY int heddle_device_launch(struct heddle_launch *launch, struct heddle_kernel *kernel, const union heddle_value *values,
                                      long scratch_bytes, long work) HEDDLE_REMOTE_SYMBOL("launch");

/* These stand before and after host code that touches what kernels write, or writes anything. */
HEDDLE_ENTRY int heddle_device_fetch(struct heddle_use *uses, long count) HEDDLE_REMOTE_SYMBOL("fetch");
HEDDLE_ENTRY int heddle_device_update(struct heddle_use *uses, long count) HEDDLE_REMOTE_SYMBOL("update");

/* Brings the host's memory up to date, and ends the run. */
HEDDLE_ENTRY int heddle_device_close(void) HEDDLE_REMOTE_SYMBOL("close");

/* Ends the run and drops its results. It returns 0. */
HEDDLE_ENTRY int heddle_device_abandon(void) HEDDLE_REMOTE_SYMBOL("abandon");

HEDDLE_INLINE void heddle_set_axis(struct heddle_launch *launch, int axis, long lo, long hi, long step) {
    heddle_bound(&launch->axes, axis, lo, hi - 1);
    launch->steps[axis] = step;
}
