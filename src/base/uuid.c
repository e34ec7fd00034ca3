#include "base/uuid.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>

cuzk_status cuzk_uuid_make(char text[CUZK_UUID_BYTES]) {
    uint16_t w[8];
    if (getrandom(w, sizeof w, 0) != sizeof w) return CUZK_FAIL(CUZK_ERR_INTERNAL, "cannot make an id: %m");
    snprintf(text, CUZK_UUID_BYTES, "%04x%04x-%04x-%04x-%04x-%04x%04x%04x", w[0], w[1], w[2], (w[3] & 0x0fff) | 0x4000,
             (w[4] & 0x3fff) | 0x8000, w[5], w[6], w[7]);
    return CUZK_OK;
}
