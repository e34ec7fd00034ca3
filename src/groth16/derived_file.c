#include "base/numbers.h"
#include "groth16/derived_private.h"
#include "groth16/points.h"
#include "r1cs/offsets.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { POINT_BYTES = sizeof(blst_p1_affine) };
_Static_assert(sizeof(cuzk_derived_header) == POINT_BYTES, "the header has no padding");

static const char MAGIC[] = "cuzk derived key";
const cuzk_list cuzk_derived_lists[CUZK_DERIVED_LISTS] = {CUZK_LIST_H, CUZK_LIST_L_BITS, CUZK_LIST_L_WIDES};

/* Of every template's offsets, one after another. */
static cuzk_status digest_offsets(cuzk_digest *digest, const cuzk_circuit *derived) {
    uint8_t *bytes = malloc(cuzk_offsets_bytes(derived)), *end = bytes;
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    for (uint32_t i = 0; i < derived->template_count; i++)
        end = mempcpy(end, derived->offsets->of_template[i], derived->templates[i].rows * sizeof(cuzk_row_offset));
    const cuzk_status status = cuzk_digest_of_bytes(digest, bytes, (size_t)(end - bytes));
    free(bytes);
    return status;
}

/* All but the stock key's digest. */
static cuzk_status describe(cuzk_derived_header *header, const cuzk_circuit *derived) {
    cuzk_digest offsets;
    CUZK_TRY(digest_offsets(&offsets, derived));
    memcpy(header->magic, MAGIC, sizeof header->magic);
    header->version = htobe32(CUZK_DERIVED_VERSION);
    for (unsigned i = 0; i < CUZK_DERIVED_LISTS; i++)
        header->counts[i] = htobe32((uint32_t)cuzk_list_length(derived, cuzk_derived_lists[i]));
    memcpy(header->offsets, offsets.hex, sizeof header->offsets);
    return CUZK_OK;
}

cuzk_status cuzk_derived_header_for(cuzk_derived_header *header, const cuzk_circuit *derived, const cuzk_vk *vk) {
    memcpy(header->stock, vk->digest.hex, sizeof header->stock);
    return describe(header, derived);
}

uint64_t cuzk_derived_position(const cuzk_circuit *derived, cuzk_list list, size_t index) {
    for (unsigned i = 0; i < CUZK_DERIVED_LISTS && cuzk_derived_lists[i] != list; i++)
        index += cuzk_list_length(derived, cuzk_derived_lists[i]);
    return sizeof(cuzk_derived_header) + (uint64_t)index * POINT_BYTES;
}

uint64_t cuzk_derived_file_bytes(const cuzk_circuit *derived) {
    return cuzk_derived_position(derived, CUZK_LIST_L_WIDES, cuzk_list_length(derived, CUZK_LIST_L_WIDES));
}

cuzk_status cuzk_derived_write(cuzk_draft *file, const cuzk_circuit *derived, cuzk_list list, size_t first,
                               const blst_p1_affine *points, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (blst_p1_affine_is_inf(&points[i]))
            return CUZK_FAIL(CUZK_ERR_KEY, "this key has no derived form: one of its points would be the identity");
    uint8_t *bytes = malloc(count * POINT_BYTES + 1);
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        cuzk_point_encode(CUZK_G1, bytes + i * POINT_BYTES, &points[i]);
    const cuzk_status status =
        cuzk_draft_write(file, bytes, count * POINT_BYTES, cuzk_derived_position(derived, list, first));
    free(bytes);
    return status;
}

cuzk_status cuzk_derived_write_header(cuzk_draft *file, const cuzk_circuit *derived, const cuzk_vk *vk) {
    cuzk_derived_header header;
    CUZK_TRY(cuzk_derived_header_for(&header, derived, vk));
    return cuzk_draft_write(file, &header, sizeof header, 0);
}

static uint64_t point_count(const cuzk_derived_header *header) {
    uint64_t count = 0;
    for (unsigned i = 0; i < CUZK_DERIVED_LISTS; i++)
        count += be32toh(header->counts[i]);
    return count;
}

static cuzk_status read_header(cuzk_derived_header *header, const cuzk_key_file *file, const cuzk_vk *vk) {
    const char *path = file->path;
    *header = (cuzk_derived_header){0};
    CUZK_TRY(cuzk_key_file_read(file, header, cuzk_min(sizeof *header, file->length), 0));
    if (memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged or is not a derived key", path);
    const uint32_t version = be32toh(header->version);
    if (version > CUZK_DERIVED_VERSION)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is from a later cuzk: its format is version %u, and this reads %d",
                         path, version, CUZK_DERIVED_VERSION);
    if (version == 0) return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged: it has no version", path);
    const uint64_t length = sizeof *header + point_count(header) * POINT_BYTES;
    if (file->length != length)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is %s: it has %" PRIu64 " bytes, not %" PRIu64, path,
                         file->length < length ? "cut short" : "damaged", file->length, length);
    if (vk && memcmp(header->stock, vk->digest.hex, sizeof header->stock) != 0)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is stale: it was derived from another key than the one beside it",
                         path);
    return CUZK_OK;
}

cuzk_status cuzk_derived_open(cuzk_derived **out, const char *path, const cuzk_vk *vk) {
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path));
    cuzk_derived *opened = malloc(sizeof *opened);
    const cuzk_status status = opened ? read_header(&opened->header, &file, vk) : CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        cuzk_key_file_close(&file);
        free(opened);
        return status;
    }
    opened->file = file;
    *out = opened;
    return CUZK_OK;
}

void cuzk_derived_close(cuzk_derived *file) {
    if (file) cuzk_key_file_close(&file->file);
    free(file);
}

cuzk_status cuzk_derived_match(const cuzk_derived *file, const cuzk_circuit *derived) {
    cuzk_derived_header wanted = file->header;
    CUZK_TRY(describe(&wanted, derived));
    if (memcmp(&wanted, &file->header, sizeof wanted) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is stale or damaged: it is for other offsets or another circuit",
                     file->file.path);
}

cuzk_status cuzk_derived_decode(const cuzk_key_file *file, blst_p1_affine *points, const uint8_t *bytes, size_t count,
                                uint64_t position) {
    for (size_t i = 0; i < count; i++) {
        const char *fault = cuzk_point_decode(CUZK_G1, &points[i], bytes + i * POINT_BYTES);
        if (fault)
            return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged: the point at byte %" PRIu64 " %s", file->path,
                             position + i * POINT_BYTES, fault);
    }
    return CUZK_OK;
}
