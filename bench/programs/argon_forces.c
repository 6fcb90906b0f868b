/* Lennard-Jones forces and energies in a periodic box of argon. The size is the atoms along one edge.
   Lanes: pair sums under masks, for the nearest image and the cutoff, over a struct of arrays. */
#include "bench.h"

struct system {
    int atoms;
    double box, cutoff;
    double *x, *y, *z, *fx, *fy, *fz, *energy;
};

static double nearest_image(double d, double box)
{
    if (d > 0.5 * box)
        d -= box;
    else if (d < -0.5 * box)
        d += box;
    return d;
}

static void forces(struct system *s)
{
    for (int i = 0; i < s->atoms; i++) {
        s->fx[i] = s->fy[i] = s->fz[i] = s->energy[i] = 0.0;
        for (int j = 0; j < s->atoms; j++) {
            if (j == i)
                continue;
            double dx = nearest_image(s->x[i] - s->x[j], s->box);
            double dy = nearest_image(s->y[i] - s->y[j], s->box);
            double dz = nearest_image(s->z[i] - s->z[j], s->box);
            double r2 = dx * dx + dy * dy + dz * dz;
            if (r2 < s->cutoff * s->cutoff) {
                double inv2 = 1.0 / r2, inv6 = inv2 * inv2 * inv2;
                double push = 48.0 * inv2 * inv6 * (inv6 - 0.5);
                s->fx[i] += push * dx;
                s->fy[i] += push * dy;
                s->fz[i] += push * dz;
                s->energy[i] += 2.0 * inv6 * (inv6 - 1.0);
            }
        }
    }
}

int main(int argc, char **argv)
{
    int edge = bench_size(argc, argv, 22), n = edge * edge * edge;
    double spacing = 1.1;
    struct system s = {.atoms = n, .box = edge * spacing, .cutoff = 4.0};
    double **fields[] = {&s.x, &s.y, &s.z, &s.fx, &s.fy, &s.fz, &s.energy};
    for (int f = 0; f < 7; f++)
        *fields[f] = bench_doubles(n, 0, 0.15);
    for (int i = 0; i < n; i++) {
        s.x[i] += spacing * (i % edge);
        s.y[i] += spacing * (i / edge % edge);
        s.z[i] += spacing * (i / edge / edge);
    }

    double start = bench_clock();
    forces(&s);
    double seconds = bench_clock() - start;

    double neighbours = fmin(n - 1, 4 * M_PI / 3 * pow(s.cutoff / spacing, 3));
    bench_report(seconds, n * (8.0 * (n - 1) + 17 * neighbours), sizeof(double), 56.0 * n);
    for (int f = 3; f < 7; f++)
        bench_digest_doubles(*fields[f], n);
    return bench_finish();
}
