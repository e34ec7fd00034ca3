#ifndef CUZK_TESTS_CIRCUITS_PLAIN_HASHER_H
#define CUZK_TESTS_CIRCUITS_PLAIN_HASHER_H

#include "crypto/hashers.h"

/* The IFMA hasher in plain C. */
extern const cuzk_hasher plain_ifma_hasher;

#endif
