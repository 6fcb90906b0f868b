/* What must happen once in a job, and the ways for it to end. The argument picks one. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static double x[1000];
static volatile int count = 1000;

__attribute__((constructor)) static void hello(void) { puts("hello"); }
__attribute__((destructor)) static void goodbye(void) { puts("goodbye"); }

void roots(int n, double shift)
{
	for (int i = 0; i < n; i++)
		x[i] = sqrt(shift - i) / 3;
}

/* The last iteration, which another rank has, divides by zero. */
void quotients(int n, int *q)
{
	for (int i = 0; i < n; i++)
		q[i] = 1000 / (n - 1 - i);
}

/* It runs as the program ends. */
static void last_words(void)
{
	roots(count, 3000);
	printf("%a\n", x[999]);
}

static void deep(int levels)
{
	if (levels == 0)
		exit(7);
	deep(levels - 1);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	int q[1000], status = 0;
	struct stat tasks;
	if (!strcmp(what, "child"))
		return puts("a child") < 0;
	atexit(last_words);
	fesetround(FE_UPWARD);
	errno = 0;
	roots(count, 998.5);
	printf("%d %d %d %a\n", rand(), errno, !!fetestexcept(FE_INVALID), x[900]);
	fflush(stdout);
	if (!strcmp(what, "threads") && stat("/proc/self/task", &tasks) == 0)
		printf("%d\n", (int)tasks.st_nlink);
	if (!strcmp(what, "exit"))
		deep(5);
	if (!strcmp(what, "abort"))
		abort();
	if (!strcmp(what, "crash")) {
		quotients(count, q);
		printf("%d\n", q[999]);
	}
	if (!strcmp(what, "fork") || !strcmp(what, "exec")) {
		if (fork() == 0) {
			if (!strcmp(what, "exec"))
				execl(argv[0], argv[0], "child", (char *)0);
			exit(3);
		}
		wait(&status);
	}
	return WEXITSTATUS(status);
}
