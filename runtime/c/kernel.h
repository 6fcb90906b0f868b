/* What guards and kernels are written in. */

#define HEDDLE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

HEDDLE_INLINE long heddle_min(long x, long y) { return x < y ? x : y; }
HEDDLE_INLINE long heddle_max(long x, long y) { return x > y ? x : y; }

/* y is positive. */
HEDDLE_INLINE long heddle_floor_div(long x, long y) { return x / y - (x % y < 0); }

/* A product that saturates, so that sums of a few cannot overflow. */
HEDDLE_INLINE long heddle_times_inline(long x, long y) {
    const long most = 1L << 56;
    long product;
    if (__builtin_smull_overflow(x, y, &product)) return (x < 0) != (y < 0) ? -most : most;
    return heddle_max(-most, heddle_min(product, most));
}

/* Guards have so many that copies of it would double the time to compile them. */
static __attribute__((__noinline__, __const__, __unused__)) long heddle_times(long x, long y) { return heddle_times_inline(x, y); }

/* On x86 gcc calls the library for fmin and fmax, which is needed only for NaN and for zeros. */
#if defined __clang__ || !defined __x86_64__ || __FINITE_MATH_ONLY__
#define HEDDLE_FMIN(call, x, y) call(x, y)
#define HEDDLE_FMAX(call, x, y) call(x, y)
#else
#define HEDDLE_FMIN(call, x, y) (__builtin_isless(x, y) ? x : __builtin_isless(y, x) ? y : call(x, y))
#define HEDDLE_FMAX(call, x, y) (__builtin_isless(x, y) ? y : __builtin_isless(y, x) ? x : call(x, y))
#endif

/* What gcc and clang spell differently. */
#ifdef __clang__
#define HEDDLE_FOR_COMPILER(gcc, clang) __attribute__(clang)
#define HEDDLE_INDEPENDENT /* clang's pragma would also let it regroup sums */
#define HEDDLE_KEEP_SCALAR
#define HEDDLE_NO_FUSING _Pragma("clang fp contract(off)")
#define HEDDLE_MAY_TRAP _Pragma("clang fp exceptions(maytrap)")
#else
#define HEDDLE_FOR_COMPILER(gcc, clang) __attribute__(gcc)
#define HEDDLE_INDEPENDENT _Pragma("GCC ivdep")
#define HEDDLE_KEEP_SCALAR __asm__ __volatile__(""); /* or it takes vectors apart to add their lanes in order */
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

/* What vector extensions lack: whether a mask of so many bytes has a lane set, square roots, and shuffles. */
#define HEDDLE_VECTOR(lane, bytes) lane __attribute__((__vector_size__(bytes)))
#ifdef __clang__
#define HEDDLE_ANY_16(mask) (__builtin_reduce_or(mask) != 0)
#define HEDDLE_ANY_32 HEDDLE_ANY_16
#define HEDDLE_ANY_64 HEDDLE_ANY_16
#define HEDDLE_SQRT(type, x) __builtin_elementwise_sqrt(x)
#define HEDDLE_SQRTF HEDDLE_SQRT
#define HEDDLE_SHUFFLE __builtin_shufflevector
#define HEDDLE_LANES(type)
#define HEDDLE_END_LANES
#else
#define HEDDLE_SHUFFLE __builtin_shuffle
#define HEDDLE_LANES(type) __extension__(type){
#define HEDDLE_END_LANES }
/* Volatile, so that it is not moved to where the program would not take the root. */
#define HEDDLE_INSTRUCTION(text, in, type, x) \
    __extension__({ type heddle_root; __asm__ __volatile__(text : "=" in(heddle_root) : in(x)); heddle_root; })
#ifdef __x86_64__
#define HEDDLE_ANY_16(mask) __builtin_ia32_movmskps((HEDDLE_VECTOR(float, 16))(mask))
#define HEDDLE_ANY_32(mask) __builtin_ia32_movmskps256((HEDDLE_VECTOR(float, 32))(mask))
#define HEDDLE_ANY_64(mask) __builtin_ia32_ptestmd512((HEDDLE_VECTOR(int, 64))(mask), (HEDDLE_VECTOR(int, 64))(mask), 0xffff)
#define HEDDLE_SQRT(type, x) HEDDLE_INSTRUCTION("%vsqrtpd %1, %0", "v", type, x)
#define HEDDLE_SQRTF(type, x) HEDDLE_INSTRUCTION("%vsqrtps %1, %0", "v", type, x)
#else
#define HEDDLE_ANY_16(mask) ((((HEDDLE_VECTOR(long, 16))(mask))[0] | ((HEDDLE_VECTOR(long, 16))(mask))[1]) != 0)
#define HEDDLE_SQRT(type, x) HEDDLE_INSTRUCTION("fsqrt %0.2d, %1.2d", "w", type, x)
#define HEDDLE_SQRTF(type, x) HEDDLE_INSTRUCTION("fsqrt %0.4s, %1.4s", "w", type, x)
#endif
#endif

/* gcc does not see a minimum or maximum in a blend. */
#if !defined __clang__ && defined __x86_64__
#define HEDDLE_EXTREME(name, x, y, blend) __extension__({ __asm__("v" name " %2, %1, %0" : "=v"(x) : "v"(x), "v"(y)); x; })
#else
#define HEDDLE_EXTREME(name, x, y, blend) blend
#endif
