/* The second of two ranks gets more than 2 GiB. Few of the pages are ever written, so rank 0 needs little memory. */
#include <stdio.h>
#include <stdlib.h>

long count_set(long n, const long *words)
{
	long set = 0;
	for (long i = 0; i < n; i++)
		set += words[i] != 0;
	return set;
}

int main(void)
{
	volatile long n = (1L << 29) + 4096;
	long *words = calloc(n, sizeof *words);
	for (volatile long i = n - 1; i >= 0; i -= 1000003)
		words[i] = 1;
	printf("%ld\n", count_set(n, words));
}
