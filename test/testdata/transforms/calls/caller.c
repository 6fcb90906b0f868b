/* A loop whose body lies in callee.c. */
#include "../data.h"

extern double gain;
double response(double x);

void apply(int n, double *a)
{
	for (int i = 0; i < n; i++)
		a[i] = response(a[i]);
}

int main(void)
{
	for (int s = 0; s < SIZES; s++) {
		int n = sizes[s];
		double *a = values(n);
		gain += 0.25;
		apply(n, a);
		show("response", a, n);
	}
}
