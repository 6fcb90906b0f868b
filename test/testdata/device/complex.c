/* Complex arithmetic, with zeros of both signs and infinities among its operands. */
#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { N = 7 * 7 * 7 * 7 };
static double complex a[N], b[N], c[N], d[N];
static float complex narrow[N];
static int steps[N];

void mix(double complex shift, double scale)
{
	for (int i = 0; i < N; i++) {
		c[i] = a[i] * b[i];
		d[i] = scale * conj(a[i]) - (shift + b[i] / scale) + (a[i] == b[i] ? creal(b[i]) : 2.5 * I);
		narrow[i] = -(float complex)a[i] * (float)cimag(b[i]);
	}
}

double complex escape(void)
{
	double complex z = 0;
	for (int i = 0; i < N; i++) {
		double complex start = i % 49 / 20.0 - 2 + i / 49 / 40.0 * I;
		for (z = start, steps[i] = 0; steps[i] < 30 && creal(z * conj(z)) < 4; steps[i]++)
			z = z * z + start;
	}
	return z;
}

/* The sign of a NaN is a device's own. */
static double plain(double x) { return isnan(x) ? NAN : x; }

int main(void)
{
	const double parts[] = {0.0, -0.0, 1 / 3.0, -1e200, INFINITY, -INFINITY, NAN};
	for (volatile int i = 0; i < N; i++) {
		a[i] = CMPLX(parts[i % 7], parts[i / 7 % 7]);
		b[i] = CMPLX(parts[i / 49 % 7], parts[i / 343]);
	}
	mix(CMPLX(0.1, 0.7), 3);
	double complex last = escape();
	printf("%a %a\n", creal(last), cimag(last));
	for (int i = 0; i < N; i++)
		printf("%a %a %a %a %a %d\n", plain(creal(c[i])), plain(cimag(c[i])), plain(creal(d[i])), plain(cimag(d[i])), plain(cimagf(narrow[i])), steps[i]);
}
