/* What the fuzz targets and their seeds share. */
#ifndef CUZK_TESTS_FUZZ_H
#define CUZK_TESTS_FUZZ_H

#include "filecoin/claim.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An input of fuzz_c1 is this, then JSON. */
typedef struct {
    uint64_t miner_id, sector_number;
} c1_header;

/* An input of fuzz_bincode is this, then the vanilla proofs, which share its remaining bytes equally. */
typedef struct {
    uint8_t kind, registered_proof, proof_count, partition_index;
    uint8_t randomness_or_comm_r_old[32], comm_r_new[32], comm_d_new[32];
} bincode_header;

/* libFuzzer prints the stack, which says what did not hold. */
static inline void require(bool holds) {
    if (!holds) abort();
}

static inline void must(cuzk_status status) {
    if (status == CUZK_OK) return;
    fprintf(stderr, "%s\n", cuzk_error_message());
    abort();
}

/* A reader may accept its input, or refuse it as bad and say why. Anything else is a finding. */
static inline bool accepted(cuzk_status status, cuzk_status refusal) {
    if (status == CUZK_OK || (status == refusal && cuzk_error_message()[0])) return status == CUZK_OK;
    fprintf(stderr, "status %d: %s\n", status, cuzk_error_message());
    abort();
}

static inline void as_file(const uint8_t *data, size_t size, void (*reader)(const char *path)) {
    const int file = memfd_create("input", MFD_CLOEXEC);
    require(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    reader(path);
    close(file);
}

static inline void decode(const cuzk_request *request) {
    cuzk_claim *claim;
    if (accepted(cuzk_claim_decode(&(cuzk_workers){0}, &claim, request), CUZK_ERR_INPUT)) cuzk_claim_free(claim);
}

#endif
