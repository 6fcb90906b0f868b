/* One of two objects that each hold the runtime. */
#include "check.h"

void library(void) { on_every_worker(0); }
