/* Boxes that hold more than the loop touches: memory that cannot be read, and elements of another thread. */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

enum { N = 4096 };

void copy_chosen(int n, const int *chosen, const int *from, int *to)
{
	for (int i = 0; i < n; i++)
		if (chosen[i])
			to[i] = from[i] + 1;
}

static int cells[2 * N], done;
static long counted;

void raise_even(int n, int *a)
{
	for (int i = 0; i < n; i++)
		a[2 * i] += i;
}

static void *count_in_odd(void *unused)
{
	for (; !__atomic_load_n(&done, __ATOMIC_ACQUIRE); counted++)
		++*(volatile int *)&cells[N + 1];
	return unused;
}

int main(void)
{
	static int chosen[2 * N] = {[0 ... N - 1] = 1}, to[2 * N];
	int *from = mmap(0, 2 * N * sizeof(int), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t other;
	mprotect(from + N, N * sizeof(int), PROT_NONE);
	copy_chosen(2 * N, chosen, from, to);
	printf("%d %d\n", to[N - 1], to[N]);
	pthread_create(&other, 0, count_in_odd, 0);
	for (volatile int turn = 0; turn < 200; turn++)
		raise_even(N, cells);
	__atomic_store_n(&done, 1, __ATOMIC_RELEASE);
	pthread_join(other, 0);
	printf("%d, and %d counts were lost\n", cells[N], (int)counted - cells[N + 1]);
}
