/* A key whose points have known logarithms, some witnesses, and the sums that they must give. */
#ifndef CUZK_TESTS_DEVICE_KNOWN_KEY_H
#define CUZK_TESTS_DEVICE_KNOWN_KEY_H

#include "device/key.h"
#include "device/needs.h"
#include "device/suite.h"

typedef struct {
    const char *name;
    cuzk_circuit *circuit;
    cuzk_fr tau; /* H_i is tau^i times the generator, or in a derived key row i's Lagrange value at tau */
    cuzk_fr *logarithms[CUZK_LISTS];
    void *points[CUZK_LISTS];

    size_t witness_count;
    cuzk_witness witnesses[CUZK_MAX_BATCH];
    cuzk_fr quotient_sums[CUZK_MAX_BATCH], witness_sums[CUZK_MAX_BATCH][CUZK_QUERIES]; /* as logarithms */
    uint64_t zero_rows[CUZK_MAX_BATCH]; /* of the domain, where a and b are both 0 */
} known_key;

/* It owns the circuit. Some of its points are equal, opposite or the identity. The witnesses have room but no values.
 */
known_key *known_key_new(const char *name, cuzk_circuit *circuit, size_t witness_count);
void known_key_free(known_key *known);

/* They are random, with edge scalars. But witness 0 ends in copies of a run of wides, 1 has every bit set and equal
 * wides, 2 has more pairs of equal wides than a GPU merges, and 3 is all zeros. */
void known_key_invent_witnesses(known_key *known);

/* Once the witnesses have values. Quotients are worked out for the first QUOTIENT_WITNESSES. */
void known_key_find_sums(known_key *known);
enum { QUOTIENT_WITNESSES = 4 };

/* Makes the key on a device, with this percentage of each list in VRAM and the rest in RAM. The lane's workspace gets
 * the size given. Null, as a failed expectation, if it fails. */
cuzk_device_key *known_key_load(const known_key *known, cuzk_device *device, cuzk_lane lane, unsigned vram_percent,
                                cuzk_workspace_size workspace);

/* Moves its points so that VRAM has this percentage. False, as a failed expectation, if it fails. */
bool known_key_move(cuzk_device_key *key, unsigned vram_percent);

cuzk_needs needs_on(const cuzk_device *device, const cuzk_circuit *circuit);

/* `situation` is for the failures. */
void check_quotient_sum(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t witness,
                        const char *situation);
void check_witness_sums(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t first, size_t count,
                        const char *situation);
void check_all_sums(const known_key *known, cuzk_device_key *key, const cuzk_run *run, size_t count,
                    const char *situation);

#endif
