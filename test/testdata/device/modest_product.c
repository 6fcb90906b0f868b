/* A product that a processor finishes before a device has started, though its plain loops would not. */
#include "../transforms/data.h"

void product(int n, const double *a, const double *b, double *c)
{
	for (int i = 0; i < n; i++)
		for (int k = 0; k < n; k++)
			for (int j = 0; j < n; j++)
				c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int argc, char **argv)
{
	int n = 1199 + argc;
	double *a = values(n * n), *b = values(n * n), *c = values(n * n);
	product(n, a, b, c);
	show("product", c, n * n);
}
