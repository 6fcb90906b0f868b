/* Exports bench.h to the module in bench.f90, so that twins draw the same data and print the same lines. */
#include "../../programs/bench.h"

int twin_size(char *program, char *argument, int usual)
{
    return bench_size(*argument ? 2 : 1, (char *[]){program, argument}, usual);
}

int twin_param(int value) { return bench_param(value); }
double twin_random(double low, double high) { return bench_random(low, high); }
double twin_clock(void) { return bench_clock(); }
void twin_report(double seconds, double operations, int width, double bytes) { bench_report(seconds, operations, width, bytes); }
void twin_digest_doubles(const double *values, int count) { bench_digest_doubles(values, count); }
void twin_digest_floats(const float *values, int count) { bench_digest_floats(values, count); }
void twin_digest_ints(const int *values, int count) { bench_digest_ints(values, count); }
void twin_finish(void) { exit(bench_finish()); }
