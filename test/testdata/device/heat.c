/* A hundred steps on two grids of 131,072 bytes each. */
#include "../transforms/data.h"

static void step(int n, const double *u, double *v)
{
	for (int i = 1; i < n - 1; i++)
		for (int j = 1; j < n - 1; j++)
			v[i * n + j] = 0.2 * (u[i * n + j] + u[i * n + j - 1] + u[i * n + j + 1] + u[(i - 1) * n + j] + u[(i + 1) * n + j]);
}

void heat(int n, int steps, double *u, double *v)
{
	for (int t = 0; t < steps; t++) {
		step(n, u, v);
		double *old = u;
		u = v;
		v = old;
	}
}

int main(int argc, char **argv)
{
	int n = 127 + argc;
	double *u = values(n * n), *v = values(n * n);
	heat(n, 100, u, v);
	show("u", u, n * n);
	show("v", v, n * n);
}
