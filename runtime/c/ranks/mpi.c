/* Loads MPI, and waits for it. MPI's own handler ends the job if a call fails. */

HEDDLE_RARE int heddle_bind_mpi(const char *path) {
    enum { now = 2, global = 0x100, mpich_world = 0x44000000, mpich_byte = 0x4c00010d };
    struct heddle_mpi *mpi = &heddle_cluster.mpi;
    void *(*load)(const char *, int) = (void *(*)(const char *, int))heddle_find(0, "dlopen");
    const char *name = path, *rest;
    for (rest = path; *rest; rest++)
        if (*rest == '/') name = rest + 1;
    /* By name first, as a linked library would be found. Its calls are looked up in the whole process, where a profiler may stand in for them. */
    if (!(load(name, now | global) || load(path, now | global)) ||
        !heddle_bind_all(load(0, now), mpi,
                         "MPI_Init_thread MPI_Finalize MPI_Abort MPI_Comm_rank MPI_Comm_size MPI_Get_processor_name "
                         "MPI_Isend MPI_Irecv MPI_Ibcast MPI_Iallgatherv MPI_Test "))
        return 0;
    mpi->world = (long)heddle_find(0, "ompi_mpi_comm_world");
    mpi->byte = mpi->world ? (long)heddle_find(0, "ompi_mpi_byte") : mpich_byte;
    if (!mpi->world) mpi->world = mpich_world;
    heddle_find(0, "dlopen"); /* a success, so that the user's dlerror reports no failure of ours */
    return 1;
}

static int heddle_is_done(long *request) {
    long status[8];
    int done = 0;
    heddle_cluster.mpi.test(request, &done, status);
    return done;
}

/* Passes some time in a wait that began at *since, which starts as 0. MPI would spin, and keep a processor from ranks that have work. */
static void heddle_idle(long *since) {
    enum { spin = 2000000, longest_sleep = 500000 }; /* nanoseconds */
    struct heddle_timespec pause = {0, 0};
    long now = heddle_now(heddle_wall_clock);
    if (!*since) *since = now;
    pause.nanoseconds = heddle_min((now - *since) / 64, longest_sleep);
    if (now - *since > spin) heddle_syscall(heddle_sys_nanosleep, (long)&pause, 0, 0, 0, 0);
    else if (heddle_cluster.crowded) heddle_syscall(heddle_sys_yield, 0, 0, 0, 0, 0);
}

static void heddle_await(long request) {
    long since = 0;
    while (!heddle_is_done(&request)) heddle_idle(&since);
}

static long heddle_start_message(enum heddle_direction direction, void *data, long bytes, long peer) {
    const struct heddle_mpi *mpi = &heddle_cluster.mpi;
    long request = 0;
    if (direction == heddle_incoming) mpi->irecv(data, (int)bytes, mpi->byte, (int)peer, 0, mpi->world, &request);
    else if (direction == heddle_outgoing) mpi->isend(data, (int)bytes, mpi->byte, (int)peer, 0, mpi->world, &request);
    else mpi->ibcast(data, (int)bytes, mpi->byte, (int)peer, mpi->world, &request);
    return request;
}

static void heddle_pass_on(enum heddle_direction direction, void *data, long bytes, long peer) {
    heddle_await(heddle_start_message(direction, data, bytes, peer));
}

/* Gives all ranks the bytes of each, which are as many as heddle_cluster.counts says, one after the other. */
static void heddle_gather_counted(const void *own, void *all) {
    struct heddle_cluster *c = &heddle_cluster;
    long request = 0, r;
    for (r = 1; r < c->ranks; r++) c->offsets[r] = c->offsets[r - 1] + c->counts[r - 1];
    c->mpi.iallgatherv(own, c->counts[c->rank], c->mpi.byte, all, c->counts, c->offsets, c->mpi.byte, c->mpi.world, &request);
    heddle_await(request);
}

HEDDLE_RARE void heddle_gather_evenly(const void *own, void *all, long bytes) {
    long r;
    for (r = 0; r < heddle_cluster.ranks; r++) heddle_cluster.counts[r] = (int)bytes;
    heddle_gather_counted(own, all);
}

/* Exchanges the ranks' reports, and returns them as one: the sums, rank 0's clock, the most that another rank holds, and the last errno. */
HEDDLE_RARE struct heddle_report heddle_confer(void) {
    struct heddle_run *run = &heddle_cluster.run;
    struct heddle_report all;
    long r;
    run->report.elapsed = heddle_now(heddle_wall_clock) - run->start;
    run->report.float_flags = run->context.env.flags;
    heddle_gather_evenly(&run->report, heddle_cluster.reports, sizeof all);
    all = heddle_cluster.reports[0];
    for (r = 1; r < heddle_cluster.ranks; r++) {
        const struct heddle_report *other = &heddle_cluster.reports[r];
        all.failed |= other->failed;
        all.busy += other->busy;
        all.received += other->received;
        all.resident = heddle_max(all.resident, other->resident);
        all.float_flags |= other->float_flags;
        if (other->error_step > all.error_step || (other->error_step == all.error_step && other->error_from > all.error_from)) {
            all.error_step = other->error_step;
            all.error_from = other->error_from;
            all.error = other->error;
        }
    }
    return all;
}
