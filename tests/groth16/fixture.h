/* What the tests of setup and of key files share. */
#ifndef CUZK_TESTS_GROTH16_FIXTURE_H
#define CUZK_TESTS_GROTH16_FIXTURE_H

#include "groth16/params.h"
#include "groth16/setup.h"
#include "support/check.h"
#include "support/scratch.h"
#include "support/toy_circuit.h"

#include <stdatomic.h>

/* Made for a whole test program by fixture_begin. */
extern cuzk_device *cpu;
extern cuzk_run alone, pooled;
int fixture_begin(void **state);
int fixture_end(void **state);

/* A key that only keeps what is written to it, on a device that otherwise works as the CPU does. */
typedef struct {
    cuzk_device_key key;
    cuzk_device device;
    cuzk_device_ops ops;
    uint8_t *lists[CUZK_LISTS];
    atomic_size_t points_written;
    atomic_int writes_left; /* the write that finds it 0 fails */
} recorded_key;

recorded_key *recorded_key_new(const cuzk_circuit *circuit);
void recorded_key_free(recorded_key *recorded);

/* Both have had every point written once, and the same. */
void assert_same_lists(const recorded_key *one, const recorded_key *other);

/* Opens, loads and closes. */
cuzk_status load_key(const cuzk_workers *workers, cuzk_device_key *key, const char *path,
                     const cuzk_load_options *options);

cuzk_digest digest_of(const char *path);

#endif
