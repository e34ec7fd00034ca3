#ifndef CUZK_BASE_UUID_H
#define CUZK_BASE_UUID_H

#include "base/status.h"

enum { CUZK_UUID_BYTES = 37 };

/* A random one, as text. */
cuzk_status cuzk_uuid_make(char text[CUZK_UUID_BYTES]);

#endif
