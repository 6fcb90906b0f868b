/* The clock, seeded data and digests that the benchmark's programs share. */
#ifndef BENCH_H
#define BENCH_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Returns value, hidden from the compiler as if it had been read from a file. */
static inline int bench_param(int value)
{
    volatile int hidden = value;
    return hidden;
}

/* Returns the size on the command line, or usual if there is none. */
static inline int bench_size(int argc, char **argv, int usual)
{
    if (argc < 2)
        return bench_param(usual);
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (*end != '\0' || size < 1 || size > INT32_MAX) {
        fprintf(stderr, "%s: the size must be a positive int (default %d)\n", argv[0], usual);
        exit(2);
    }
    return (int)size;
}

/* Returns zeroed memory with its pages already mapped, so that no kernel pays for the faults. */
static inline void *bench_alloc(size_t count, size_t size)
{
    char *memory = calloc(count, size);
    if (memory == NULL) {
        fprintf(stderr, "no memory for %zu items of %zu bytes\n", count, size);
        exit(1);
    }
    for (size_t at = 0; at < count * size; at += 4096)
        ((volatile char *)memory)[at] = 0;
    return memory;
}

/* Returns the next number in [low, high) of a fixed sequence (Knuth's MMIX generator). */
static inline double bench_random(double low, double high)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * ((double)(state >> 11) * 0x1p-53);
}

static inline double *bench_doubles(size_t count, double low, double high)
{
    double *values = bench_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = bench_random(low, high);
    return values;
}

static inline float *bench_floats(size_t count, double low, double high)
{
    float *values = bench_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)bench_random(low, high);
    return values;
}

static inline double bench_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Reports the kernel's time, its arithmetic operations, the bytes in one of their operands,
   and the least bytes that it must move to and from memory. */
static inline void bench_report(double seconds, double operations, size_t width, double bytes)
{
    fprintf(stderr, "seconds %.9f operations %.0f width %zu bytes %.0f\n", seconds, operations, width, bytes);
}

/* The digest of the results: a hash of their bits (FNV-1a), and the sum of their magnitudes,
   which lets builds that round differently be compared too. */
static uint64_t bench_hash = 14695981039346656037u;
static double bench_magnitude;

static inline void bench_digest(const void *value, size_t size, double magnitude)
{
    for (size_t i = 0; i < size; i++)
        bench_hash = (bench_hash ^ ((const unsigned char *)value)[i]) * 1099511628211u;
    bench_magnitude += magnitude;
}

static inline void bench_digest_doubles(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_digest(&values[i], sizeof *values, fabs(values[i]));
}

static inline void bench_digest_floats(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_digest(&values[i], sizeof *values, fabs(values[i]));
}

static inline void bench_digest_ints(const int *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_digest(&values[i], sizeof *values, fabs((double)values[i]));
}

/* Prints the digest and returns the program's exit status. */
static inline int bench_finish(void)
{
    printf("digest %016llx magnitude %.17g\n", (unsigned long long)bench_hash, bench_magnitude);
    return isfinite(bench_magnitude) ? 0 : 1;
}

#endif
