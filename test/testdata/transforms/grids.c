/* Time loops as people write them. Each must pass its guard. */
#include "data.h"
#include <math.h>
#include <string.h>

#define MEAN(a, i, j) (0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]))

void torus(int n, int steps, double *a, double *b)
{
	for (int t = 0; t < steps; t++) {
		for (int i = 0; i < n; i++)
			for (int j = 0; j < n; j++)
				b[i * n + j] = 0.5 * (a[(i + 1) % n * n + (j + n - 1) % n] + a[(i + n - 1) % n * n + (j + 1) % n]);
		memcpy(a, b, sizeof *a * n * n);
	}
}

struct field {
	int n;
	double *now, *next;
};

void driven(struct field *f, int steps)
{
	double time = 0;
	int n = f->n;
	for (int t = 0; t < steps; t++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < n - 1; j++)
				f->next[i * n + j] = MEAN(f->now, i, j);
		time += 0.1;
		f->next[n / 2 * n + n / 2] += sin(time);
		double *old = f->now;
		f->now = f->next;
		f->next = old;
	}
}

/* Rows 0 and n - 1 are also rows that the sweeps read. */
void walled(int n, int steps, double **a, double **b)
{
	for (int t = 0; t < steps; t++) {
		for (int j = 0; j < n; j++)
			a[0][j] = a[n - 1][j] = 1;
		for (int i = 1; i < n - 1; i++)
			for (int j = 0; j < n; j++)
				b[i][j] = 0.5 * (a[i - 1][j] + a[i + 1][j]);
		for (int i = 1; i < n - 1; i++)
			for (int j = 0; j < n; j++)
				a[i][j] = b[i][j];
	}
}

void levels(int n, int steps, double u[2][n][n])
{
	for (int t = 0; t < steps; t++)
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < n - 1; j++)
				u[(t + 1) % 2][i][j] = 0.5 * (u[t % 2][i - 1][j] + u[t % 2][i + 1][j + 1]);
}

void filters(int n, double *a, double *b, double *c, double *total)
{
	for (int frame = 0; frame < 2; frame++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < n - 1; j++)
				b[i * n + j] = MEAN(a, i, j) + *total;
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < n - 1; j++)
				c[i * n + j] = MEAN(b, i, j);
		*total += c[n + 1];
	}
}

void blur(int n, int radius, const double *in, double *out)
{
	for (int i = 0; i < n * n; i++) {
		double sum = 0;
		for (int k = -radius; k <= radius; k++)
			if (i + k >= 0 && i + k < n * n)
				sum += in[i + k];
		out[i] = sum;
	}
}

static double **rows_of(int n, double *cells)
{
	double **rows = malloc((n + 1) * sizeof *rows);
	for (int i = 0; i < n; i++)
		rows[i] = cells + i * n;
	return rows;
}

int main(void)
{
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(2 * n * n), *b = values(n * n), *c = values(n * n), total = 0;
		struct field f = {n, a, b};
		torus(n, 19, a, b);
		blur(n, 3, a, c);
		if (n > 1) {
			driven(&f, 21);
			f.now[0] = 2;
			walled(n, 7, rows_of(n, a), rows_of(n, b));
			levels(n, 9, (void *)a);
			filters(n, c, a, b, &total);
		}
		show("a", a, 2 * n * n);
		show("b", b, n * n);
		printf("total %a\n", total);
	}
}
