/* What the program's executable and libraries ask of the threads that run them. */

struct survey {
    unsigned long long loads, seen_before;
    bool has_locals, executable_stack;
};

/* These use their thread-local data only within a call, errno aside. */
static bool is_system_library(const char *path) {
    const char *name = strrchr(path, '/');
    return name && (!strncmp(name, "/libc.so", 8) || !strncmp(name, "/libgfortran.so", 15));
}

static int survey_module(struct dl_phdr_info *module, size_t bytes, void *result) {
    struct survey *survey = result;
    (void)bytes;
    if ((survey->loads = module->dlpi_adds) == survey->seen_before) return 1;
    for (const ElfW(Phdr) *header = module->dlpi_phdr; header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        if (header->p_type == PT_GNU_STACK && header->p_flags & PF_X) survey->executable_stack = true;
        if (header->p_type != PT_TLS || is_system_library(module->dlpi_name)) continue;
        if (module->dlpi_tls_data != &current || header->p_memsz > sizeof current) survey->has_locals = true;
    }
    return 0;
}

/* Notes whether the program has thread-local data, unless it has loaded nothing since the last look. */
static void look_for_locals(struct group *group) {
    struct survey survey = {.seen_before = load(group->modules_seen)};
    dl_iterate_phdr(survey_module, &survey);
    if (survey.loads == survey.seen_before) return;
    store(group->locals, survey.has_locals ? locals_some : locals_none);
    store(group->modules_seen, survey.loads);
}

/* gcc puts code on the stack where a nested or contained procedure is passed as an argument. */
RARE bool needs_executable_stack(void) {
    struct survey survey = {0};
    dl_iterate_phdr(survey_module, &survey);
    return survey.executable_stack;
}
