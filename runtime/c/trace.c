/* HEDDLE_TRACE: one JSON line for each region and way it ran.
 *
 * A process can hold several copies of this state, as when a plug-in cannot see the program's
 * symbols. So each copy empties the file when it starts, and appends to it at exit. */

enum heddle_way { heddle_ran_serial, heddle_ran_openmp, heddle_ran_cuda, heddle_ran_opencl, heddle_ran_mpi, heddle_ways };

struct heddle_tally {
    long calls, nanoseconds, bytes_moved, device_bytes, root_bytes, rank_bytes, copying, starting, operations, bytes;
};

/* It holds its own text, since the region's library may be unloaded before exit. */
struct heddle_record {
    struct heddle_record *next;
    struct heddle_tally ways[heddle_ways];
    char *text, *end; /* the start of the JSON line, with room for the rest */
};

enum { heddle_path_max = 4096, heddle_line_room = 768 };

struct heddle_trace {
    int on;
    struct heddle_record *records;
    char path[heddle_path_max];
};

HEDDLE_ENTRY struct heddle_trace heddle_trace HEDDLE_SYMBOL("trace");

HEDDLE_RARE long heddle_length(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

HEDDLE_RARE char *heddle_put(char *out, const char *text) {
    while (*text) *out++ = *text++;
    return out;
}

/* Writes `value` with at least `digits` digits. */
HEDDLE_RARE char *heddle_put_number(char *out, unsigned long value, int digits) {
    if (value > 9 || digits > 1) out = heddle_put_number(out, value / 10, digits - 1);
    *out = (char)('0' + value % 10);
    return out + 1;
}

/* The length of the well-formed multibyte UTF-8 sequence at `s`, or 0. */
HEDDLE_RARE int heddle_utf8_length(const unsigned char *s) {
    int length = s[0] < 0xc2 ? 0 : s[0] < 0xe0 ? 2 : s[0] < 0xf0 ? 3 : s[0] < 0xf5 ? 4 : 0, i;
    int low = s[0] == 0xe0 ? 0xa0 : s[0] == 0xf0 ? 0x90 : 0x80;
    int high = s[0] == 0xed ? 0x9f : s[0] == 0xf4 ? 0x8f : 0xbf;
    if (s[1] < low || s[1] > high) return 0;
    for (i = 2; i < length; i++)
        if ((s[i] & 0xc0) != 0x80) return 0;
    return length;
}

/* Writes the inside of a JSON string: at most six bytes for each of `text`. */
HEDDLE_RARE char *heddle_put_escaped(char *out, const char *text) {
    while (*text) {
        unsigned char byte = (unsigned char)*text;
        int length = byte < 0x80 ? 1 : heddle_utf8_length((const unsigned char *)text);
        if (length == 0) {
            out = heddle_put(out, "\\ufffd");
            text++;
        } else if (byte < ' ' || byte == '"' || byte == '\\') {
            out = heddle_put(out, "\\u00");
            *out++ = (char)('0' + byte / 16);
            *out++ = "0123456789abcdef"[byte % 16];
            text++;
        } else {
            while (length--) *out++ = *text++;
        }
    }
    return out;
}

HEDDLE_RARE int heddle_same_text(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

/* Regions at one place share a record: those of a header's function, or of a reloaded library. */
HEDDLE_RARE struct heddle_record *heddle_find_record(const struct heddle_region *region) {
    long bytes = heddle_line_room + 6 * (heddle_length(region->file) + heddle_length(region->function));
    struct heddle_record *record = (struct heddle_record *)(void *)heddle_map(bytes), *other;
    struct heddle_record **link = &heddle_trace.records;
    char *out;
    if (!record) return 0;
    record->text = (char *)(record + 1);
    out = heddle_put_escaped(heddle_put(record->text, "{\"file\":\""), region->file);
    out = heddle_put_number(heddle_put(out, "\",\"line\":"), (unsigned)region->line, 1);
    out = heddle_put_number(heddle_put(out, ",\"end_line\":"), (unsigned)region->end_line, 1);
    record->end = heddle_put_escaped(heddle_put(out, ",\"function\":\""), region->function);
    for (;; link = &other->next) {
        other = 0;
        if (__atomic_compare_exchange_n(link, &other, record, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return record;
        if (heddle_same_text(other->text, record->text)) break;
    }
    heddle_unmap(record, bytes);
    return other;
}

/* Counts a run that began at `start` and ends now. The user's own loop has no team. */
HEDDLE_ENTRY void heddle_count_run(struct heddle_region *region, long start, const struct heddle_team *team) HEDDLE_SYMBOL("count");
HEDDLE_ENTRY void heddle_count_run(struct heddle_region *region, long start, const struct heddle_team *team) {
    long nanoseconds = heddle_now(heddle_wall_clock) - start;
    struct heddle_record *record = (struct heddle_record *)__atomic_load_n(&region->record, __ATOMIC_ACQUIRE);
    struct heddle_tally *tally;
    if (!record) {
        record = heddle_find_record(region);
        if (!record) return;
        __atomic_store_n(&region->record, (void *)record, __ATOMIC_RELEASE);
    }
    tally = &record->ways[team ? team->way : heddle_ran_serial];
    __atomic_fetch_add(&tally->calls, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally->nanoseconds, nanoseconds, __ATOMIC_RELAXED);
    if (team && team->operations + team->bytes) {
        __atomic_fetch_add(&tally->operations, team->operations, __ATOMIC_RELAXED);
        __atomic_fetch_add(&tally->bytes, team->bytes, __ATOMIC_RELAXED);
    }
    if (team && team->way > heddle_ran_openmp) {
        __atomic_fetch_add(&tally->bytes_moved, team->bytes_moved, __ATOMIC_RELAXED);
        __atomic_fetch_add(&tally->copying, team->copying, __ATOMIC_RELAXED);
        __atomic_fetch_add(&tally->starting, team->starting, __ATOMIC_RELAXED);
        __atomic_fetch_add(&tally->root_bytes, team->root_bytes, __ATOMIC_RELAXED);
        __atomic_fetch_add(&tally->rank_bytes, team->rank_bytes, __ATOMIC_RELAXED);
        if (team->device_bytes > __atomic_load_n(&tally->device_bytes, __ATOMIC_RELAXED))
            __atomic_store_n(&tally->device_bytes, team->device_bytes, __ATOMIC_RELAXED);
    }
}

/* These bracket the user's own loop where a region does not run.
 * They cost a load and a branch when HEDDLE_TRACE is unset. */
static __inline__ __attribute__((__always_inline__, __unused__)) long heddle_serial_start(void) {
    return __builtin_expect(heddle_trace.on, 0) ? heddle_now(heddle_wall_clock) : 0;
}

static __inline__ __attribute__((__always_inline__, __unused__)) void heddle_serial_stop(struct heddle_region *region,
                                                                                       long start) {
    if (__builtin_expect(start != 0, 0)) heddle_count_run(region, start, 0);
}

HEDDLE_RARE void heddle_write(long file, const char *text, const char *end) {
    enum { interrupted = -4 };
    while (text < end) {
        long written = heddle_syscall(heddle_sys_write, file, (long)text, end - text, 0, 0);
        if (written > 0) text += written;
        else if (written != interrupted) return;
    }
}

enum heddle_open_mode { heddle_truncate = 01000, heddle_append = 02000 };

/* Negative on failure. */
HEDDLE_RARE long heddle_open_trace(enum heddle_open_mode mode) {
    enum { write_create = 0101 };
    return heddle_open(heddle_trace.path, write_create | (long)mode);
}

HEDDLE_RARE unsigned long heddle_count_of(const long *count) { return (unsigned long)__atomic_load_n(count, __ATOMIC_RELAXED); }

HEDDLE_RARE char *heddle_put_seconds(char *out, const long *nanoseconds) {
    unsigned long time = heddle_count_of(nanoseconds);
    return heddle_put_number(heddle_put(heddle_put_number(out, time / 1000000000, 1), "."), time % 1000000000, 9);
}

HEDDLE_RARE void heddle_write_line(long file, struct heddle_record *record, int way) {
    static const char names[heddle_ways][8] = {"serial", "openmp", "cuda", "opencl", "mpi"};
    const struct heddle_tally *tally = &record->ways[way];
    unsigned long calls = heddle_count_of(&tally->calls);
    char *out;
    if (!calls) return;
    out = heddle_put(heddle_put(record->end, "\",\"ran\":\""), names[way]);
    out = heddle_put_number(heddle_put(out, "\",\"calls\":"), calls, 1);
    out = heddle_put_seconds(heddle_put(out, ",\"seconds\":"), &tally->nanoseconds);
    out = heddle_put_number(heddle_put(out, ",\"bytes_moved\":"), heddle_count_of(&tally->bytes_moved), 1);
    out = heddle_put_number(heddle_put(out, ",\"peak_device_bytes\":"), heddle_count_of(&tally->device_bytes), 1);
    if (way > heddle_ran_openmp) {
        out = heddle_put_seconds(heddle_put(out, ",\"copy_seconds\":"), &tally->copying);
        out = heddle_put_seconds(heddle_put(out, ",\"start_seconds\":"), &tally->starting);
    }
    if (way == heddle_ran_mpi) {
        out = heddle_put_number(heddle_put(out, ",\"root_bytes\":"), heddle_count_of(&tally->root_bytes), 1);
        out = heddle_put_number(heddle_put(out, ",\"rank_bytes\":"), heddle_count_of(&tally->rank_bytes), 1);
    }
    if (heddle_count_of(&tally->operations) + heddle_count_of(&tally->bytes)) {
        out = heddle_put_number(heddle_put(out, ",\"operations\":"), heddle_count_of(&tally->operations), 1);
        out = heddle_put_number(heddle_put(out, ",\"bytes\":"), heddle_count_of(&tally->bytes), 1);
    }
    heddle_write(file, record->text, heddle_put(out, "}\n"));
}

HEDDLE_RARE void heddle_write_trace(void *unused) {
    struct heddle_record *record = __atomic_load_n(&heddle_trace.records, __ATOMIC_ACQUIRE);
    long file = heddle_trace.on ? heddle_open_trace(heddle_append) : -1;
    int way;
    (void)unused;
    if (file < 0) return;
    for (; record; record = __atomic_load_n(&record->next, __ATOMIC_ACQUIRE))
        for (way = 0; way < heddle_ways; way++) heddle_write_line(file, record, way);
    heddle_close(file);
}

/* The exit handler must outlive a dlclose of the library that holds it. */
HEDDLE_RARE void heddle_stay_loaded(void) {
    const char *info[4] = {0, 0, 0, 0}; /* a Dl_info, which starts with the file's name */
    int (*describe)(void *, const char **) = (int (*)(void *, const char **))heddle_find(0, "dladdr");
    int is_library = &heddle_this_object && heddle_this_object;
    if (is_library && describe && describe(&heddle_this_object, info)) heddle_load(info[0], 1);
}

/* Makes the path absolute, as the program may change directory, and empties the file. */
HEDDLE_RARE int heddle_create_trace(const char *name) {
    char *out = heddle_trace.path;
    long file;
    if (*name != '/') {
        long length = heddle_syscall(heddle_sys_getcwd, (long)out, heddle_path_max, 0, 0, 0);
        if (length > 0) out = heddle_put(out + length - 1, "/");
    }
    if (out - heddle_trace.path + heddle_length(name) >= heddle_path_max) return 0;
    heddle_put(out, name);
    file = heddle_open_trace(heddle_truncate);
    if (file >= 0) heddle_close(file);
    return file >= 0;
}

HEDDLE_RARE void heddle_start_trace(void) {
    static const char complaint[] = "HEDDLE_TRACE names a file that cannot be written\n";
    const char *name = heddle_getenv("HEDDLE_TRACE");
    if (!name || !*name) return;
    if (!heddle_create_trace(name)) {
        heddle_write(2, complaint, complaint + sizeof complaint - 1);
        return;
    }
    heddle_stay_loaded();
    heddle_at_exit(heddle_write_trace, 0, 0);
    heddle_trace.on = 1;
}
