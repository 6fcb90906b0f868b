/* Nests whose traffic has a known formula. They are explained, and not run. */
#include <string.h>

/* Only the guard knows how many rows memcpy copies. */
void copied_by_count(int m, int n, long count, int steps, double *a, double *b)
{
	for (int t = 0; t < steps; t++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 0; j < m; j++)
				b[i * m + j] = a[(i - 1) * m + j] + a[(i + 1) * m + j];
		memcpy(a, b, count * sizeof *a);
	}
}

void interleaved(int n, double *xyz)
{
	for (int i = 0; i < n; i++)
		for (int k = 0; k < 3; k++)
			xyz[3 * i + k] *= 2;
}

/* The table is filled in bands and searched in blocks, so it changes hands each time. */
int piped_then_searched(int n, int times, int *a)
{
	int best = 0;
	for (int t = 0; t < times; t++) {
		for (int i = 1; i < n; i++)
			for (int j = 1; j < n; j++)
				a[i * n + j] = (a[(i - 1) * n + j] ^ a[i * n + j - 1]) + t;
		for (int i = 1; i < n; i++)
			for (int j = 1; j < n; j++)
				if (a[i * n + j] > best)
					best = a[i * n + j];
	}
	return best;
}
