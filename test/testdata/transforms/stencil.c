/* A wide stencil over three rotating arrays. */
#include "data.h"

void wave(int n, int steps, double *past, double *now, double *next)
{
	for (int t = 0; t < steps; t++) {
		for (int i = 3; i < n - 3; i++)
			for (int j = 2; j < n - 2; j++)
				next[i * n + j] = 2 * now[i * n + j] - past[i * n + j] +
					0.01 * (now[(i - 3) * n + j] + now[(i + 3) * n + j] + now[i * n + j - 2] + now[i * n + j + 2] - 4 * now[i * n + j]);
		double *spare = past;
		past = now;
		now = next;
		next = spare;
	}
	/* These show where the rotation left each pointer. */
	if (n > 0) {
		past[0] = 1;
		now[0] = 2;
		next[0] = 3;
	}
}

int main(void)
{
	const int steps[] = {0, 1, 5, 39};
	for (int s = 0; s < SIZES; s++)
		for (int t = 0; t < 4; t++) {
			int n = sizes[s];
			double *a = values(n * n), *b = values(n * n), *c = values(n * n);
			wave(n, steps[t], a, b, c);
			wave(n, 2, a, b, a);
			show("a", a, n * n);
			show("b", b, n * n);
			show("c", c, n * n);
		}
}
