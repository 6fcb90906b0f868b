/* A function that reads globals and calls a static function. */
double gain = 1.5, offset = 0.125;

static double square(double x)
{
	return x * x;
}

double response(double x)
{
	return gain * square(x) + offset;
}
