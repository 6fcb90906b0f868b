/* Linkage, and what the runtime needs from Linux and glibc.
 *
 * The user's file may define its own `write` or `mmap`, and a call by that name from here would
 * reach it. So the kernel is called directly, which also leaves errno alone. */

/* Each object carries the entries and the state, and the linker keeps one copy. runtime.go puts
 * a hash of this text in place of VERSION, so that different runtimes never mix. */
#define HEDDLE_ENTRY __attribute__((__weak__, __visibility__("default")))
#define HEDDLE_SYMBOL(name) __asm__("heddle.VERSION." name)

/* A reference that is null if nothing defines `name`. Unlike `weak`, it does not weaken the
 * user's own references to that name. */
#define HEDDLE_OPTIONAL(name) __attribute__((__weakref__(name)))

/* The light runtime's entry for regions. A link without that runtime shows the name. */
#define HEDDLE_LIGHT_SHARE "heddle_link_this_with_runtime_light"

/* For what may be shared between threads, at the cost of a wrong time in the trace. The light runtime would take
 * thread-local data for the user's. */
#ifdef HEDDLE_LIGHT
#define HEDDLE_PER_THREAD
#else
#define HEDDLE_PER_THREAD __thread
#endif

/* For what seldom runs. Every user's build compiles it, and optimizing takes most of that time. */
#ifdef __clang__
#define HEDDLE_RARE static __attribute__((__cold__, __noinline__, __optnone__))
#else
#define HEDDLE_RARE static __attribute__((__cold__, __noinline__, __optimize__("O0")))
#endif

struct heddle_timespec {
    long seconds, nanoseconds;
};

extern int *heddle_errno(void) __asm__("__errno_location");
extern int heddle_at_exit(void (*)(void *), void *, void *) __asm__("__cxa_atexit");
extern int heddle_at_quick_exit(void (*)(void *), void *) __asm__("__cxa_at_quick_exit");
extern int heddle_at_fork(void (*)(void), void (*)(void), void (*)(void), void *) __asm__("__register_atfork");
extern int heddle_clock_gettime(int, struct heddle_timespec *) __asm__("clock_gettime");
extern char *heddle_getenv(const char *) __asm__("secure_getenv");
extern void *heddle_this_object __asm__("__dso_handle") __attribute__((__weak__, __visibility__("hidden")));
static void *heddle_dlsym(void *, const char *) HEDDLE_OPTIONAL("dlsym");

#if defined __x86_64__
enum {
    heddle_sys_read = 0,
    heddle_sys_write = 1,
    heddle_sys_close = 3,
    heddle_sys_mmap = 9,
    heddle_sys_munmap = 11,
    heddle_sys_sigprocmask = 14,
    heddle_sys_yield = 24,
    heddle_sys_mincore = 27,
    heddle_sys_madvise = 28,
    heddle_sys_nanosleep = 35,
    heddle_sys_getcwd = 79,
    heddle_sys_setaffinity = 203,
    heddle_sys_getaffinity = 204,
    heddle_sys_openat = 257,
    heddle_sys_getcpu = 309
};

static long heddle_syscall(long number, long a, long b, long c, long d, long e) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = 0;
    __asm__ __volatile__("syscall"
                         : "+a"(number)
                         : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                         : "rcx", "r11", "memory");
    return number;
}
#elif defined __aarch64__
enum {
    heddle_sys_getcwd = 17,
    heddle_sys_openat = 56,
    heddle_sys_close = 57,
    heddle_sys_read = 63,
    heddle_sys_write = 64,
    heddle_sys_nanosleep = 101,
    heddle_sys_setaffinity = 122,
    heddle_sys_getaffinity = 123,
    heddle_sys_yield = 124,
    heddle_sys_sigprocmask = 135,
    heddle_sys_getcpu = 168,
    heddle_sys_munmap = 215,
    heddle_sys_mmap = 222,
    heddle_sys_mincore = 232,
    heddle_sys_madvise = 233
};

static long heddle_syscall(long number, long a, long b, long c, long d, long e) {
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = 0;
    __asm__ __volatile__("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}
#else
#error "the thread runtime supports x86-64 and AArch64"
#endif

/* Zeroed pages, or null. */
HEDDLE_RARE char *heddle_map(long bytes) {
    enum { read_write = 3, private_anonymous = 0x22 };
    long address = heddle_syscall(heddle_sys_mmap, 0, bytes, read_write, private_anonymous, -1);
    return address < 0 ? 0 : (char *)address;
}

HEDDLE_RARE void heddle_unmap(void *address, long bytes) {
    heddle_syscall(heddle_sys_munmap, (long)address, bytes, 0, 0, 0);
}

/* Negative on failure. */
HEDDLE_RARE long heddle_open(const char *path, long mode) {
    enum { working_directory = -100, close_on_exec = 02000000 };
    return heddle_syscall(heddle_sys_openat, working_directory, (long)path, mode | close_on_exec, 0666, 0);
}

HEDDLE_RARE void heddle_close(long file) { heddle_syscall(heddle_sys_close, file, 0, 0, 0, 0); }

/* The coarse clock is the wall clock at the kernel's last tick. Reading it does not stall the processor. */
enum heddle_clock { heddle_wall_clock = 1, heddle_thread_clock = 3, heddle_coarse_clock = 6 };

/* Nanoseconds. */
static long heddle_now(enum heddle_clock clock) {
    struct heddle_timespec now = {0, 0};
    heddle_clock_gettime((int)clock, &now);
    return now.seconds * 1000000000 + now.nanoseconds;
}

typedef void (*heddle_function)(void);

/* A function of `library`, or with a null library of the process. Null if there is none. */
HEDDLE_RARE heddle_function heddle_find(void *library, const char *name) {
    return heddle_dlsym ? __extension__(heddle_function) heddle_dlsym(library, name) : 0;
}

/* Loads a library for good. Naming dlopen would draw a warning from a static link, where this
 * gives null instead. */
HEDDLE_RARE void *heddle_load(const char *name, int only_if_loaded) {
    enum { lazy = 1, no_load = 4, no_delete = 0x1000 };
    void *(*load)(const char *, int) = (void *(*)(const char *, int))heddle_find(0, "dlopen");
    return load ? load(name, lazy | no_delete | (only_if_loaded ? no_load : 0)) : 0;
}

enum heddle_mask_change { heddle_block = 0, heddle_set_mask = 2 };

/* All but SIGILL to SIGFPE, SIGSEGV, SIGSYS and glibc's own two. Signal n is bit n - 1. */
static const unsigned long heddle_asynchronous = ~(0x1fUL << 3 | 1UL << 10 | 7UL << 30);

HEDDLE_RARE void heddle_mask_signals(enum heddle_mask_change change, const unsigned long *mask, unsigned long *old) {
    heddle_syscall(heddle_sys_sigprocmask, change, (long)mask, (long)old, sizeof *mask, 0);
}
