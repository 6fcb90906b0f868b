/* Sod's shock tube, by the Lax-Friedrichs scheme for the Euler equations. The size is the number of cells.
   Time-stepped stencil: three 1-D fields with flux arrays, reflecting ghost cells and pointer swaps. */
#include "bench.h"

#define GAMMA 1.4
#define SWAP(a, b) do { double *held = a; a = b; b = held; } while (0)

static double pressure(double rho, double mom, double energy)
{
    return (GAMMA - 1.0) * (energy - 0.5 * mom * mom / rho);
}

static double *field(int n)
{
    return bench_alloc((size_t)n + 2, sizeof(double));
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 500000), steps = bench_param(220);
    double *rho = field(n), *mom = field(n), *energy = field(n);
    double *new_rho = field(n), *new_mom = field(n), *new_energy = field(n);
    double *mom_flux = field(n), *energy_flux = field(n);
    for (int i = 1; i <= n; i++) {
        rho[i] = (i <= n / 2 ? 1.0 : 0.125) * bench_random(0.99, 1.01);
        mom[i] = rho[i] * bench_random(-0.01, 0.01);
        energy[i] = (i <= n / 2 ? 1.0 : 0.1) / (GAMMA - 1.0);
    }
    double dx = 1.0 / n, dt = 0.3 * dx, c = 0.5 * dt / dx;

    double start = bench_clock();
    for (int t = 0; t < steps; t++) {
        /* Both ends are closed. */
        rho[0] = rho[1];
        mom[0] = -mom[1];
        energy[0] = energy[1];
        rho[n + 1] = rho[n];
        mom[n + 1] = -mom[n];
        energy[n + 1] = energy[n];

        for (int i = 0; i <= n + 1; i++) {
            double u = mom[i] / rho[i], p = pressure(rho[i], mom[i], energy[i]);
            mom_flux[i] = mom[i] * u + p;
            energy_flux[i] = (energy[i] + p) * u;
        }
        for (int i = 1; i <= n; i++) {
            new_rho[i] = 0.5 * (rho[i - 1] + rho[i + 1]) - c * (mom[i + 1] - mom[i - 1]);
            new_mom[i] = 0.5 * (mom[i - 1] + mom[i + 1]) - c * (mom_flux[i + 1] - mom_flux[i - 1]);
            new_energy[i] = 0.5 * (energy[i - 1] + energy[i + 1]) - c * (energy_flux[i + 1] - energy_flux[i - 1]);
        }
        SWAP(rho, new_rho);
        SWAP(mom, new_mom);
        SWAP(energy, new_energy);
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, 25.0 * n * steps, sizeof(double), 48.0 * n);
    bench_digest_doubles(rho + 1, n);
    bench_digest_doubles(mom + 1, n);
    bench_digest_doubles(energy + 1, n);
    return bench_finish();
}
