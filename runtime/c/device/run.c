/* The entries of device.h. */

/* In the planner's simple operations, of which a processor does about seven in a nanosecond. */
#define HEDDLE_START_WORK 2500000000L /* loading a driver and making a context */
#define HEDDLE_BUILD_WORK 1000000000L

HEDDLE_ENTRY int heddle_device_possible(void) {
    if (__atomic_load_n(&heddle_gpu.starter.running, __ATOMIC_ACQUIRE)) heddle_await_starter();
    return __atomic_load_n(&heddle_gpu.status, __ATOMIC_RELAXED) != heddle_unavailable;
}

HEDDLE_ENTRY int heddle_device_wants(long work) {
    return work >= HEDDLE_START_WORK && heddle_device_possible() && work / heddle_max(heddle_processors(), 1) >= HEDDLE_START_WORK;
}

/* A byte takes about one operation to move. */
HEDDLE_RARE long heddle_gain(const struct heddle_estimate *estimate, long bytes) {
    return estimate->on_host / heddle_max(heddle_processors(), 1) - estimate->on_device - bytes;
}

/* Whether the run saves more than it costs. Starting a device and building kernels are paid
 * for once runs have gone without that much, so no clock decides where a loop runs. */
HEDDLE_RARE int heddle_pays(const struct heddle_estimate *estimate, long bytes) {
    long gain = heddle_gain(estimate, bytes), setup = heddle_gpu.used ? 0 : HEDDLE_START_WORK;
    if (!heddle_gpu.program->built) setup += HEDDLE_BUILD_WORK;
    if (gain <= 0 || (setup && (heddle_gpu.forgone += gain) < setup)) return 0;
    if (setup) heddle_gpu.forgone = 0;
    return 1;
}

/* Data that does not fit comes and goes for each launch. */
HEDDLE_RARE int heddle_still_pays(const struct heddle_estimate *estimate, long bytes, long held) {
    return held <= heddle_least_room(0) * heddle_gpu.chosen || heddle_gain(estimate, heddle_times(bytes, heddle_max(estimate->launches / 2, 1))) > 0;
}

HEDDLE_RARE int heddle_make_ready(void) {
    long start = heddle_serial_start();
    heddle_gpu.used = 1;
    heddle_gpu.failure = 0;
    if (heddle_gpu.status == heddle_unavailable) return 0;
    if (heddle_gpu.status == heddle_unsought && !heddle_without_signals(heddle_find_devices)) {
        heddle_gpu.failure = 0; /* having no device is no fault */
        return 0;
    }
    /* A driver does not survive a fork. A device that is no GPU is the host's own processors, which threads use better. */
    if (heddle_gpu.process != heddle_libc.getpid() || (!heddle_gpu.always && !heddle_gpu.choice[0]->is_gpu && !heddle_named_devices())) {
        heddle_set_status(heddle_unavailable);
        return 0;
    }
    return heddle_spent(&heddle_gpu.team->starting, start,
                        (heddle_gpu.status == heddle_opened || heddle_without_signals(heddle_open_devices)) &&
                            (heddle_gpu.program->built || heddle_without_signals(heddle_build_everywhere)));
}

HEDDLE_RARE int heddle_take_in_arrays(void) {
    long start = heddle_serial_start(), total = 0, i;
    int ok = 1;
    heddle_start_range(heddle_gpu.team->region);
    heddle_gpu.resident = heddle_gpu.chosen == 1;
    for (i = 0; i < heddle_gpu.array_count && ok; i++) {
        struct heddle_array *array = &heddle_gpu.arrays[i];
        long bytes = heddle_array_bytes(array, &array->whole.touched);
        total += bytes;
        heddle_gpu.resident &= bytes <= heddle_least_room(1) && total <= heddle_least_room(0) / 8 * 7;
        if (!bytes || !(ok = heddle_can_read_all(array)) || array->flags & heddle_temporary ||
            heddle_holds(&array->whole.filled, &array->whole.written, array->dims))
            continue;
        if ((ok = (array->twin = (char *)heddle_libc.malloc((unsigned long)bytes)) != 0)) heddle_fill_twin(heddle_gpu.team, array, &array->whole.touched);
    }
    return heddle_spent(&heddle_gpu.team->copying, start, ok);
}

HEDDLE_RARE long heddle_open_count(void) { return heddle_gpu.status == heddle_opened ? heddle_gpu.chosen : 0; }

HEDDLE_RARE void heddle_end_run(void) {
    long i;
    for (i = 0; i < heddle_open_count(); i++) {
        struct heddle_device *device = heddle_gpu.choice[i];
        struct heddle_piece *piece, *next;
        for (piece = device->pieces; piece; piece = next) {
            next = piece->next;
            if (piece->stamp) heddle_release(piece);
            if (device->allocated > device->memory / 4) heddle_free_spare(piece); /* other programs may need it */
        }
    }
    for (i = 0; i < heddle_gpu.array_count; i++) heddle_libc.free(heddle_gpu.arrays[i].twin);
    heddle_libc.free(heddle_gpu.results);
    heddle_gpu.results = 0;
    heddle_end_range();
    __atomic_store_n(&heddle_gpu.held, 0, __ATOMIC_RELEASE);
}

