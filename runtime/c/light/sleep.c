/* Spinning, sleeping and waking. runtime/models/sleep.pml checks the protocol.
 *
 * All sleepers wait on one futex, each for some of 32 channels. A topic, which is any address, belongs
 * to one channel. While nobody sleeps, announcing a change costs one read of a line that stays in the cache. */

static struct {
    OWN_LINE atomic_uint wanted; /* the channels on which someone may be asleep */
    OWN_LINE atomic_uint epoch;
} sleepers;

static const unsigned offers_channel = 1u << 30, monitor_channel = 1u << 31, all_channels = ~0u;

static unsigned channel_of(const void *topic) { return 1u << hash((uintptr_t)topic, 16) % 30; }

static void futex(int operation, unsigned value, unsigned channels) {
    int error = *heddle_errno();
    syscall(SYS_futex, &sleepers.epoch, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, channels);
    *heddle_errno() = error;
}

/* To sleep: take a ticket, say what is wanted, look at it once more, and only then sleep. */
static unsigned take_ticket(void) { return atomic_load(&sleepers.epoch); }

static void want(unsigned channels) {
    atomic_fetch_or(&sleepers.wanted, channels);
    atomic_thread_fence(memory_order_seq_cst);
}

static void sleep_on(unsigned ticket, unsigned channels) { futex(FUTEX_WAIT_BITSET, ticket, channels); }

RARE void wake_some(unsigned channels, unsigned count) {
    atomic_fetch_add(&sleepers.epoch, 1);
    futex(FUTEX_WAKE_BITSET, count, channels);
}

RARE void wake(unsigned channels) {
    atomic_fetch_and(&sleepers.wanted, ~channels);
    wake_some(channels, INT_MAX);
}

/* Follows a change that was made with sequential consistency. */
static void announce(const void *topic) {
    unsigned wanted = atomic_load(&sleepers.wanted);
    if (wanted & ~(offers_channel | monitor_channel) && wanted & channel_of(topic)) wake(channel_of(topic));
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ __volatile__("isb");
#endif
}

static void yield_processor(void) { heddle_syscall(heddle_sys_yield, 0, 0, 0, 0, 0); }

enum { rounds_between_yields = 512, crowded_spin = 200000 };

static bool is_crowded(struct group *group) { return load(group->awake) > settings.cores; }

struct patience {
    unsigned long rounds;
    long since;
};

/* Passes a moment, unless it is time to sleep. It yields, since what it waits for may need this processor.
 * But a yield to a busy program loses a whole time slice, where a sleeper would be woken at once. */
static bool spin(struct group *group, struct patience *patience) {
    enum { slow_yield = 1000000, longest_caution = 200000000 };
    bool crowded = is_crowded(group);
    if (++patience->rounds % rounds_between_yields && !crowded) return relax(), true;
    long now = heddle_now(heddle_wall_clock);
    if (!patience->since) patience->since = now;
    if (now < load(group->no_yields_until) || now - patience->since >= (crowded ? least(settings.spin, crowded_spin) : settings.spin)) return false;
    yield_processor();
    long took = heddle_now(heddle_wall_clock) - now;
    if (took > slow_yield) store(group->no_yields_until, now + least(20 * took, longest_caution));
    return true;
}

/* For the runtime's own data, which nobody holds for long. */
static void seize(atomic_int *lock) {
    for (unsigned tries = 1; atomic_exchange_explicit(lock, 1, memory_order_acquire); tries++)
        tries % rounds_between_yields ? relax() : yield_processor();
}

static void let_go(atomic_int *lock) { store(*lock, 0); }
