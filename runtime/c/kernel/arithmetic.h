/* Integer operations for loop bounds and guards. */

#define HEDDLE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

HEDDLE_INLINE long heddle_min(long x, long y) { return x < y ? x : y; }
HEDDLE_INLINE long heddle_max(long x, long y) { return x > y ? x : y; }

/* y is positive. */
HEDDLE_INLINE long heddle_floor_div(long x, long y) { return x / y - (x % y < 0); }

/* A product that saturates, so that sums of a few cannot overflow. */
HEDDLE_INLINE long heddle_times(long x, long y) {
    const long most = 1L << 56;
    long product;
    if (__builtin_smull_overflow(x, y, &product)) return (x < 0) != (y < 0) ? -most : most;
    return heddle_max(-most, heddle_min(product, most));
}
