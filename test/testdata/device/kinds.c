/* One loop of each kind that a device runs in a way of its own. */
#include <math.h>

#include "../transforms/data.h"

void product(int n, double **a, const double *b, double *c)
{
	for (int i = 0; i < n; i++)
		for (int j = 0; j <= i; j++) {
			double sum = 0;
			for (int k = 0; k < n; k++)
				sum += a[i][k] * b[k * n + j];
			c[i * n + j] = sum;
		}
}

void smooth_rows(int n, double *a, double *scratch)
{
	for (int i = 0; i < n; i++) {
		scratch[0] = a[i * n];
		for (int j = 1; j < n; j++)
			scratch[j] = a[i * n + j] + 0.5 * scratch[j - 1];
		for (int j = 0; j < n; j++)
			a[i * n + j] = scratch[n - 1 - j];
	}
}

int largest(int count, const double *a)
{
	int at = -1;
	double top = 0;
	for (int i = 0; i < count; i++)
		if (floor(8 * a[i]) > top) {
			top = floor(8 * a[i]);
			at = i;
		}
	return at;
}

void histogram(int count, const double *a, unsigned *bins)
{
	for (int i = 0; i < count; i++)
		bins[(int)(a[i] * 100) & 7]++;
}

double roots(int count, const double *a)
{
	double sum = 0;
	for (int i = 0; i < count; i++)
		sum += sqrt(a[i]) / (1 + a[i]);
	return sum;
}

void sweep(int n, double *a)
{
	for (int t = 0; t < 3; t++)
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < n - 1; j++)
				a[i * n + j] = (a[(i - 1) * n + j + 1] + a[i * n + j - 1] + a[(i + 1) * n + j]) / 3;
}

struct particle {
	float x;
	char label;
	double v;
};

void push(int count, struct particle *p, const int *cell, const double *field)
{
	for (int i = 0; i < count; i++)
		if (p[i].label) {
			p[i].v += field[cell[i]];
			p[i].x += p[i].v / 7;
		}
}

int main(void)
{
	for (int s = 0; s < SIZES - 2; s++) {
		int n = sizes[s], count = n * n, cell[count + 1];
		double *a = values(count), *b = values(count), *c = values(count), *scratch = values(n), *rows[n + 1];
		unsigned bins[8] = {0};
		struct particle p[count + 1];
		for (volatile int i = 0; i < count; i++) {
			rows[i / n] = a + (n - 1 - i / n) * n;
			p[i] = (struct particle){a[i], i % 3, b[i]};
			cell[i] = i * 7 % count;
		}
		product(n, rows, b, c);
		smooth_rows(n, c, scratch);
		sweep(n, c);
		histogram(count, c, bins);
		push(count, p, cell, c);
		printf("%d %a %u %u\n", largest(count, b), roots(count, b), bins[0], bins[5]);
		for (volatile int i = 0; i < count; i++)
			a[i] = p[i].x * p[i].v + p[i].label;
		show("particles", a, count);
		show("scratch", scratch, n);
		show("grid", c, count);
		free(b);
	}
}