/* Ends an entry, which restores the caller's state. If its work was not done, it ends the run, or the program. */
HEDDLE_RARE int heddle_outcome(int done, const struct heddle_context *caller) {
    const struct heddle_region *region = heddle_gpu.team->region;
    if (!done && (heddle_gpu.changed || (heddle_gpu.failure && heddle_strict()))) {
        heddle_libc.dprintf(2, "heddle: %s:%d: the " HEDDLE_DRIVER_NAME " device could not %s (error %ld)%s\n", region->file, region->line,
                                heddle_gpu.failure ? heddle_gpu.failure : "get memory", heddle_gpu.failure_code,
                                heddle_gpu.changed ? ", and the loop had already changed memory" : "");
        heddle_libc.exit(1);
    }
    if (!done) {
        long i;
        for (i = 0; i < heddle_open_count(); i++) {
            struct heddle_device *device = heddle_gpu.choice[i];
            /* No copy may outlast the memory that it fills. A device that cannot finish is of no more use. */
            if (!heddle_driver_finish(device, heddle_copy_queue) || !heddle_finish_kernels(device)) heddle_set_status(heddle_unavailable);
        }
        heddle_end_run();
    }
    heddle_restore(caller);
    return done;
}

HEDDLE_ENTRY int heddle_device_open(struct heddle_team *team, struct heddle_program *program, struct heddle_array *arrays,
                                    long count, const struct heddle_estimate *estimate) {
    struct heddle_context caller;
    long bytes = 0, held = 0, i;
    int pays;
    heddle_save(&caller);
    if (!heddle_has_plain_modes(caller.env, estimate->flushes) || !heddle_libc.exit ||
        __atomic_exchange_n(&heddle_gpu.held, 1, __ATOMIC_ACQUIRE))
        return 0;
    heddle_gpu.team = team;
    heddle_gpu.program = program;
    heddle_gpu.arrays = arrays;
    heddle_gpu.array_count = count;
    heddle_gpu.always = estimate->always;
    heddle_gpu.changed = heddle_gpu.launched = 0;
    for (i = 0; i < count && bytes < HEDDLE_MOST_BYTES; i++) {
        struct heddle_use *whole = &arrays[i].whole;
        whole->written = heddle_overlap(whole->written, &whole->touched);
        held += heddle_array_bytes(&arrays[i], &whole->touched);
        bytes += heddle_array_bytes(&arrays[i], &whole->touched) + heddle_array_bytes(&arrays[i], &whole->written);
    }
    pays = !program->broken && bytes < HEDDLE_MOST_BYTES && (estimate->always || heddle_pays(estimate, bytes));
    if (!pays) heddle_end_run();
    return pays && heddle_outcome(heddle_make_ready() && (estimate->always || heddle_still_pays(estimate, bytes, held)) && heddle_take_in_arrays(),
                                  &caller);
}

HEDDLE_ENTRY int heddle_device_launch(struct heddle_launch *launch, struct heddle_kernel *kernel, const union heddle_value *values,
                                      long scratch_bytes, long work) {
    struct heddle_context caller;
    long threads;
    launch->kernel = kernel;
    launch->values = values;
    launch->scratch_bytes = scratch_bytes;
    launch->work = work;
    if (!(threads = heddle_threads_in(launch, &launch->axes))) return 1;
    heddle_save(&caller);
    if (launch->kernel->result_bytes) {
        heddle_libc.free(heddle_gpu.results);
        heddle_gpu.results = launch->results = (char *)heddle_libc.malloc((unsigned long)(threads * launch->kernel->result_bytes));
    }
    return heddle_outcome((launch->results || !launch->kernel->result_bytes) && heddle_run_launch(launch), &caller);
}

HEDDLE_ENTRY int heddle_device_fetch(struct heddle_use *uses, long count) {
    struct heddle_context caller;
    heddle_save(&caller);
    heddle_clip(uses, count);
    return heddle_outcome(heddle_before_host(uses, count), &caller);
}

HEDDLE_ENTRY int heddle_device_update(struct heddle_use *uses, long count) {
    struct heddle_context caller;
    heddle_save(&caller);
    heddle_clip(uses, count);
    return heddle_outcome(heddle_after_host(uses, count), &caller);
}

HEDDLE_ENTRY int heddle_device_close(void) {
    struct heddle_context caller;
    int done = 1;
    long i;
    heddle_save(&caller);
    /* A kernel's failure should show before the host's memory changes. */
    for (i = 0; i < heddle_gpu.chosen && done; i++) done = heddle_finish_kernels(heddle_gpu.choice[i]);
    for (i = 0; i < heddle_gpu.array_count && done; i++)
        done = heddle_gpu.arrays[i].flags & heddle_temporary ||
               heddle_gather_from_devices(&heddle_gpu.arrays[i], &heddle_gpu.arrays[i].whole.written);
    if (done) {
        heddle_gpu.team->way = heddle_gpu.launched || !heddle_gpu.changed ? HEDDLE_DRIVER_WAY : heddle_ran_serial;
        heddle_end_run();
        heddle_restore(&caller);
    }
    return done || heddle_outcome(0, &caller);
}

HEDDLE_ENTRY int heddle_device_abandon(void) {
    struct heddle_context caller;
    heddle_save(&caller);
    heddle_gpu.changed = 0; /* only a region that can run twice is abandoned */
    heddle_gpu.failure = 0;
    return heddle_outcome(0, &caller);
}
