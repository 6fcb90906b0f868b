/* Dependent loops whose work can run in another order. */
#include "data.h"
#include <math.h>

void eliminate(int n, double *a)
{
	for (int k = 0; k < n; k++)
		for (int i = k + 1; i < n; i++) {
			double factor = a[i * n + k] / (9 + fabs(a[k * n + k]));
			for (int j = k; j < n; j++)
				a[i * n + j] -= factor * a[k * n + j];
		}
}

void substitute(int n, const double *l, double *x)
{
	for (int i = 0; i < n; i++) {
		double sum = x[i];
		for (int j = 0; j < i; j++)
			sum -= l[i * n + j] * x[j];
		x[i] = sum / 9;
	}
}

void orthogonalize(int n, double *a)
{
	for (int k = 0; k < n; k++)
		for (int j = k + 1; j < n; j++) {
			double dot = 0;
			for (int i = 0; i < n; i++)
				dot += a[i * n + k] * a[i * n + j];
			for (int i = 0; i < n; i++)
				a[i * n + j] -= dot / (1 + dot * dot) * a[i * n + k];
		}
}

int chain(int n, const int *side, int (*cost)[n])
{
	for (int length = 2; length < n; length++)
		for (int i = 1; i <= n - length; i++) {
			int j = i + length - 1;
			cost[i][j] = 1 << 30;
			for (int k = i; k < j; k++) {
				int split = cost[i][k] + cost[k + 1][j] + side[i - 1] * side[k] * side[j];
				if (split < cost[i][j])
					cost[i][j] = split;
			}
		}
	return n > 1 ? cost[1][n - 1] : 0;
}

/* The best score occurs many times, and the first must win. */
int align(int n, const int *x, int *h)
{
	int best = 0, at = 0;
	for (int i = 1; i < n; i++)
		for (int j = 1; j < n; j++) {
			int score = x[i] == x[n - j] ? h[(i - 1) * n + j - 1] + 1 : h[i * n + j - 1] / 2;
			h[i * n + j] = score = score > 4 ? 4 : score;
			if (score > best) {
				best = score;
				at = i * n + j;
			}
		}
	return at;
}

void smooth(int n, float *x)
{
	for (int i = 0; i < n; i++)
		for (int j = n - 2; j >= 0; j--)
			x[i * n + j] = (x[i * n + j] + 0.5f * x[i * n + j + 1]) / 1.6f;
}

void forces(int n, const double *x, double *f)
{
	for (int i = 0; i < n; i++)
		for (int j = i + 1; j < n; j++) {
			double d = x[j] - x[i], square = d * d + 0.01, pull = d / (square * sqrt(square));
			f[i] += pull;
			f[j] -= pull;
		}
}

int main(void)
{
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(n * n), *b = values(n * n), *x = values(n);
		int *letters = calloc(n + 1, sizeof *letters), *table = calloc(n * n + 1, sizeof *table);
		float *narrow = calloc(n * n + 1, sizeof *narrow);
		for (int i = 0; i < n * n; i++) {
			letters[i % n] = 1 + (a[i] > 0.3) + (a[i] > 0.6);
			narrow[i] = (float)a[i];
		}
		if (n > 0)
			printf("%d\n", chain(n, letters, (void *)table));
		printf("%d\n", align(n, letters, table));
		substitute(n, a, x);
		forces(n, b, x);
		eliminate(n, a);
		orthogonalize(n, b);
		smooth(n, narrow);
		for (int i = 0; i < n * n; i++)
			b[i] += narrow[i] + table[i];
		show("a", a, n * n);
		show("b", b, n * n);
		show("x", x, n);
	}
}
