/* Calls that the host's compiler settles without its library. */
#include <math.h>
#include <stdio.h>

enum { N = 300 };
double a[N], b[N], c[N];
float narrow[N];

void powers(void)
{
	for (int i = 0; i < N; i++) {
		b[i] = pow(a[i], 2) * exp(1.0) * sin(.3) * (4 * atan(1));
		c[i] = pow(pow(a[i], 2.0) + 1, -1);
		narrow[i] = powf(a[i], 2.0f);
	}
}

void clamps(void)
{
	for (int i = 0; i < N; i++) {
		b[i] = fmin(a[i], 0.0);
		c[i] = fmax(-0.0, a[i]);
		narrow[i] = fminf(fmaxf(a[i], -1), 0);
	}
}

static void show(void)
{
	for (int i = 0; i < N; i++)
		printf("%a %a %a\n", b[i], c[i], narrow[i]);
}

int main(void)
{
	for (volatile int i = 2; i < N; i++)
		a[i] = (i * 7919 % 1009 - 500) / 377.0;
	a[1] = -0.0;
	powers();
	show();
	clamps();
	show();
}
