HEDDLE_FUNCTION long heddle_min(long x, long y) { return x < y ? x : y; }
HEDDLE_FUNCTION long heddle_max(long x, long y) { return x > y ? x : y; }
HEDDLE_FUNCTION long heddle_floor_div(long x, long y) { return x / y - (x % y < 0); }
HEDDLE_FUNCTION long heddle_times(long x, long y) { return x * y; }
HEDDLE_FUNCTION long heddle_abs(long x) { return x < 0 ? -x : x; }
HEDDLE_FUNCTION int heddle_ctz(unsigned long x) { return 63 - HEDDLE_CLZ(x & -x); }
