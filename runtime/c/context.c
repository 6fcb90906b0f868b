/* The state of a thread that a loop can see: errno and the floating-point environment. */

struct heddle_float_env {
    unsigned long modes; /* rounding, flushing and traps */
    unsigned long flags; /* exceptions raised; the union of two sets is their `|` */
};

#if defined __x86_64__
/* `modes` is the x87 control word above MXCSR. fetestexcept reads the union of both units' flags,
 * so those of the x87 are put back in MXCSR, where setting one cannot trap. */
enum { heddle_flag_bits = 0x3f, heddle_traps_off = 0x1f80, heddle_traps_on = 0 };

static struct heddle_float_env heddle_get_float_env(void) {
    struct heddle_float_env env;
    unsigned sse = 0;
    unsigned short control = 0, status = 0;
    __asm__ __volatile__("stmxcsr %0\n\tfnstcw %1\n\tfnstsw %2" : "=m"(sse), "=m"(control), "=a"(status) : : "memory");
    env.modes = (unsigned long)control << 32 | (sse & ~(unsigned)heddle_flag_bits);
    env.flags = (sse | status) & heddle_flag_bits;
    return env;
}

static void heddle_write_float_env(struct heddle_float_env env) {
    unsigned sse = (unsigned)(env.modes | env.flags);
    unsigned short control = (unsigned short)(env.modes >> 32);
    __asm__ __volatile__("fnclex\n\tfldcw %0\n\tldmxcsr %1" : : "m"(control), "m"(sse) : "memory");
}
#else
enum { heddle_traps_off = 0, heddle_traps_on = 0x9f00 };

static struct heddle_float_env heddle_get_float_env(void) {
    struct heddle_float_env env;
    __asm__ __volatile__("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(env.modes), "=r"(env.flags) : : "memory");
    return env;
}

static void heddle_write_float_env(struct heddle_float_env env) {
    __asm__ __volatile__("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(env.modes), "r"(env.flags) : "memory");
}
#endif

/* Turns traps off, and returns the environment as it was. */
static __attribute__((__unused__)) struct heddle_float_env heddle_hold_float_env(void) {
    struct heddle_float_env env = heddle_get_float_env(), held = env;
    held.modes = (env.modes | heddle_traps_off) & ~(unsigned long)heddle_traps_on;
    heddle_write_float_env(held);
    return env;
}

struct heddle_context {
    struct heddle_float_env env;
    int error;
};

static void heddle_save(struct heddle_context *context) {
    context->env = heddle_get_float_env();
    context->error = *heddle_errno();
}

/* Writing the environment stalls the processor, and it has seldom changed. */
static void heddle_restore(const struct heddle_context *context) {
    struct heddle_float_env now = heddle_get_float_env();
    if (now.modes != context->env.modes || now.flags != context->env.flags) heddle_write_float_env(context->env);
    *heddle_errno() = context->error;
}
