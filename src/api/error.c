#include "api/error.h"

#include <stdlib.h>
#include <string.h>

struct cuzk_error {
    cuzk_code code;
    const char *text; /* in the same block */
};

/* For when there is no memory for another. */
static cuzk_error out_of_memory = {CUZK_CODE_MEMORY, "out of memory"};

static cuzk_code code_of(cuzk_status status) {
    switch (status) {
    case CUZK_ERR_INPUT:
        return CUZK_CODE_INPUT;
    case CUZK_ERR_KEY:
        return CUZK_CODE_KEY;
    case CUZK_ERR_MEMORY:
        return CUZK_CODE_MEMORY;
    case CUZK_ERR_BUSY:
        return CUZK_CODE_BUSY;
    case CUZK_ERR_DEVICE:
        return CUZK_CODE_DEVICE;
    case CUZK_ERR_DEVICE_LOST:
    case CUZK_ERR_UNAVAILABLE: /* here, only a lost device makes the engine refuse work */
        return CUZK_CODE_DEVICE_LOST;
    default:
        return CUZK_CODE_OTHER;
    }
}

cuzk_error *cuzk_error_of(cuzk_status status) {
    if (status == CUZK_OK) return NULL;
    const size_t size = strlen(cuzk_error_message()) + 1;
    cuzk_error *error = malloc(sizeof *error + size);
    if (!error) return &out_of_memory;
    *error = (cuzk_error){code_of(status), memcpy(error + 1, cuzk_error_message(), size)};
    return error;
}

cuzk_code cuzk_error_code(const cuzk_error *error) {
    return error ? error->code : CUZK_CODE_OK;
}

const char *cuzk_error_text(const cuzk_error *error) {
    return error ? error->text : "success";
}

void cuzk_error_free(cuzk_error *error) {
    if (error != &out_of_memory) free(error);
}
