#include "server/readiness.h"

#include "base/log.h"

#include <stdlib.h>

char *cuzk_describe_health(const cuzk_health *health, const char *separator) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    fputs(cuzk_engine_state_name(health->state), out);
    for (unsigned i = 0; i < health->fault_count; i++) {
        fputs(separator, out);
        cuzk_write_escaped(out, health->faults[i].message, false);
    }
    if (fclose(out) == 0) return text;
    free(text);
    return NULL;
}
