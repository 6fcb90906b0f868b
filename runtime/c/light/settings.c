/* The OMP_ variables, and what holds without them. */

/* The values of omp_proc_bind_t. */
enum binding { bind_none, bind_true, bind_master, bind_close, bind_spread };

enum { most_processors = 8192 };
struct processors {
    cpu_set_t sets[most_processors / CPU_SETSIZE];
};

static struct {
    struct processors allowed;
    unsigned processors, cores; /* the second is within the quota */
    struct controls controls;
    int threads_by_level[most_levels], listed_levels;
    int thread_limit, task_priority;
    enum binding binding;
    size_t stack_bytes;
    long spin; /* nanoseconds */
} settings;

/* Each of these moves on over what it accepts, and over blanks. */

RARE bool accept_word(const char **text, const char *word) {
    while (isspace((unsigned char)**text)) ++*text;
    if (strncasecmp(*text, word, strlen(word))) return false;
    for (*text += strlen(word); isspace((unsigned char)**text);) ++*text;
    return true;
}

/* The position of the word in a list that ends with null, from 1; or 0. */
RARE int accept_choice(const char **text, const char *const *words) {
    for (int n = 0; words[n]; n++)
        if (accept_word(text, words[n])) return n + 1;
    return 0;
}
#define ACCEPT_ONE_OF(text, ...) accept_choice(text, (const char *const[]){__VA_ARGS__, NULL})

/* A number up to INT_MAX; or -1. */
RARE int accept_number(const char **text) {
    char *end;
    long number = strtol(*text, &end, 10);
    if (end == *text || number < 0 || number > INT_MAX) return -1;
    *text = end;
    accept_word(text, "");
    return (int)number;
}

/* Each of these changes the settings only if all of the text is right. */

RARE bool read_threads(const char *text) {
    int levels = 0;
    do {
        if (levels == most_levels || (settings.threads_by_level[levels++] = accept_number(&text)) < 1) return false;
    } while (accept_word(&text, ","));
    if (*text) return false;
    settings.listed_levels = levels;
    settings.controls.threads = settings.threads_by_level[0];
    if (levels > 1) settings.controls.active_levels = most_levels;
    return true;
}

RARE bool read_binding(const char *text) {
    static const enum binding bindings[] = {bind_none, bind_true, bind_master, bind_master, bind_close, bind_spread};
    int first = 0, levels = 0;
    do {
        int choice = ACCEPT_ONE_OF(&text, "false", "true", "master", "primary", "close", "spread");
        if (!choice) return false;
        if (!levels++) first = choice;
    } while (accept_word(&text, ","));
    if (*text) return false;
    settings.binding = bindings[first - 1];
    if (levels > 1) settings.controls.active_levels = most_levels;
    return true;
}

RARE bool read_places(const char *text) {
    if (!ACCEPT_ONE_OF(&text, "threads", "cores") || *text) return false;
    settings.binding = bind_true;
    return true;
}

static void set_schedule(struct controls *controls, unsigned schedule, int chunk) {
    controls->schedule = schedule;
    controls->chunk = chunk > 0 ? chunk : (schedule & ~monotonic_schedule) != static_schedule;
}

RARE bool read_schedule(const char *text) {
    int modifier = ACCEPT_ONE_OF(&text, "monotonic", "nonmonotonic");
    if (modifier && !accept_word(&text, ":")) return false;
    unsigned kind = (unsigned)ACCEPT_ONE_OF(&text, "static", "dynamic", "guided", "auto");
    int chunk = accept_word(&text, ",") ? accept_number(&text) : 0;
    if (!kind || chunk < 0 || *text) return false;
    bool monotonic = modifier ? modifier == 1 : kind == static_schedule;
    set_schedule(&settings.controls, kind | (monotonic ? monotonic_schedule : 0), chunk);
    return true;
}

RARE bool read_dynamic(const char *text) {
    int choice = ACCEPT_ONE_OF(&text, "false", "true");
    if (!choice || *text) return false;
    settings.controls.dynamic = choice == 2;
    return true;
}

