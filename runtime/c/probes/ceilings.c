/* Measures the most that this machine's threads can do. It prints operations on doubles a second, and then
 * lines of: bytes touched by all threads, and bytes a second. Its argument is the greatest of those sizes. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined __AVX512F__
enum { lanes = 8 };
#elif defined __AVX__
enum { lanes = 4 };
#else
enum { lanes = 2 };
#endif
typedef double vector __attribute__((vector_size(8 * lanes)));

enum { chains = 12, group = 8, rounds = 4 };
static volatile double one = 1, sink;

/* Each returns what one thread did in about `amount` steps. */
typedef double probe(vector *data, long count, long amount);

/* Some processors add on other units than those that multiply and add. */
static inline __attribute__((always_inline)) double compute(long amount, int adders) {
    vector x[chains], y[chains], zero = {0}, a = zero + one, b = zero + (one - 1);
    for (int c = 0; c < chains; c++) x[c] = y[c] = a * c;
    for (long n = 0; n < amount; n++) {
#pragma GCC unroll 12
        for (int c = 0; c < chains; c++) {
            x[c] = x[c] * a + b;
            if (c < adders) y[c] += b;
        }
    }
    for (int c = 0; c < chains; c++) sink = x[c][0] + y[c][0];
    return (2.0 * chains + adders) * lanes * amount;
}

static double multiply_add(vector *data, long count, long amount) { return (void)data, (void)count, compute(amount, 0); }
static double also_add(vector *data, long count, long amount) { return (void)data, (void)count, compute(amount, chains / 2); }

static double read_all(vector *data, long count, long amount) {
    vector sum[group] = {{0}};
    long done = 0, part = count / group;
    for (; done < amount; done += count)
        for (long n = 0; n < part; n++)
#pragma GCC unroll 8
            for (int g = 0; g < group; g++) sum[g] += data[g * (part - 1) + n];
    for (int g = 0; g < group; g++) sink = sum[g][0];
    return (double)done * sizeof *data;
}

static double update_all(vector *data, long count, long amount) {
    double factor = one;
    long done = 0, part = count / 4;
    for (; done < amount; done += count)
        for (long n = 0; n < part; n++)
#pragma GCC unroll 4
            for (int g = 0; g < 4; g++) data[g * (part - 1) + n] *= factor;
    return 2.0 * done * sizeof *data;
}

static double best_rate(probe *first, probe *second, char *memory, long stride, long bytes, long amount) {
    double best = 0;
    for (int round = 0; round < 2 * rounds; round++) {
        double done = 0, start = omp_get_wtime();
#pragma omp parallel reduction(+ : done)
        done += (round % 2 ? first : second)((vector *)(memory + omp_get_thread_num() * stride), bytes / (long)sizeof(vector), amount);
        double rate = done / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(int argc, char **argv) {
    long threads = omp_get_max_threads(), most = argc > 1 ? atol(argv[1]) / threads & -4096L : 0, least = 16 << 10;
    char *memory = aligned_alloc(4096, threads * most);
    if (!memory) return perror("measuring the ceilings"), 1;
#pragma omp parallel
    memset(memory + omp_get_thread_num() * most, 0, most);
    printf("%g\n", best_rate(multiply_add, also_add, memory, 0, 0, 3000000));
    for (long bytes = least; bytes / 4 < most; bytes *= 4) {
        long own = bytes < most ? bytes : most;
        printf("%ld %g\n", own * threads, best_rate(read_all, update_all, memory, most, own, (64 << 20) / sizeof(vector)));
    }
    return 0;
}
