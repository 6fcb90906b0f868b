/* Products whose sums may be cut into parts. The square one has three matrices of 524,288 bytes each. */
#include "../transforms/data.h"

void square(int n, const double *a, const double *b, double *c)
{
	for (int i = 0; i < n; i++)
		for (int j = 0; j < n; j++)
			for (int k = 0; k < n; k++)
				c[i * n + j] += a[i * n + k] * b[k * n + j];
}

/* No whole sum fits, and two loops that start above 0 make it up. */
void deep(int n, int depth, double a[n][depth][3], double b[depth][3][n], double c[n][n])
{
	for (int i = 0; i < n; i++)
		for (int j = 0; j < n; j++)
			for (int k = 5; k < depth; k++)
				for (int l = 1; l < 3; l++)
					c[i][j] = 0.999 * c[i][j] + a[i][k][l] * b[k][l][j];
}

void triangle(int n, int depth, const double *a, double *c)
{
	for (int i = 0; i < n; i++)
		for (int k = 7; k < depth; k++)
			for (int j = 0; j <= i; j++)
				c[i * n + j] += a[i * depth + k] * a[j * depth + k];
}

int main(int argc, char **argv)
{
	int n = 255 + argc, few = 8 + argc, depth = 9000 + argc;
	double *a = values(n * n), *b = values(n * n), *c = values(n * n);
	square(n, a, b, c);
	show("square", c, n * n);
	a = values(few * depth * 3), b = values(few * depth * 3), c = values(few * few);
	deep(few, depth, (void *)a, (void *)b, (void *)c);
	triangle(few, 3 * depth, a, c);
	show("deep", c, few * few);
}
