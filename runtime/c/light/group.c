/* The start and the end of a group. */

static pthread_key_t group_key;

/* Runs as one of the program's threads ends. */
RARE void end_group(void *argument) {
    struct group *group = argument;
    if (!current || current->team->level) return;
    atomic_store(&group->closed, 1);
    wake(monitor_channel);
    if (load(group->monitored)) pthread_join(group->monitor, NULL);
    open_dedicated(group->outermost, 0);
    open_dedicated(group->helpers, 0);
    EACH_WORKER(worker, group)
        EACH_TEAM(team, worker)
            if (team->dedicated) open_dedicated(team, 0);
    EACH_WORKER(worker, group)
        if (worker != group->root) pthread_join(worker->handle, NULL);
    forget_accesses(&current->implicit);
    current = NULL;
    for (struct context *fiber = group->fibers, *next; fiber; fiber = next) {
        next = fiber->next_mapped;
        munmap(fiber->mapping, mapped_bytes());
    }
    for (struct block *block = group->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(group);
}

/* The child of a fork has none of the workers, so it starts afresh. */
RARE void restart_in_child(void) {
    if (!current || current->team->level) return;
    struct controls controls = current->frame->controls;
    start_group()->frame->controls = controls;
}

RARE void start_runtime(void) {
    read_settings();
    pthread_key_create(&group_key, end_group);
    pthread_atfork(NULL, NULL, restart_in_child);
}

/* Makes the calling thread the only member of a team at level 0. */
RARE struct thread *start_group(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int error = *heddle_errno();
    pthread_once(&once, start_runtime);
    struct group *group = allocate(sizeof *group, _Alignof(struct group));
    group->outermost = new_team(group, true);
    group->helpers = new_team(group, true);
    become(group->root = new_worker(group));
    group->root->team = group->outermost;

    struct team *team = new_team(group, false);
    add_members(team, 1);
    team->size = team->width = 1;
    team->controls = settings.controls;
    struct thread *me = start_member(&group->root->own, team, 0);
    me->many = me->a_few = 0; /* no barrier is to come, so no task may be deferred */
    me->deep = NULL;
    pthread_setspecific(group_key, group);
    *heddle_errno() = error;
    return me;
}
