/* Seeds go into the folder of their target's name, under the current one. */
#ifndef CUZK_TESTS_FUZZ_SEEDS_H
#define CUZK_TESTS_FUZZ_SEEDS_H

#include "fuzz.h"

FILE *begin_seed(const char *target, const char *name, const char *variant);
void end_seed(FILE *file, cuzk_bytes last);

void seed_grpc(void);
void seed_lotus(void);
void seed_submissions(void);
void seed_snarkpack(void);

#endif
