/* What each target.c starts with. setup.py compiles those once per instruction set, named SX_TARGET. */
#include <math.h>
#include <stdlib.h>

#include "kernels.h"
#include "vector.h"

#define JOIN(prefix, name) prefix##name
#define EXPANDED(prefix, name) JOIN(prefix, name)
#define TABLE(prefix) EXPANDED(prefix, SX_TARGET)
