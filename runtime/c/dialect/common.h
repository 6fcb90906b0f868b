HEDDLE_FUNCTION long heddle_min(long x, long y) { return x < y ? x : y; }
HEDDLE_FUNCTION long heddle_max(long x, long y) { return x > y ? x : y; }
HEDDLE_FUNCTION long heddle_floor_div(long x, long y) { return x / y - (x % y < 0); }
HEDDLE_FUNCTION long heddle_times(long x, long y) { return x * y; }
HEDDLE_FUNCTION long heddle_abs(long x) { return x < 0 ? -x : x; }
HEDDLE_FUNCTION int heddle_ctz(unsigned long x) { return 63 - HEDDLE_CLZ(x & -x); }
/* One part of (a + bi)(c + di). Where an infinite factor gives two NaNs, C wants an infinite product. */
#define HEDDLE_COMPLEX_PRODUCT(T) \
    HEDDLE_FUNCTION T heddle_direction_##T(T x, int infinite) { \
        return infinite ? copysign((T)(isinf(x) != 0), x) : isnan(x) ? copysign((T)0, x) : x; \
    } \
    HEDDLE_FUNCTION T heddle_product_##T(int part, T a, T b, T c, T d) { \
        T ac = a * c, bd = b * d, ad = a * d, bc = b * c, x = ac - bd, y = ad + bc; \
        int first = isinf(a) || isinf(b), second = isinf(c) || isinf(d); \
        if (!isnan(x) || !isnan(y) || !(first || second || isinf(ac) || isinf(bd) || isinf(ad) || isinf(bc))) return part ? y : x; \
        a = heddle_direction_##T(a, first), b = heddle_direction_##T(b, first); \
        c = heddle_direction_##T(c, second), d = heddle_direction_##T(d, second); \
        return (T)HEDDLE_INFINITY * (part ? a * d + b * c : a * c - b * d); \
    }
/* A device's fmin and fmax put -0 below +0. */
#define HEDDLE_FIRST_OF_EQUALS(T) \
    HEDDLE_FUNCTION T heddle_min_##T(T x, T y) { return x == y ? x : fmin(x, y); } \
    HEDDLE_FUNCTION T heddle_max_##T(T x, T y) { return x == y ? x : fmax(x, y); }
