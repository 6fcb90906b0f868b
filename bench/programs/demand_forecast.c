/* Holt-Winters forecasts of hourly demand, with the smoothing chosen by search. The size is the number of meters.
   Independent outer loop: a recursive filter along each row pointer, with a seasonal scratch array. */
#include "bench.h"

/* Returns the squared error of the one-step forecasts, and gives the forecast for the next hour. */
static double smooth(const double *y, int hours, int period, double alpha, double *season, double *forecast)
{
    const double beta = 0.02, gamma = 0.15;
    double level = 0.0, trend = 0.0, error = 0.0;
    for (int t = 0; t < period; t++)
        level += y[t];
    level /= period;
    for (int t = 0; t < period; t++)
        season[t] = y[t] - level;
    for (int t = period; t < hours; t++) {
        int phase = t % period;
        double miss = y[t] - (level + trend + season[phase]);
        error += miss * miss;
        level += trend + alpha * miss;
        trend += alpha * beta * miss;
        season[phase] += gamma * miss;
    }
    *forecast = level + trend + season[hours % period];
    return error;
}

int main(int argc, char **argv)
{
    int meters = bench_size(argc, argv, 5000), hours = bench_param(2016), period = bench_param(24);
    int trials = bench_param(8);
    double **load = bench_alloc(meters, sizeof *load);
    for (int m = 0; m < meters; m++) {
        load[m] = bench_doubles(hours, 0, 0.5);
        double drift = 5.0, unrest = bench_random(0, 0.3);
        for (int t = 0; t < hours; t++) {
            drift += bench_random(-unrest, unrest);
            load[m][t] += drift + 0.1 * abs(t % period - 12);
        }
    }
    double *season = bench_alloc(period, sizeof(double));
    double *forecast = bench_alloc(meters, sizeof(double)), *chosen = bench_alloc(meters, sizeof(double));

    double start = bench_clock();
    for (int m = 0; m < meters; m++) {
        double least = HUGE_VAL;
        for (int k = 1; k <= trials; k++) {
            double alpha = 0.8 * k / trials, next;
            double error = smooth(load[m], hours, period, alpha, season, &next);
            if (error < least) {
                least = error;
                forecast[m] = next;
                chosen[m] = alpha;
            }
        }
    }
    double seconds = bench_clock() - start;

    bench_report(seconds, (12.0 * (hours - period) + 2.0 * period) * trials * meters, sizeof(double),
                 (8.0 * hours + 16) * meters);
    bench_digest_doubles(forecast, meters);
    bench_digest_doubles(chosen, meters);
    return bench_finish();
}
