/* Its estimate promises a gain, but the work that is shared seldom runs, and each step moves a whole matrix. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void mix(int n, int steps, int when, double a[n][n], double b[n][n])
{
	for (int t = 0; t < steps; t++) {
		for (int i = 0; i < n; i++)
			for (int j = 0; j < n; j++) {
				a[i][j] = b[j][i] + 1;
				if (a[i][j] < when)
					for (int k = 0; k < 500; k++)
						a[i][j] = cos(a[i][j]);
			}
		for (int i = 0; i < n; i++)
			for (int j = 0; j < n; j++)
				b[i][j] = a[j][i] * 0.5;
	}
}

int main(void)
{
	volatile int n = 16;
	double *a = calloc(2 * n * n, sizeof *a);
	mix(n, 12500 * n, -n, (void *)a, (void *)(a + n * n));
	printf("%a\n", a[n]);
}
