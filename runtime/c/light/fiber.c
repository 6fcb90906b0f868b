/* Stacks, and switching between them. */

/* Pushes the registers that a callee must keep, goes on at `to`, and only then stores where it left off.
 * A new fiber gets `next` as its argument. */
void switch_stack(_Atomic(void *) *saved, void *to, struct context *next) __asm__("heddle.switch_stack") __attribute__((visibility("hidden")));

#ifdef __x86_64__
enum { saved_words = 8, return_word = 6 }; /* the last is a null return address, which ends a backtrace */
#define SWITCH_STACK \
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n" \
    "mov %rsp, %rax; mov %rsi, %rsp; mov %rax, (%rdi)\n" \
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n" \
    "mov %rdx, %rdi; ret\n"
#else
enum { saved_words = 20, return_word = 1 };
#define SWITCH_STACK \
    "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]\n" \
    "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]; stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]\n" \
    "stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n" \
    "mov x3, sp; mov sp, x1; stlr x3, [x0]\n" \
    "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]; ldp x25, x26, [sp, 64]\n" \
    "ldp x27, x28, [sp, 80]; ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]\n" \
    "ldp d14, d15, [sp, 144]; ldp x29, x30, [sp], 160\n" \
    "mov x0, x2; ret\n"
#endif

__asm__(".pushsection .text; .p2align 4; .type heddle.switch_stack, %function\n"
        "heddle.switch_stack:\n" SWITCH_STACK ".size heddle.switch_stack, . - heddle.switch_stack; .popsection");

/* A frame with large arrays can step over a small guard. This one takes only addresses. */
enum { guard_bytes = 1 << 20 };

static size_t mapped_bytes(void) { return guard_bytes + settings.stack_bytes; }

/* The fiber's context lies at the top of its stack. */
RARE struct context *map_fiber(struct group *group) {
    int error = *heddle_errno(), access = PROT_READ | PROT_WRITE | (load(group->executable_stack) ? PROT_EXEC : 0);
    char *mapping = mmap(NULL, mapped_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping + guard_bytes, settings.stack_bytes, access))
        fail("cannot map a stack of %zu bytes for an OpenMP thread; lower OMP_STACKSIZE or the number of threads", settings.stack_bytes);
    size_t skew = 64 * hash((uintptr_t)mapping, 6); /* or all tops would fall in the same sets of the cache */
    struct context *fiber = (struct context *)(mapping + mapped_bytes() - skew) - 1;
    fiber->top = (char *)((uintptr_t)fiber & -(uintptr_t)16);
    fiber->mapping = mapping;
    fiber->next_mapped = atomic_exchange(&group->fibers, fiber);
    *heddle_errno() = error;
    return fiber;
}

static struct context *new_fiber(struct worker *worker, void (*start)(struct context *)) {
    struct context *fiber = worker->spare;
    if (fiber) worker->spare = fiber->next;
    else fiber = map_fiber(worker->group);
    uintptr_t *words = (uintptr_t *)fiber->top - saved_words;
    memset(words, 0, saved_words * sizeof *words);
    words[return_word] = (uintptr_t)start;
    fiber->worker = worker;
    store(fiber->saved, words);
    return fiber;
}

/* Returns when another context switches back. */
static void switch_to(struct context *me, struct context *next) {
    struct worker *worker = me->worker;
    void *to = load(next->saved);
    heddle_save(&me->state);
    store(next->saved, NULL);
    store(worker->switches, load(worker->switches) + 1);
    switch_stack(&me->saved, to, next);
    *me->worker->current = me->thread;
    heddle_restore(&me->state);
}

static void set_thread(struct context *context, struct thread *thread) { *context->worker->current = context->thread = thread; }
