/* What guards and kernels are written in. */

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

/* What gcc and clang spell differently. */
#ifdef __clang__
#define HEDDLE_FOR_COMPILER(gcc, clang) __attribute__(clang)
#define HEDDLE_INDEPENDENT /* clang's pragma would also let it regroup sums */
#define HEDDLE_NO_FUSING _Pragma("clang fp contract(off)")
#define HEDDLE_MAY_TRAP _Pragma("clang fp exceptions(maytrap)")
#else
#define HEDDLE_FOR_COMPILER(gcc, clang) __attribute__(gcc)
#define HEDDLE_INDEPENDENT _Pragma("GCC ivdep")
#define HEDDLE_NO_FUSING
#define HEDDLE_MAY_TRAP
#endif

/* Keeps gcc's vectorizer from fusing products with alternating sums and differences,
 * which it does even where contraction is off. */
#if !defined __clang__ && __GNUC__ >= 12
#define HEDDLE_APART(product) __builtin_assoc_barrier(product)
#else
#define HEDDLE_APART(product) (product)
#endif
