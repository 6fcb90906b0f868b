/* Finds the devices, and picks among them as HEDDLE_DEVICE and HEDDLE_DEVICE_MEMORY say. */

enum { heddle_staging_bytes = 16 << 20 };

HEDDLE_RARE void heddle_reject(const char *name, const char *value, const char *why, const char *detail) {
    heddle_libc.dprintf(2, "heddle: %s=%s: %s%s\n", name, value, why, detail);
    heddle_libc.exit(1);
}

HEDDLE_RARE void heddle_read_cap(void) {
    static const char name[] = "HEDDLE_DEVICE_MEMORY", units[] = "KMGT";
    const char *text = heddle_getenv(name), *unit;
    char *end;
    double bytes;
    if (!text || !*text) return;
    bytes = heddle_libc.strtod(text, &end);
    if (*end && (unit = heddle_libc.strchr(units, *end & ~0x20)) && *unit) {
        bytes *= (double)(1024L << 10 * (unit - units));
        end += 1 + (end[1] == 'i');
    }
    if (end[(*end & ~0x20) == 'B'] || !(bytes >= 1)) heddle_reject(name, text, "expected a size such as 8M or 2G", "");
    heddle_gpu.cap = bytes < 1e15 ? (long)bytes : 0;
}

HEDDLE_RARE void heddle_choose_named(const char *list) {
    static const char name[] = "HEDDLE_DEVICE";
    const char *text = list;
    char *end;
    do {
        unsigned long number = heddle_libc.strtoul(text, &end, 10);
        long i = 0;
        if (end == text || (*end && *end != ',')) heddle_reject(name, list, "expected numbers with commas between, such as 0,1", "");
        if (!heddle_gpu.known) heddle_reject(name, list, "there is no such " HEDDLE_DRIVER_NAME " device", ": no driver was found, or it has none");
        if (number >= (unsigned long)heddle_gpu.known)
            heddle_reject(name, list, "there is no such " HEDDLE_DRIVER_NAME " device", "; 'heddle devices' lists them");
        if (heddle_gpu.devices[number].unfit) heddle_reject(name, list, "the device cannot be used: ", heddle_gpu.devices[number].unfit);
        while (i < heddle_gpu.chosen && heddle_gpu.choice[i] != &heddle_gpu.devices[number]) i++;
        if (i == heddle_gpu.chosen) heddle_gpu.choice[heddle_gpu.chosen++] = &heddle_gpu.devices[number];
        text = end + 1;
    } while (*end);
}

/* The first GPU, or else the first device of any kind. */
HEDDLE_RARE void heddle_choose_default(void) {
    long i;
    for (i = 0; i < heddle_gpu.known; i++) {
        struct heddle_device *device = &heddle_gpu.devices[i];
        if (!device->unfit && (!heddle_gpu.chosen || device->is_gpu > heddle_gpu.choice[0]->is_gpu)) {
            heddle_gpu.choice[0] = device;
            heddle_gpu.chosen = 1;
        }
    }
}

HEDDLE_RARE const char *heddle_named_devices(void) {
    const char *list = heddle_getenv("HEDDLE_DEVICE");
    return list && *list ? list : 0;
}

HEDDLE_RARE void heddle_set_status(enum heddle_device_status status) {
    __atomic_store_n(&heddle_gpu.status, (int)status, __ATOMIC_RELAXED);
}

HEDDLE_RARE int heddle_find_devices(void) {
    heddle_gpu.process = heddle_libc.getpid();
    heddle_gpu.known = heddle_driver_list(heddle_gpu.devices);
    if (heddle_named_devices()) heddle_choose_named(heddle_named_devices());
    else heddle_choose_default();
    heddle_find(0, "dlopen"); /* a success, so that the user's dlerror reports no failure of ours */
    heddle_set_status(heddle_gpu.chosen ? heddle_found : heddle_unavailable);
    return heddle_gpu.chosen > 0;
}

HEDDLE_RARE int heddle_open_devices(void) {
    long i;
    heddle_set_status(heddle_unavailable);
    for (i = 0; i < heddle_gpu.chosen; i++) {
        struct heddle_device *device = heddle_gpu.choice[i];
        if (!heddle_driver_open(device) || !(device->staging[0] = heddle_driver_pin(device, 2 * heddle_staging_bytes))) return 0;
        device->staging[1] = device->staging[0] + heddle_staging_bytes;
        if (heddle_gpu.cap) device->memory = heddle_min(device->memory, heddle_gpu.cap);
    }
    heddle_set_status(heddle_opened);
    return 1;
}

static __thread int heddle_is_starter;

HEDDLE_RARE void *heddle_start_devices(void *unused) {
    heddle_is_starter = 1;
    if (heddle_gpu.status == heddle_found || heddle_find_devices()) heddle_open_devices();
    return unused;
}

/* One thread joins it, and any others wait for that one. */
HEDDLE_RARE void heddle_await_starter(void) {
    struct heddle_starter *starter = &heddle_gpu.starter;
    if (heddle_is_starter) return; /* the driver itself forks */
    if (__atomic_load_n(&starter->running, __ATOMIC_ACQUIRE) && !__atomic_exchange_n(&starter->awaited, 1, __ATOMIC_RELAXED)) {
        starter->join(starter->thread, 0);
        __atomic_store_n(&starter->running, 0, __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&starter->running, __ATOMIC_ACQUIRE)) continue;
}

HEDDLE_RARE void heddle_await_starter_at_exit(void *unused) {
    (void)unused;
    heddle_await_starter();
}

#if defined __PIC__ && !defined __PIE__
enum { heddle_in_executable = 0 };
#else
enum { heddle_in_executable = 1 };
#endif

/* Neither a fork nor the exit handlers may meet a driver that is half started. A thread's own handlers run before the others. */
HEDDLE_RARE int heddle_start_early(void) {
    struct heddle_starter *starter = &heddle_gpu.starter;
    if (!heddle_bind_all(heddle_load("libc.so.6", 1), starter, "pthread_create pthread_join __cxa_thread_atexit_impl ")) return 0;
    starter->at_thread_exit(heddle_await_starter_at_exit, 0, &heddle_gpu);
    heddle_at_fork(heddle_await_starter, 0, 0, &heddle_this_object ? heddle_this_object : 0);
    return starter->running = !starter->create(&starter->thread, 0, heddle_start_devices, 0);
}

/* Bad settings stop the program before it has done anything. */
HEDDLE_ENTRY void heddle_device_prepare(int always) {
    struct heddle_context context;
    if (heddle_libc.exit || heddle_gpu.status != heddle_unsought) return;
    heddle_save(&context);
    if (!heddle_bind_libc()) { /* a static program */
        heddle_set_status(heddle_unavailable);
    } else {
        heddle_read_cap();
        if (heddle_named_devices()) heddle_without_signals(heddle_find_devices);
        /* A library's constructor runs under the loader's lock, which that thread would wait for. */
        if ((always || heddle_named_devices()) && heddle_in_executable) heddle_without_signals(heddle_start_early);
    }
    heddle_restore(&context);
}