RARE bool read_nested(const char *text) {
    int choice = ACCEPT_ONE_OF(&text, "false", "true");
    if (!choice || *text) return false;
    settings.controls.active_levels = choice == 2 ? most_levels : 1;
    return true;
}

RARE bool read_levels(const char *text) {
    int levels = accept_number(&text);
    if (levels < 0 || *text) return false;
    settings.controls.active_levels = (unsigned char)least(levels, most_levels);
    return true;
}

RARE bool read_thread_limit(const char *text) {
    int limit = accept_number(&text);
    if (limit < 1 || *text) return false;
    settings.thread_limit = limit;
    return true;
}

RARE bool read_priority(const char *text) {
    int priority = accept_number(&text);
    if (priority < 0 || *text) return false;
    settings.task_priority = priority;
    return true;
}

RARE bool read_stack_size(const char *text) {
    enum { least_bytes = 1 << 17, page = 1 << 16 };
    int number = accept_number(&text), unit = ACCEPT_ONE_OF(&text, "b", "k", "m", "g");
    if (number < 1 || *text) return false;
    size_t bytes = (size_t)number << (unit ? 10 * (unit - 1) : 10);
    settings.stack_bytes = bytes < least_bytes ? least_bytes : (bytes + page - 1) & -(size_t)page;
    return true;
}

RARE bool read_wait_policy(const char *text) {
    int choice = ACCEPT_ONE_OF(&text, "passive", "active");
    if (!choice || *text) return false;
    settings.spin = choice == 2 ? 60000000000 : 0;
    return true;
}

/* A later one has the last word. */
static const struct {
    const char *name;
    bool (*read)(const char *);
    const char *expected;
} variables[] = {
    {"OMP_NUM_THREADS", read_threads, "numbers from 1, with commas between"},
    {"OMP_PLACES", read_places, "threads or cores"},
    {"OMP_PROC_BIND", read_binding, "true, false, primary, close or spread"},
    {"OMP_SCHEDULE", read_schedule, "static, dynamic, guided or auto, and perhaps a comma and a chunk size"},
    {"OMP_DYNAMIC", read_dynamic, "true or false"},
    {"OMP_NESTED", read_nested, "true or false"},
    {"OMP_MAX_ACTIVE_LEVELS", read_levels, "a number"},
    {"OMP_THREAD_LIMIT", read_thread_limit, "a number from 1"},
    {"OMP_MAX_TASK_PRIORITY", read_priority, "a number"},
    {"OMP_STACKSIZE", read_stack_size, "a size such as 16M"},
    {"OMP_WAIT_POLICY", read_wait_policy, "active or passive"},
};

RARE size_t usual_stack_bytes(void) {
    enum { at_least = 8 << 20 }; /* glibc gives only 2 MiB where the limit is lifted */
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes < at_least ? at_least : bytes;
}

RARE void read_settings(void) {
    bool known = !sched_getaffinity(0, sizeof settings.allowed, settings.allowed.sets);
    long quota = quota_of("/proc/self/cgroup", "/sys/fs/cgroup");
    settings.processors = known ? (unsigned)CPU_COUNT_S(sizeof settings.allowed, settings.allowed.sets) : 1;
    settings.cores = (unsigned)least(quota, (long)settings.processors);
    settings.controls = (struct controls){.threads = (int)settings.cores, .schedule = dynamic_schedule, .chunk = 1, .active_levels = 1};
    settings.thread_limit = INT_MAX;
    settings.stack_bytes = usual_stack_bytes();
    settings.spin = 3000000; /* a hundred times what waking a sleeper takes */
    for (size_t n = 0; n < sizeof variables / sizeof *variables; n++) {
        const char *text = getenv(variables[n].name);
        if (text && *text && !variables[n].read(text))
            fprintf(stderr, "heddle: %s=%s is ignored: expected %s\n", variables[n].name, text, variables[n].expected);
    }
}
