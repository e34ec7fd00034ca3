/* The bincode of vanilla proofs: little-endian integers, lists after a u64 count, and 32-byte field elements. The
 * circuit fixes every count, so a reader compares counts and never follows one. */
#ifndef CUZK_FILECOIN_ENCODING_BINCODE_H
#define CUZK_FILECOIN_ENCODING_BINCODE_H

#include "base/status.h"
#include "filecoin/opening.h"
#include "filecoin/request.h"

enum { CUZK_BINCODE_U64 = 8, CUZK_BINCODE_FIELD = 32 };

size_t cuzk_bincode_opening_bytes(cuzk_tree_shape tree);

/* Each takes its value from the front of `rest`. `name` is for messages. */
cuzk_status cuzk_bincode_read_u64(cuzk_bytes *rest, uint64_t *value, const char *name);
cuzk_status cuzk_bincode_read_count(cuzk_bytes *rest, uint64_t expected, const char *name);
cuzk_status cuzk_bincode_read_field(cuzk_bytes *rest, cuzk_fr *value, const char *name);
cuzk_status cuzk_bincode_read_opening(cuzk_bytes *rest, cuzk_opening *opening, cuzk_tree_shape tree);
cuzk_status cuzk_bincode_read_end(cuzk_bytes rest);

/* Fails if a proof has just the length that `length_of` gives for another sector size, which is then the likely cause.
 */
cuzk_status cuzk_bincode_check_sector_size(cuzk_bytes proof, cuzk_circuit_id circuit,
                                           size_t (*length_of)(cuzk_circuit_id));

/* Each returns the end of what it wrote. */
uint8_t *cuzk_bincode_write_u64(uint8_t *out, uint64_t value);
uint8_t *cuzk_bincode_write_field(uint8_t *out, cuzk_fr value);
uint8_t *cuzk_bincode_write_opening(uint8_t *out, const cuzk_opening *opening, cuzk_tree_shape tree);

#endif
