/* Tables whose entries depend on earlier entries. */
#include "data.h"

void lu(int n, double a[n][n])
{
	for (int i = 0; i < n; i++) {
		for (int j = 0; j < i; j++) {
			for (int k = 0; k < j; k++)
				a[i][j] -= a[i][k] * a[k][j];
			a[i][j] /= a[j][j];
		}
		for (int j = i; j < n; j++)
			for (int k = 0; k < i; k++)
				a[i][j] -= a[i][k] * a[k][j];
	}
}

/* Not a shortest path: a pivot's own row and column change during its step. */
void pivots(int n, double d[n][n])
{
	for (int k = 0; k < n; k++)
		for (int i = 0; i < n; i++)
			for (int j = 0; j < n; j++)
				d[i][j] -= 0.001 * d[i][k] * d[k][j];
}

void sweep(int n, double a[n][n])
{
	for (int i = n - 3; i >= 0; i--)
		for (int j = n - 2; j >= 3; j--)
			a[i][j] = (a[i + 2][j - 3] + a[i][j + 1] + a[i + 1][j]) * 0.33;
}

int main(void)
{
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(n * n);
		for (int i = 0; i < n; i++)
			a[i * n + i] += n;
		lu(n, (void *)a);
		show("lu", a, n * n);
		a = values(n * n);
		pivots(n, (void *)a);
		show("pivots", a, n * n);
		a = values(n * n);
		sweep(n, (void *)a);
		show("sweep", a, n * n);
	}
}
