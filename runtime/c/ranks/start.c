/* Starts MPI under a launcher, and keeps all ranks but the first from the program. */

HEDDLE_ENTRY void heddle_ranks_offer(struct heddle_service *service) {
    if (heddle_cluster.ranks) return; /* a library that only rank 0 has loaded */
    service->next = heddle_cluster.services;
    service->listed = 1;
    heddle_cluster.services = service;
}

HEDDLE_RARE void heddle_serve(void) {
    struct heddle_summons summons;
    struct heddle_context context = {{0, 0}, 0};
    for (;;) {
        const struct heddle_service *service = heddle_cluster.services;
        void *frame;
        heddle_pass_on(heddle_broadcast, &summons, sizeof summons, 0);
        if (summons.frame_bytes < 0) return;
        frame = heddle_zeroed(summons.frame_bytes, 1);
        heddle_pass_on(heddle_broadcast, frame, summons.frame_bytes, 0);
        while (service && service->name != summons.name) service = service->next;
        context.env = summons.env;
        heddle_restore(&context);
        heddle_cluster.joined = 0;
        if (service) service->serve(frame);
        if (!heddle_cluster.joined) heddle_join_run(0);
        heddle_libc.free(frame);
    }
}

/* If a run is open, the program is ending from a signal or another thread. The launcher then ends the other ranks. */
HEDDLE_RARE void heddle_finish_ranks(void *unused) {
    struct heddle_summons summons = {0, -1, {0, 0}};
    (void)unused;
    if (heddle_cluster.process != heddle_libc.getpid() || __atomic_exchange_n(&heddle_cluster.held, 1, __ATOMIC_ACQUIRE)) return;
    heddle_pass_on(heddle_broadcast, &summons, sizeof summons, 0);
    heddle_cluster.mpi.finalize();
}

HEDDLE_RARE void heddle_leave_ranks(void) { heddle_cluster.usable = 0; }

/* Where a rank runs. */
struct heddle_seat {
    char node[256];
    unsigned long processors[heddle_mask_words];
};

/* Divides each processor among the ranks that may run on it. */
HEDDLE_RARE void heddle_share_node(void) {
    enum { whole = 720720 }; /* small numbers divide it */
    struct heddle_cluster *c = &heddle_cluster;
    struct heddle_seat *seats = (struct heddle_seat *)heddle_zeroed(c->ranks + 1, sizeof *seats), *own = &seats[c->ranks];
    const char *asked = heddle_getenv("OMP_NUM_THREADS");
    long share = 0, processor, r;
    int length;
    c->mpi.processor_name(own->node, &length);
    heddle_syscall(heddle_sys_getaffinity, 0, sizeof own->processors, (long)own->processors, 0, 0);
    heddle_gather_evenly(own, seats, sizeof *own);
    for (processor = 0; processor < 64 * heddle_mask_words; processor++) {
        long users = 0;
        if (!(own->processors[processor / 64] >> processor % 64 & 1)) continue;
        for (r = 0; r < c->ranks; r++) users += seats[r].processors[processor / 64] >> processor % 64 & 1 && heddle_same_text(seats[r].node, own->node);
        share += (whole + users - 1) / users;
    }
    c->crowded = share < whole;
    if (!asked || !*asked) heddle_omp.fair_share = heddle_max(share / whole, 1);
    heddle_omp.expected_threads = 0;
    heddle_libc.free(seats);
}

HEDDLE_RARE int heddle_init_mpi(void) {
    enum { serialized = 2 };
    int provided;
    heddle_cluster.mpi.init_thread(0, 0, serialized, &provided);
    return 1;
}

/* The ranks that the launcher says it has started: 0 if there is no launcher, and -1 if it does not say. */
HEDDLE_RARE long heddle_launched_ranks(void) {
    const char *count = heddle_getenv("OMPI_COMM_WORLD_SIZE");
    if (heddle_getenv("HEDDLE_IS_RANK")) return 0; /* a rank has started this program, and passed its variables on */
    if (count || (count = heddle_getenv("PMI_SIZE"))) return (long)heddle_libc.strtoul(count, 0, 10);
    return heddle_getenv("PMIX_RANK") || heddle_getenv("PMI_RANK") ? -1 : 0;
}

HEDDLE_RARE void heddle_join_job(const char *library, long launched) {
    struct heddle_cluster *c = &heddle_cluster;
    int rank, ranks;
    if (!heddle_bind_mpi(library)) {
        heddle_libc.dprintf(2, "heddle: this program was built for the MPI library %s, which cannot be loaded here\n", library);
        heddle_libc.quit(1);
    }
    heddle_without_signals(heddle_init_mpi);
    c->mpi.comm_rank(c->mpi.world, &rank);
    c->mpi.comm_size(c->mpi.world, &ranks);
    if (launched > ranks) {
        heddle_libc.dprintf(2, "heddle: this program was built for %s, and another MPI's launcher has started it; "
                               "use the mpirun of its own MPI, or build it again with this one's mpicc in HEDDLE_MPICC\n", library);
        heddle_libc.quit(1);
    }
    c->rank = rank;
    c->usable = c->ranks = ranks;
    c->process = heddle_libc.getpid();
    c->crowded = 1;
    c->reports = (struct heddle_report *)heddle_zeroed(ranks, sizeof *c->reports);
    c->counts = (int *)heddle_zeroed(ranks, sizeof *c->counts);
    c->offsets = (int *)heddle_zeroed(ranks, sizeof *c->offsets);
    c->staging = (char *)heddle_must_have(heddle_reserve(heddle_directions * heddle_mailbox_bytes));
    heddle_share_node();
    if (ranks > 1) heddle_time_network();
}

/* MPI's own threads leak memory, for which LeakSanitizer would fail the program. It checks only once, so that is spent before MPI starts. */
static void heddle_check_leaks(void) HEDDLE_OPTIONAL("__lsan_do_leak_check");

HEDDLE_ENTRY void heddle_ranks_start(const char *library) {
    static char generator[128] __attribute__((__aligned__(8)));
    struct heddle_context context;
    long launched;
    heddle_save(&context);
    if (!heddle_cluster.ranks && heddle_bind_libc() && (launched = heddle_launched_ranks())) {
        char *programs_generator = heddle_libc.initstate(1, generator, sizeof generator); /* MPI's drivers may call rand */
        if (heddle_check_leaks) heddle_check_leaks();
        heddle_join_job(library, launched);
        heddle_libc.setstate(programs_generator);
        if (heddle_cluster.rank) {
            heddle_trace.on = 0;
            heddle_serve();
            heddle_cluster.mpi.finalize();
            heddle_libc.quit(0);
        }
        heddle_libc.setenv("HEDDLE_IS_RANK", "1", 1);
        heddle_at_fork(0, 0, heddle_leave_ranks, 0);
        heddle_at_exit(heddle_finish_ranks, 0, 0);
        heddle_at_quick_exit(heddle_finish_ranks, 0);
    }
    heddle_restore(&context);
}
