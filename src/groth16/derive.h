/* Computes a derived key over the curve, from the stock key alone. With n the size of the domain, and H ended by the
 * identity:
 *
 *   G  is the inverse transform of H, over n. It takes H's place.
 *   K  is that of the points i H_i. Each term of C takes its row's K from its variable's point of L.
 *   The cross points of an offset u are the P for which the sum over G of Du v + u Dv is that of v over P, for any v.
 *   Each term of A adds its row's cross point of b's offsets to L, and each term of B that of a's.
 *
 * docs/derived-keys.md says why that gives the same proofs. */
#ifndef CUZK_GROTH16_DERIVE_H
#define CUZK_GROTH16_DERIVE_H

#include "groth16/derived_file.h"

typedef struct {
    const cuzk_circuit *derived;
    const cuzk_params *params;
    const cuzk_vk *vk;
    const cuzk_witness *sample; /* sound, and not the one that the offsets are from */
    const char *path;
    cuzk_progress progress; /* in multiplications of points, from where an earlier call stopped */
} cuzk_derivation;

/* Works in PATH.work, and goes on from what a stopped or killed call left there. It takes the disk space first, writes
 * PATH.part, and names that PATH once the sample has proved with it. If that name is taken, it is CUZK_ERR_INPUT; if
 * another process is at the same work, CUZK_ERR_BUSY. */
cuzk_status cuzk_derive(const cuzk_run *run, cuzk_device *device, const cuzk_derivation *derivation);

/* Checks every point of the file at `path`, and proves the sample with it. A fault of it is CUZK_ERR_KEY. */
cuzk_status cuzk_derive_check(const cuzk_run *run, cuzk_device *device, const cuzk_derivation *derivation,
                              const char *path);

/* The most that its two files take together. */
uint64_t cuzk_derive_disk_bytes(const cuzk_circuit *derived);

#endif
