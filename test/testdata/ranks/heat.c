/* Stencils of the usual kinds. Usage: heat KIND STEPS, on a grid of 1024 rows of 256 doubles. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void swapped(int n, int m, int steps, double *u, double *v)
{
	for (int t = 0; t < steps; t++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < m - 1; j++)
				v[i * m + j] = 0.25 * (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j - 1] + u[i * m + j + 1]);
		double *old = u;
		u = v;
		v = old;
	}
}

void periodic(int n, int m, int steps, double u[n][m], double v[n][m])
{
	for (int t = 0; t < steps; t++) {
		for (int i = 0; i < n; i++)
			for (int j = 0; j < m; j++)
				v[i][j] = 0.25 * (u[(i + n - 1) % n][j] + u[(i + 1) % n][j] + u[i][(j + m - 1) % m] + u[i][(j + 1) % m]);
		for (int i = 0; i < n; i++)
			for (int j = 0; j < m; j++)
				u[i][j] = v[i][j];
	}
}

/* It has a residual, ghost cells, and loops of different ranges. */
double settling(int n, int m, int steps, double u[n][m], double v[n][m])
{
	double change = 1;
	for (int t = 0; t < steps && change > 1e-30; t++) {
		for (int j = 0; j < m; j++) {
			u[0][j] = u[1][j];
			u[n - 1][j] = u[n - 2][j];
		}
		for (int i = 0; i < n; i++)
			u[i][0] = u[i][1];
		change = 0;
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < m - 1; j++) {
				v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
				if (fabs(v[i][j] - u[i][j]) > change)
					change = fabs(v[i][j] - u[i][j]);
			}
		for (int i = 0; i < n; i++)
			for (int j = 0; j < m; j++)
				u[i][j] = v[i][j];
	}
	return change;
}

/* Its sum keeps the serial order, and its rows are behind pointers. */
double summed(int n, int m, int steps, double **u, double **v)
{
	double total = 0;
	for (int t = 0; t < steps; t++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < m - 1; j++)
				v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < m - 1; j++) {
				total += v[i][j];
				u[i][j] = v[i][j];
			}
	}
	return total;
}

int main(int argc, char **argv)
{
	volatile int n = 1024, m = 256;
	int steps = argc > 2 ? atoi(argv[2]) : 0;
	double *u = calloc(2 * n * m, sizeof *u), *v = u + n * m, *rows[2 * n], result = 0;
	for (volatile int i = 0; i < 2 * n * m; i++) {
		u[i] = i * 7 % 101;
		rows[i / m] = u + i / m * m;
	}
	if (!strcmp(argv[1], "swapped"))
		swapped(n, m, steps, u, v);
	if (!strcmp(argv[1], "periodic"))
		periodic(n, m, steps, (void *)u, (void *)v);
	if (!strcmp(argv[1], "settling"))
		result = settling(n, m, steps, (void *)u, (void *)v);
	if (!strcmp(argv[1], "summed"))
		result = summed(n, m, steps, rows, rows + n);
	for (volatile int i = 0; i < 2 * n * m; i++)
		result += u[i] * (i % 13);
	printf("%a\n", result);
}
