/* Gravity in a cluster of stars, by direct summation. The size is the number of stars.
   Lanes: n-body sums with a square root and a division, over an array of structs. */
#include "bench.h"

typedef struct {
    double pos[3], vel[3], mass;
} Star;

static void kick(Star *stars, int n, double softening, double dt)
{
    for (int i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            double dx = stars[j].pos[0] - stars[i].pos[0];
            double dy = stars[j].pos[1] - stars[i].pos[1];
            double dz = stars[j].pos[2] - stars[i].pos[2];
            double r2 = dx * dx + dy * dy + dz * dz + softening * softening;
            double pull = stars[j].mass / (r2 * sqrt(r2));
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        stars[i].vel[0] += dt * ax;
        stars[i].vel[1] += dt * ay;
        stars[i].vel[2] += dt * az;
    }
}

static void drift(Star *stars, int n, double dt)
{
    for (int i = 0; i < n; i++)
        for (int d = 0; d < 3; d++)
            stars[i].pos[d] += dt * stars[i].vel[d];
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 4000), steps = bench_param(5);
    Star *stars = bench_alloc(n, sizeof *stars);
    for (int i = 0; i < n; i++) {
        for (int d = 0; d < 3; d++)
            stars[i].pos[d] = bench_random(-1, 1);
        stars[i].mass = bench_random(0.5, 1.5) / n;
    }

    double start = bench_clock();
    for (int step = 0; step < steps; step++) {
        kick(stars, n, 0.01, 0.01);
        drift(stars, n, 0.01);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 18.0 * n * n * steps, sizeof(double), 104.0 * n);
    for (int i = 0; i < n; i++) {
        bench_digest_doubles(stars[i].pos, 3);
        bench_digest_doubles(stars[i].vel, 3);
    }
    return bench_finish();
}
