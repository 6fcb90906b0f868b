/* Neighbouring loops and calls, with no loop around them. */
#include "data.h"

static void project(int m, int n, const double *a, const double *x, double *y)
{
	for (int i = 0; i < m; i++) {
		y[i] = 0;
		for (int j = 0; j < n; j++)
			y[i] += a[i * n + j] * x[j];
	}
}

static void project_back(int m, int n, const double *a, const double *y, double *z)
{
	for (int i = 0; i < m; i++)
		for (int j = 0; j < n; j++)
			z[j] += a[i * n + j] * y[i];
}

void through_calls(int m, int n, const double *a, const double *x, double *y, double *z)
{
	project(m, n, a, x, y);
	project_back(m, n, a, y, z);
}

void normal_product(int m, int n, const double *a, const double *x, double *y, double *z)
{
	for (int i = 0; i < m; i++)
		for (int j = 0; j < n; j++)
			y[i] += a[i * n + j] * x[j];
	for (int j = 0; j < n; j++)
		z[j] = 0;
	for (int j = 0; j < n; j++)
		for (int i = 0; i < m; i++)
			z[j] += a[i * n + j] * y[i];
}

void sharpen(int n, const double *in, double *across, double *out)
{
	for (int i = 0; i < n; i++)
		for (int j = 1; j < n - 1; j++)
			across[i * n + j] = in[i * n + j - 1] + in[i * n + j + 1];
	for (int i = 1; i < n - 1; i++)
		for (int j = 1; j < n - 1; j++)
			out[i * n + j] = 5 * in[i * n + j] - across[(i - 1) * n + j] - across[(i + 1) * n + j];
}

void cheapest(int n, int reach, const double *cost, double *out)
{
	for (int i = 0; i < n; i++) {
		double best = 2, origin = -1;
		for (int k = i < reach ? 0 : i - reach; k < (i + reach < n ? i + reach : n); k++)
			if (cost[k] + 0.01 * (k - i) < best) {
				best = cost[k] + 0.01 * (k - i);
				origin = k;
			}
		out[i] = best + origin;
	}
}

int main(void)
{
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(n * n), *b = values(n * n), *c = values(n * n), *x = values(n), *y = values(n), *z = values(n);
		normal_product(n, n, a, x, y, z);
		normal_product(n, n, a, z, y, z); /* the parts may still run on threads, but not together */
		fflush(stdout);
		through_calls(n, n, a, x, y, z);
		show("normal product", z, n);
		sharpen(n, a, b, c);
		sharpen(n, c, b, c);
		show("sharpened", c, n * n);
		cheapest(n * n, 3, a, b);
		show("cheapest", b, n * n);
		free(a), free(x), free(y);
	}
}
