#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A device may round its own library's functions differently, so its tests put exact ones in their place. */
#ifdef EXACT_FUNCTIONS
#define sin(x) rint(x)
#define sinf(x) rintf(x)
#define cos(x) ceil(x)
#define cosf(x) ceilf(x)
#define exp(x) trunc(x)
#define expf(x) truncf(x)
#define log(x) sqrt(x)
#define logf(x) sqrtf(x)
#define pow(x, y) fmod(x, y)
#define powf(x, y) fmodf(x, y)
#define tanh(x) round(x)
#define tanhf(x) roundf(x)
#endif

enum type { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };
enum data { WIDE, SMALL };             /* SMALL is positive and at most 16 */
enum order { SHUFFLED, REPEATED, SORTED };

/* The arguments of one call of a nest. */
struct call {
    int n, m, p; /* sizes */
    int dim;     /* more than any subscript */
    int ld;      /* a stride that may be narrower than a row */
    int step;    /* 1 to 3 */
    int alias;   /* which pointers overlap; 0 for none */
    int repeats; /* whether row pointers repeat */
    int quiet;   /* always 0 */
    double alpha;
};

void run(long nest, void (*driver)(const struct call *), struct call call);
void *adopt(void *array, enum type type, size_t count, enum data data);
void *fresh(enum type type, size_t count, enum data data);
void *rows(void *array, size_t element_size, const struct call *call);
int *indices(enum order order, int count, int limit);
void keep_int(unsigned long value);
void keep_real(double value);
