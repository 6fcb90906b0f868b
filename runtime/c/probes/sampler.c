/* Preloaded by `heddle profile`. It samples the stack of a process's first thread, and at exit writes that
 * and the process's use of the machine to a file in the directory that HEDDLE_SAMPLES names.
 *
 * The clock is the thread's own, so the signal never interrupts a call that sleeps. */
#define _GNU_SOURCE
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    own_frames = 2, /* the handler, and the kernel's return from it */
    most_frames = 40,
    most_stacks = 1 << 16,
    slots = 2 * most_stacks,
    period = 1000000 /* nanoseconds; the kernel's tick may be longer */
};

struct stack {
    long nanoseconds;
    void *frames[own_frames + most_frames];
};

static struct stack stacks[most_stacks];
static int table[slots], stack_count; /* the table has 1 + an index */
static long last;
static pid_t sampled;
static timer_t timer;
static char path[PATH_MAX];

static long thread_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void sample(int signal) {
    int error = errno, *slot;
    struct stack now = {thread_time() - last, {0}};
    unsigned long hash = 0;
    (void)signal;
    last += now.nanoseconds;
    for (int n = backtrace(now.frames, own_frames + most_frames); n--;) hash = (hash + (unsigned long)now.frames[n]) * 0x9e3779b97f4a7c15;
    for (hash >>= 32; *(slot = &table[hash % slots]) && memcmp(stacks[*slot - 1].frames, now.frames, sizeof now.frames); hash++) continue;
    if (*slot) {
        stacks[*slot - 1].nanoseconds += now.nanoseconds;
    } else if (stack_count < most_stacks) {
        stacks[stack_count] = now;
        *slot = ++stack_count;
    }
    errno = error;
}

static int is_other_rank(const char *variable) { return getenv(variable) && atoi(getenv(variable)) != 0; }

__attribute__((constructor)) static void start(void) {
    struct sigaction action = {.sa_handler = sample, .sa_flags = SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
    struct itimerspec every = {{0, period}, {0, period}};
    void *frame;
    int error = errno;
    if (!getenv("HEDDLE_SAMPLES") || is_other_rank("OMPI_COMM_WORLD_RANK") || is_other_rank("PMI_RANK")) {
        unsetenv("HEDDLE_TRACE");
        return;
    }
    /* Each process would empty a trace that they shared. */
    snprintf(path, sizeof path, "%s/%d.trace", getenv("HEDDLE_SAMPLES"), getpid());
    setenv("HEDDLE_TRACE", path, 1);
    strcpy(strrchr(path, '.'), ".use");
    backtrace(&frame, 1); /* the first call loads a library, which a handler must not */
    last = thread_time();
    if (!sigaction(SIGPROF, &action, 0) && !timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) && !timer_settime(timer, 0, &every, 0))
        sampled = getpid();
    errno = error;
}

static long nanoseconds(struct timeval t) { return t.tv_sec * 1000000000 + t.tv_usec * 1000; }

static FILE *out;
static char program[PATH_MAX];

/* Writes the frame for an address, if it lies in the file. */
static int write_frame(struct dl_phdr_info *file, size_t size, void *address) {
    unsigned long offset = (unsigned long)address - file->dlpi_addr;
    (void)size;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz)
            return fprintf(out, " %lx %s\n", offset, *file->dlpi_name ? file->dlpi_name : program);
    return 0;
}

/* The first line is: system time, page faults, bytes in a page, peak bytes. Each stack then has a line with its time,
 * and one for each frame: a blank, the address within its file, and the file's name. */
__attribute__((destructor)) static void finish(void) {
    struct rusage use;
    if (sampled != getpid()) return;
    timer_delete(timer);
    if (getrusage(RUSAGE_SELF, &use) || readlink("/proc/self/exe", program, sizeof program - 1) < 0 || !(out = fopen(path, "w"))) return;
    fprintf(out, "%ld %ld %d %ld\n", nanoseconds(use.ru_stime), use.ru_minflt + use.ru_majflt, getpagesize(), use.ru_maxrss * 1024);
    for (const struct stack *s = stacks; s < stacks + stack_count; s++) {
        fprintf(out, "%ld\n", s->nanoseconds);
        for (int n = own_frames; n < own_frames + most_frames && s->frames[n]; n++)
            dl_iterate_phdr(write_frame, (char *)s->frames[n] - (n > own_frames)); /* a call lies before the address that it returns to */
    }
    fclose(out);
}
