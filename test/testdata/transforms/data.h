/* Input and output for the programs that test transformations. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Empty, smaller than a vector, and sizes that leave a remainder of every tile. */
static const int sizes[] = {0, 1, 7, 33, 97, 200};
enum { SIZES = sizeof sizes / sizeof *sizes };

/* Returns count values in (0, 1], none like its neighbour. */
static double *values(int count)
{
	static unsigned state = 1;
	double *a = malloc((count + 1) * sizeof *a);
	for (int i = 0; i < count; i++) {
		state = state * 1103515245 + 12345;
		a[i] = ((state >> 8) % 9973 + 1) / 9973.0;
	}
	return a;
}

/* Prints a hash of every bit of the values, and frees them. */
static void show(const char *name, double *a, int count)
{
	unsigned long hash = 0;
	for (int i = 0; i < count; i++) {
		unsigned long bits;
		memcpy(&bits, &a[i], sizeof bits);
		hash = (hash ^ hash >> 29 ^ bits) * 1099511628211;
	}
	printf("%s %d %lx\n", name, count, hash);
	free(a);
}
