/* Memory that lasts as long as its group, and the end of a program that can get none. */

RARE __attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("heddle: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Zeroed memory. It leaves errno alone. */
static void *allocate(size_t bytes, size_t alignment) {
    int error = *heddle_errno();
    void *memory;
    if (posix_memalign(&memory, alignment < 16 ? 16 : alignment, bytes)) fail("out of memory for OpenMP");
    *heddle_errno() = error;
    return memset(memory, 0, bytes);
}

struct block {
    struct block *next;
    OWN_LINE char bytes[];
};

RARE void *keep(struct group *group, size_t bytes) {
    struct block *block = allocate(sizeof *block + bytes, _Alignof(struct block));
    block->next = atomic_exchange(&group->blocks, block);
    return block->bytes;
}

static unsigned hash(uintptr_t key, int bits) { return (unsigned)(key * 0x9e3779b97f4a7c15 >> (64 - bits)); }
