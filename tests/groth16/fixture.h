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

/* Room for whole lists. */
extern const cuzk_list_bytes everything;

/* A key on the CPU whose prefixes have room for every point. It takes over the caller's count on the image. */
cuzk_device_key *resident_key(cuzk_image *image);

/* Such a key with no file, still empty. */
cuzk_device_key *blank_key(const cuzk_circuit *circuit);

/* Opens a file, makes its image, and closes it. */
cuzk_status open_image(cuzk_image **image, cuzk_device *device, const cuzk_circuit *circuit, const char *path);

cuzk_digest digest_of(const char *path);

#endif
