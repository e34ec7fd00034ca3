#ifndef CUZK_API_ERROR_H
#define CUZK_API_ERROR_H

#include "base/status.h"
#include "cuzk.h"

/* Null for CUZK_OK; else the public form of the status and the thread's message. */
cuzk_error *cuzk_error_of(cuzk_status status);

static inline cuzk_error *cuzk_null_argument(void) {
    return cuzk_error_of(CUZK_FAIL(CUZK_ERR_INPUT, "an argument is null"));
}

#endif
