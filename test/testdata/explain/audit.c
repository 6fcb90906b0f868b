/* A comment names the warning on its loop's directive, or none. */
double a[1000], b[1000], grid[100][100];
int bins[10], keys[1000];

double audited(int n)
{
    int i, j;
    double t, total = 0;
#pragma omp parallel for private(j)
    for (i = 0; i < 100; i++) /* warns none */
        for (j = 0; j < 100; j++)
            grid[i][j] = i;
#pragma omp parallel for
    for (i = 0; i < 100; i++) /* warns directive-private */
        for (j = 0; j < 100; j++)
            grid[i][j] += j;
#pragma omp parallel for
    for (i = 1; i < n; i++) /* warns directive-dependence */
        a[i] = a[i - 1];
#pragma omp parallel private(t)
    {
        double u;
#pragma omp for reduction(+ : total)
        for (i = 0; i < n; i++) { /* warns none */
            t = a[i], u = b[i];
            total += t * u;
        }
    }
#pragma omp parallel for
    for (i = 0; i < n; i++) /* warns directive-dependence */
        bins[keys[i]]++;
#pragma omp parallel for
    for (i = 0; i < n; i++) { /* warns none */
#pragma omp atomic
        bins[keys[i]]++;
    }
    return total;
}
