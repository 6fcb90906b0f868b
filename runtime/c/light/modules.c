/* What the program's executable and libraries ask of the threads that run them. */

/* The names that a module exports and imports, each ended by a null. */
struct names {
    const char *text;
    size_t bytes;
};

static struct names names_in(const ElfW(Dyn) *entry, uintptr_t base) {
    struct names names = {"", 0};
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRSZ) names.bytes = entry->d_un.d_val;
        if (entry->d_tag == DT_STRTAB) names.text = (const char *)entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0);
    }
    return names;
}

static bool has_name(struct names names, const char *name) { return memmem(names.text, names.bytes, name, strlen(name) + 1); }

struct survey {
    unsigned long long loads, seen_before;
    bool has_locals, executable_stack;
    struct names own;
    const char *lacking, *wanted_by;
};

/* These use their thread-local data only within a call, errno aside; or they are runtimes that ours stands in for. */
static bool is_system_library(const char *path) {
    static const char *const libraries[] = {"/libc.so", "/ld-linux", "/libgcc_s.so", "/libgfortran.so", "/libgomp.so", "/libomp.so"};
    for (size_t n = 0; n < sizeof libraries / sizeof *libraries; n++)
        if (strstr(path, libraries[n])) return true;
    return false;
}

/* Keys are thread-local data too. A recursive lock takes all of a worker's threads for one owner, and any other would block them all. */
static bool tells_threads_apart(struct names names) {
    static const char *const calls[] = {"pthread_getspecific", "tss_get", "flockfile", "pthread_mutex_lock", "mtx_lock", "pthread_barrier_wait", "sem_wait"};
    for (size_t n = 0; n < sizeof calls / sizeof *calls; n++)
        if (has_name(names, calls[n])) return true;
    return false;
}

/* A library that was linked with libgomp would get from there what we lack, and that would not know our teams. */
static void find_lacking(struct survey *survey, struct names names, const char *path) {
    for (const char *name = names.text; survey->own.bytes && name < names.text + names.bytes; name += strlen(name) + 1) {
        if (strncmp(name, "GOMP_", 5) || !islower((unsigned char)name[5]) || has_name(survey->own, name)) continue;
        survey->lacking = name;
        survey->wanted_by = path;
    }
}

static int survey_module(struct dl_phdr_info *module, size_t bytes, void *result) {
    struct survey *survey = result;
    struct names names = {"", 0};
    bool is_own = module->dlpi_tls_data == &current, is_system = is_system_library(module->dlpi_name);
    (void)bytes;
    if ((survey->loads = module->dlpi_adds) == survey->seen_before) return 1;
    for (const ElfW(Phdr) *header = module->dlpi_phdr; header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        if (header->p_type == PT_GNU_STACK && header->p_flags & PF_X) survey->executable_stack = true;
        if (header->p_type == PT_DYNAMIC && !is_system) names = names_in((const void *)(module->dlpi_addr + header->p_vaddr), module->dlpi_addr);
        if (header->p_type == PT_TLS && !is_system && (!is_own || header->p_memsz > sizeof current)) survey->has_locals = true;
    }
    survey->has_locals |= tells_threads_apart(names);
    if (!survey->own.bytes && has_name(names, "GOMP_barrier") && has_name(names, HEDDLE_LIGHT_SHARE)) survey->own = names;
    else find_lacking(survey, names, module->dlpi_name);
    return 0;
}

/* Looks again if anything has been loaded since the last time. */
static void survey_modules(struct group *group) {
    struct survey survey = {.seen_before = load(group->modules_seen)};
    dl_iterate_phdr(survey_module, &survey);
    if (survey.loads == survey.seen_before) return;
    if (survey.lacking) fail("%s calls %s, which --runtime=light lacks; link the program without that option", survey.wanted_by, survey.lacking);
    store(group->has_locals, survey.has_locals);
    store(group->executable_stack, survey.executable_stack);
    store(group->modules_seen, survey.loads);
}
