/* The other omp_ calls. Fortran's names end in an underscore, and those for 8-byte arguments in _8_. */

static struct controls *controls(void) { return &self()->frame->controls; }

/* The settings are read at the first call of any kind. */
static __typeof__(settings) *known_settings(void) { return self(), &settings; }

#define QUERY(type, name, value) \
    static type get_##name(void) { return value; } \
    IN_BOTH_LANGUAGES(name, get_##name)

QUERY(int, omp_get_thread_num, current ? (int)current->id : 0)
QUERY(int, omp_get_num_threads, current ? (int)load(current->team->size) : 1)
QUERY(int, omp_get_level, current ? (int)current->team->level : 0)
QUERY(int, omp_get_active_level, current ? (int)current->team->active_level : 0)
QUERY(int, omp_in_parallel, get_omp_get_active_level() > 0)
QUERY(int, omp_in_final, current && current->frame->final)
QUERY(int, omp_get_max_threads, controls()->threads)
QUERY(int, omp_get_dynamic, controls()->dynamic)
QUERY(int, omp_get_max_active_levels, controls()->active_levels)
QUERY(int, omp_get_nested, controls()->active_levels > 1 && controls()->active_levels > get_omp_get_active_level())
QUERY(int, omp_get_supported_active_levels, most_levels)
QUERY(int, omp_get_num_procs, (int)known_settings()->processors)
QUERY(int, omp_get_thread_limit, known_settings()->thread_limit)
QUERY(int, omp_get_max_task_priority, known_settings()->task_priority)
QUERY(int, omp_get_proc_bind, (int)known_settings()->binding)
QUERY(int, omp_get_cancellation, false)
QUERY(int, omp_get_num_devices, 0)
QUERY(int, omp_is_initial_device, true)
QUERY(double, omp_get_wtime, 1e-9 * (double)heddle_now(heddle_wall_clock))
QUERY(double, omp_get_wtick, 1e-9)

static int narrowed(int64_t n) { return n > INT_MAX ? INT_MAX : n < INT_MIN ? INT_MIN : (int)n; }

#define SETTER(name, statement) \
    EXPORT void name(int value) { statement; } \
    EXPORT void name##_(const int *value) { name(*value); } \
    EXPORT void name##_8_(const int64_t *value) { name(narrowed(*value)); }

SETTER(omp_set_num_threads, controls()->threads = value > 0 ? value : 1)
SETTER(omp_set_dynamic, controls()->dynamic = value)
SETTER(omp_set_nested, controls()->active_levels = value ? most_levels : least(controls()->active_levels, 1))
SETTER(omp_set_max_active_levels, if (value >= 0) controls()->active_levels = (unsigned char)least(value, most_levels))

/* The caller's ancestor at a level, or null. */
static const struct thread *ancestor(int level) {
    const struct thread *thread = self();
    if (level < 0 || (unsigned)level > thread->team->level) return NULL;
    while (thread->team->level > (unsigned)level) thread = thread->team->parent;
    return thread;
}

#define ANCESTOR_QUERY(name, value) \
    EXPORT int name(int level) { \
        const struct thread *thread = ancestor(level); \
        return thread ? (int)(value) : -1; \
    } \
    EXPORT int name##_(const int *level) { return name(*level); } \
    EXPORT int name##_8_(const int64_t *level) { return name(narrowed(*level)); }

ANCESTOR_QUERY(omp_get_ancestor_thread_num, thread->id)
ANCESTOR_QUERY(omp_get_team_size, load(thread->team->size))

EXPORT void omp_set_schedule(unsigned schedule, int chunk) {
    unsigned kind = schedule & ~monotonic_schedule;
    if (kind >= static_schedule && kind <= auto_schedule) set_schedule(controls(), schedule, chunk);
}

EXPORT void omp_get_schedule(unsigned *schedule, int *chunk) {
    *schedule = controls()->schedule;
    *chunk = controls()->chunk;
}

EXPORT void omp_set_schedule_(const unsigned *schedule, const int *chunk) { omp_set_schedule(*schedule, *chunk); }
EXPORT void omp_set_schedule_8_(const unsigned *schedule, const int64_t *chunk) { omp_set_schedule(*schedule, narrowed(*chunk)); }

/* omp_lib has no name for the modifier. */
EXPORT void omp_get_schedule_(unsigned *schedule, int *chunk) {
    omp_get_schedule(schedule, chunk);
    *schedule &= ~monotonic_schedule;
}

EXPORT void omp_get_schedule_8_(unsigned *schedule, int64_t *chunk) {
    int narrow;
    omp_get_schedule_(schedule, &narrow);
    *chunk = narrow;
}
