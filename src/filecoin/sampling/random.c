#include "filecoin/sampling/random.h"

#include <endian.h>
#include <string.h>

enum { FOR_DRAW, FOR_FORK };

static void derive(uint8_t out[32], const uint8_t key[32], uint64_t purpose, uint64_t number) {
    uint64_t message[6] = {[4] = htole64(purpose), [5] = htole64(number)};
    memcpy(message, key, 32);
    blst_sha256(out, (const uint8_t *)message, sizeof message);
}

cuzk_sample_random cuzk_sample_random_new(const char *name, uint64_t seed) {
    cuzk_sample_random named = {0};
    blst_sha256(named.key, (const uint8_t *)name, strlen(name));
    return cuzk_sample_random_fork(&named, seed);
}

cuzk_sample_random cuzk_sample_random_fork(const cuzk_sample_random *parent, uint64_t label) {
    cuzk_sample_random child = {0};
    derive(child.key, parent->key, FOR_FORK, label);
    return child;
}

void cuzk_sample_random_bytes(cuzk_sample_random *random, uint8_t bytes[32]) {
    derive(bytes, random->key, FOR_DRAW, random->drawn++);
}

uint64_t cuzk_sample_random_below(cuzk_sample_random *random, uint64_t limit) {
    uint64_t words[4];
    cuzk_sample_random_bytes(random, (uint8_t *)words);
    return le64toh(words[0]) % limit;
}

cuzk_fr cuzk_sample_random_field(cuzk_sample_random *random) {
    uint8_t bytes[32];
    cuzk_sample_random_bytes(random, bytes);
    return cuzk_fr_from_digest(bytes);
}

cuzk_fr cuzk_sample_random_field_at(const cuzk_sample_random *random, uint64_t label) {
    cuzk_sample_random child = cuzk_sample_random_fork(random, label);
    return cuzk_sample_random_field(&child);
}
