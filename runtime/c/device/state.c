/* The state of the device runtime, and failures. */

enum { heddle_text_room = 256 };
enum heddle_queue { heddle_kernel_queue, heddle_copy_queue };

/* A box of an array, packed in one device's memory. Between launches every piece is up to date. */
struct heddle_piece {
    struct heddle_piece *next;
    struct heddle_device *device;
    struct heddle_array *array; /* null if the memory is spare */
    struct heddle_box box, dirty; /* `dirty` holds all that the host lacks */
    void *memory;
    long bytes;
    long stamp;  /* of the last round that used it */
    long ticket; /* the number of the last kernel that used it */
};

struct heddle_device {
    void *id, *context, *queues[2];
    char name[heddle_text_room];
    char identity[heddle_text_room]; /* what compiled kernels depend on, beside the name */
    const char *unfit;               /* why it cannot be used, or null */
    int lacks;                       /* of a program's needs */
    int is_gpu;
    long memory, largest; /* bytes that may be used, in all and in one block */

    long allocated, live; /* bytes with and without the spare pieces */
    long started, finished; /* kernels */
    char *staging[2];       /* pinned memory, which copies pass through in turn */
    struct heddle_piece *pieces;
};

/* The share of a launch that one device runs. */
struct heddle_part {
    struct heddle_device *device;
    struct heddle_box axes;
    struct heddle_use uses[heddle_most_uses];
    struct heddle_piece *pieces[heddle_most_uses], *own;
};

/* A thread that starts the devices while the program sets up its data. */
struct heddle_starter {
    int (*create)(unsigned long *, const void *, void *(*)(void *), void *);
    int (*join)(unsigned long, void **);
    int (*at_thread_exit)(void (*)(void *), void *, void *);
    unsigned long thread;
    int running, awaited;
};

enum heddle_device_status { heddle_unsought, heddle_found, heddle_opened, heddle_unavailable };

struct heddle_gpu {
    int status;
    int held; /* by the one thread that has a run open; guards the rest */
    int process;
    int used; /* a run has asked for the devices, so their start is paid for */
    struct heddle_starter starter;
    long cap;     /* HEDDLE_DEVICE_MEMORY, or 0 */
    long forgone; /* work that a device would have saved, had it been ready */
    long known, chosen;
    struct heddle_device devices[heddle_most_devices], *choice[heddle_most_devices];
    const char *failure; /* what could not be done */
    long failure_code;

    /* The open run. */
    struct heddle_team *team;
    struct heddle_program *program;
    struct heddle_array *arrays;
    long array_count;
    int resident; /* all its arrays fit on its one device */
    int changed;  /* it has changed memory that the program can see */
    int always, launched;
    long stamp, turn;
    char *results;
    struct heddle_part parts[heddle_most_devices];
};

HEDDLE_ENTRY struct heddle_gpu heddle_gpu HEDDLE_REMOTE_SYMBOL("state");

/* Whether a driver's call succeeded. If not, it records what could not be done. */
HEDDLE_RARE int heddle_did(const char *what, long code) {
    if (code) {
        heddle_gpu.failure = what;
        heddle_gpu.failure_code = code;
    }
    return !code;
}

/* Whether the host computes as a device does: it rounds to nearest, traps nothing, and keeps tiny numbers unless it need not. */
HEDDLE_RARE int heddle_has_plain_modes(struct heddle_float_env env, int flushes) {
#ifdef __x86_64__
    const unsigned long plain = 0x1f80, flushing = 0x8040;
#else
    const unsigned long plain = 0, flushing = 1UL << 24;
#endif
    return (env.modes & 0xffffffff & ~(flushes ? flushing : 0)) == plain;
}

/* Whether HEDDLE_STRICT asks that a device's failures be shown, and be fatal. */
HEDDLE_RARE int heddle_strict(void) {
    const char *value = heddle_getenv("HEDDLE_STRICT");
    return value && heddle_same_text(value, "1");
}

/* What cuda.c and opencl.c each define. A function returns 0 or null on failure, which it records. */

/* Lists the devices, with their names, kinds and sizes. */
HEDDLE_RARE long heddle_driver_list(struct heddle_device *devices);
HEDDLE_RARE int heddle_driver_open(struct heddle_device *device);
HEDDLE_RARE char *heddle_driver_pin(struct heddle_device *device, long bytes);
/* Returns a module. If `binary` is given, it may get what heddle_driver_load takes, to be freed. */
HEDDLE_RARE void *heddle_driver_compile(struct heddle_device *device, const struct heddle_program *program, char **binary,
                                        long *bytes);
HEDDLE_RARE void *heddle_driver_load(struct heddle_device *device, const struct heddle_program *program,
                                     const char *binary, long bytes);
HEDDLE_RARE void *heddle_driver_function(struct heddle_device *device, void *module, const char *name);
HEDDLE_RARE void *heddle_driver_allocate(struct heddle_device *device, long bytes);
HEDDLE_RARE void heddle_driver_free(struct heddle_device *device, void *memory);
/* These three only start their work, in order within each queue. */
HEDDLE_RARE int heddle_driver_send(struct heddle_device *device, void *memory, long offset, const char *from, long bytes);
HEDDLE_RARE int heddle_driver_fetch(struct heddle_device *device, void *memory, long offset, char *to, long bytes);
HEDDLE_RARE int heddle_driver_launch(struct heddle_device *device, void *function, long groups, long group, long count,
                                     void **arguments, const long *sizes);
HEDDLE_RARE int heddle_driver_finish(struct heddle_device *device, enum heddle_queue queue);
