#include <errno.h>
#include <math.h>

void wide(int n, long double *a)
{
	for (int i = 0; i < n; i++)
		a[i] *= 3;
}

int sets_errno(int n, double *a)
{
	for (int i = 0; i < n; i++)
		a[i] = sqrt(a[i]);
	return errno;
}
