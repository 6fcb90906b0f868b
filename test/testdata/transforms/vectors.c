/* Vector kernels and sums, with traps on: an idle or padding lane must not raise one. */
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>

#include "data.h"

/* One squaring more than an element needs would overflow. */
void squarings(int n, const double *a, double *out)
{
	for (int i = 0; i < n; i++) {
		double x = 1 + a[i];
		int k = 0;
		while (x < 1e150) {
			x = x * x;
			k++;
			if (k < 3)
				continue;
			if (k > 12)
				break;
		}
		if (k % 4 != 0)
			out[i] = x;
	}
}

/* Padding the divisors with zeros would trap. */
void ratios(int n, const double *a, const double *b, double *c)
{
	for (int i = 0; i < n; i++)
		for (int j = i; j < n; j++) {
			double sum = 0;
			for (int k = 0; k < n; k++)
				sum += a[i * n + k] / b[j * n + k];
			c[i * n + j] = sum;
		}
}

void medians(int n, const double *a, double *out)
{
	for (int i = 0; i < n - 4; i++) {
		double window[5];
		for (int k = 0; k < 5; k++)
			window[k] = a[i + k];
		for (int k = 0; k < 3; k++)
			for (int l = k + 1; l < 5; l++)
				if (window[l] < window[k]) {
					double held = window[k];
					window[k] = window[l];
					window[l] = held;
				}
		out[i] = window[2];
	}
}

void accumulate(int n, const double *a, double *sum)
{
	for (int i = 0; i < n; i++)
		*sum += sin(a[i]);
}

int main(void)
{
	feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(n * n), *b = values(n * n), *c = values(n * n), *d = values(n * n), sum = 0.1;
		squarings(n * n, a, d);
		show("squarings", d, n * n);
		ratios(n, a, b, c);
		show("ratios", c, n * n);
		d = values(n * n);
		medians(n * n, a, d);
		show("medians", d, n * n);
		accumulate(n * n, b, &sum);
		printf("sum %a\n", sum);
		accumulate(n * n, a, &a[n * n / 2]);
		show("sum among its terms", a, n * n);
		free(b);
	}
}
