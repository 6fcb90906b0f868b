/* Time loops that must each make one region, and pass its guard. */
#include "../transforms/data.h"
#include <math.h>

/* One sweep from a to b, which leaves its largest change in `change`. */
#define SWEEP(a, b) \
	change = 0; \
	for (int i = 1; i < n - 1; i++) \
		for (int j = 1; j < n - 1; j++) { \
			b[i * n + j] = 0.25 * (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]); \
			if (fabs(b[i * n + j] - a[i * n + j]) > change) \
				change = fabs(b[i * n + j] - a[i * n + j]); \
		}
#define SWAP(a, b) \
	{ \
		double *old = a; \
		a = b; \
		b = old; \
	}

double swap_then_break(int n, int most, double tolerance, double *a, double *b)
{
	double change = -1;
	int t;
	for (t = 0; t < most; t++) {
		SWEEP(a, b)
		SWAP(a, b)
		if (change < tolerance)
			break;
	}
	return t + change + a[n + 1] - 2 * b[n + 1];
}

double break_then_swap(int n, int most, double tolerance, double *a, double *b)
{
	double change = -1;
	int t = 0;
	for (;;) {
		SWEEP(a, b)
		if (change < tolerance || ++t >= most)
			break;
		SWAP(a, b)
	}
	return t + change + a[n + 1] - 2 * b[n + 1];
}

double tests_first(int n, int most, double tolerance, double *a, double *b)
{
	double change = 1;
	while (change > tolerance && most > 0) {
		SWEEP(a, b)
		SWAP(a, b)
		most--;
	}
	return most + a[n + 1] - 2 * b[n + 1];
}

double three_levels(int n, int most, double tolerance, double *a, double *b, double *c)
{
	double change;
	do {
		SWEEP(a, b)
		SWAP(a, b)
		SWAP(b, c)
	} while (change > tolerance && --most > 0);
	return most + a[n + 1] - 2 * b[n + 1] + 5 * c[n + 1];
}

struct field {
	double *now, *next;
};

int in_struct(int n, int most, double tolerance, struct field *f)
{
	int t;
	for (t = 0; t < most; t++) {
		double change;
		SWEEP(f->now, f->next)
		SWAP(f->now, f->next)
		if (change < tolerance)
			break;
	}
	return t;
}

static struct field global;

/* It may leave before the swap, and each copy of its body has a loop to leave too. */
int in_global(int n, int most, double tolerance)
{
	int t;
	for (t = 0; t < most; t++) {
		double change;
		SWEEP(global.now, global.next)
		for (int halved = 0; halved < 3; halved++, change /= 2)
			if (change < 0.01)
				break;
		if (change < tolerance)
			break;
		SWAP(global.now, global.next)
	}
	return t;
}

enum { N = 20 };
static double levels[2][N * N];

int by_index(int most, double tolerance, int now)
{
	const int n = N;
	double change = 1;
	while (change > tolerance && most-- > 0) {
		SWEEP(levels[now], levels[1 - now])
		now = 1 - now;
	}
	return 2 * most + now;
}

static double U[N][N][N], V[N][N][N];

/* The goto keeps all of the function's variables alive, but none that heddle makes. */
int copied_cube(int steps, int width)
{
	for (int t = 0; t < steps; t++) {
		double weights[40] = {0}, more[width];
		switch (t % 3) {
		case 0: more[0] = weights[t % 40] + 0.5; break;
		default: more[0] = 0.25;
		}
		for (int i = 1; i < N - 1; i++)
			for (int j = 1; j < N - 1; j++)
				for (int k = 1; k < N - 1; k++)
					V[i][j][k] = 0.3 * (U[i - 1][j][k] + U[i][j + 1][k] + U[i][j][k - 1]) + 1;
		memcpy(U, V, sizeof U);
	}
	if (steps > 5)
		goto end;
	steps = 0;
end:
	return steps;
}

void copied_box(int n, int m, int steps, double u[n][m][3], double v[n][m][3])
{
	for (int t = 0; t < steps; t++) {
		for (int i = 1; i < n - 1; i++)
			for (int j = 1; j < m - 1; j++)
				for (int k = 0; k < 3; k++)
					v[i][j][k] = 0.5 * (u[i - 1][j][k] + u[i + 1][j + 1][k]);
		memcpy(u, v, n * sizeof *u);
	}
}

int main(void)
{
	for (int s = 2; s < SIZES - 1; s++) {
		int n = sizes[s];
		double *a = values(n * n), *b = values(n * n), *c = values(n * n);
		/* These end at each step of a period, by the count and by the test. */
		for (volatile int most = 0; most < 10; most++) {
			double tolerance = most < 5 ? 0 : 0.4 / (most * most);
			struct field f = {a, b};
			printf("%a\n", swap_then_break(n, most, tolerance, a, b));
			printf("%a\n", break_then_swap(n, most, tolerance, a, c));
			printf("%a\n", tests_first(n, most, tolerance, b, c));
			printf("%a\n", three_levels(n, most, tolerance, a, b, c));
			printf("%d\n", in_struct(n, most, tolerance, &f));
			printf("%d %d\n", f.now == a, f.next == a);
			global = f;
			printf("%d\n", in_global(n, most, tolerance));
			printf("%d %d\n", global.now == a, global.next == a);
			levels[most % 2][N + 1 + most] += 1;
			printf("%d\n", by_index(most, tolerance, most / 3 % 2));
		}
		copied_box(n, n / 3, 5, (void *)a, (void *)b);
		show("a", a, n * n);
		show("b", b, n * n);
		show("c", c, n * n);
	}
	copied_cube(sizes[2], sizes[1]);
	show("levels", memcpy(malloc(sizeof levels), levels, sizeof levels), 2 * N * N);
	show("U", memcpy(malloc(sizeof U), U, sizeof U), N * N * N);
}
