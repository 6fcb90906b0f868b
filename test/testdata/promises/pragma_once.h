#pragma once

/* Read twice, this file would turn the step into 1 and make the loop dependent. */
#ifdef STEP
#undef STEP
#define STEP 1
#else
#define STEP 0
#endif

struct sample { double value; };
static double samples[1001];
