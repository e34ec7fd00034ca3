/* Derived keys as files. One holds the lists that differ from the stock key's, H and L; A and B are still read from the
 * .params file. docs/derived-keys.md has the format. Any fault of one is CUZK_ERR_KEY, with the path and the cause. */
#ifndef CUZK_GROTH16_DERIVED_FILE_H
#define CUZK_GROTH16_DERIVED_FILE_H

#include "base/file.h"
#include "groth16/params.h"

enum { CUZK_DERIVED_VERSION = 1, CUZK_DERIVED_LISTS = 3 };

/* As the file has it. Numbers are big-endian, and digests are in hex. */
typedef struct {
    char magic[16];
    uint32_t version;
    uint32_t counts[CUZK_DERIVED_LISTS]; /* of H, L's bits and L's wides, whose points follow in that order */
    char stock[32];                      /* the digest of the .vk */
    char offsets[32];
} cuzk_derived_header;

cuzk_status cuzk_derived_header_for(cuzk_derived_header *header, const cuzk_circuit *derived, const cuzk_vk *vk);

uint64_t cuzk_derived_file_bytes(const cuzk_circuit *derived);

/* Points of H or L, from `first` on. Threads may call it at once. */
cuzk_status cuzk_derived_write(cuzk_draft *file, const cuzk_circuit *derived, cuzk_list list, size_t first,
                               const blst_p1_affine *points, size_t count);
cuzk_status cuzk_derived_write_header(cuzk_draft *file, const cuzk_circuit *derived, const cuzk_vk *vk);

/* An open file of this version, as long as its counts say. */
typedef struct cuzk_derived cuzk_derived;

/* Reads only the header, which must name this verifying key, unless that is null. */
cuzk_status cuzk_derived_open(cuzk_derived **file, const char *path, const cuzk_vk *vk);

/* `file` may be null. */
void cuzk_derived_close(cuzk_derived *file);

/* Fails unless it is for this circuit and these offsets. */
cuzk_status cuzk_derived_match(const cuzk_derived *file, const cuzk_circuit *derived);

/* As cuzk_params_image, from both files. It matches them first. */
cuzk_status cuzk_derived_image(cuzk_image **image, const cuzk_derived *file, const cuzk_params *params,
                               cuzk_device *device, const cuzk_circuit *derived);

#endif
