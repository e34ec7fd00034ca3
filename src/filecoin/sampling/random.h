/* Repeatable pseudo-random values for samples. Parallel work forks a stream for each task, so order does not matter. */
#ifndef CUZK_FILECOIN_SAMPLING_RANDOM_H
#define CUZK_FILECOIN_SAMPLING_RANDOM_H

#include "crypto/field.h"

typedef struct {
    uint8_t key[32];
    uint64_t drawn;
} cuzk_sample_random;

cuzk_sample_random cuzk_sample_random_new(const char *name, uint64_t seed);

/* An independent stream for each label, whatever has been drawn from the parent. */
cuzk_sample_random cuzk_sample_random_fork(const cuzk_sample_random *parent, uint64_t label);

void cuzk_sample_random_bytes(cuzk_sample_random *random, uint8_t bytes[32]);
uint64_t cuzk_sample_random_below(cuzk_sample_random *random, uint64_t limit);

/* Of 254 bits, so it can also be data or a label. */
cuzk_fr cuzk_sample_random_field(cuzk_sample_random *random);

/* The same element whenever it is asked for with the same label. */
cuzk_fr cuzk_sample_random_field_at(const cuzk_sample_random *random, uint64_t label);

#endif
