/* Request files: the proto3 JSON of SubmitProofRequest, the c1.json that lotus-bench writes, or the C1 output that is
 * inside one. */
#ifndef CUZK_FILECOIN_REQUEST_FILE_H
#define CUZK_FILECOIN_REQUEST_FILE_H

#include "base/status.h"
#include "filecoin/owned_request.h"

#include <stdbool.h>

/* Room for the largest request, a non-interactive PoRep at 64 GiB, in base64. */
enum { CUZK_REQUEST_FILE_LIMIT = 1 << 30 };

/* What the user says of the sector, with --miner-id and --sector-number. Each replaces the file's value. A c1.json
 * names no miner, so it needs that one; its sector number is SectorNum unless given. */
typedef struct {
    bool has_miner_id, has_sector_number;
    uint64_t miner_id, sector_number;
    bool partition_proofs; /* --partition-proofs */
} cuzk_request_overrides;

/* Reads any form, told apart by its keys, in any spelling that proto3 JSON allows. It does not look inside the
 * vanilla proofs. `overrides` may be null. On failure `owned` is left empty. */
cuzk_status cuzk_request_file_read(cuzk_owned_request *owned, const char *path,
                                   const cuzk_request_overrides *overrides);

/* The same, for a file's text in memory. */
cuzk_status cuzk_request_file_parse(cuzk_owned_request *owned, cuzk_bytes text,
                                    const cuzk_request_overrides *overrides);

/* Writes the canonical spelling. The file appears whole or not at all, and replaces any that was there. */
cuzk_status cuzk_request_file_write(const char *path, const cuzk_request *request);

#endif
