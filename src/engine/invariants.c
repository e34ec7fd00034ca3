#include "engine/private.h"

#include <stdio.h>
#include <stdlib.h>

void cuzk_invariant_broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: the engine's invariant is broken: %s\n", file, line, condition);
    abort();
}
