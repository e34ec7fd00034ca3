/* Proving keys as .params files. A file is only ever read. Any fault of one, its absence included, is CUZK_ERR_KEY,
 * with the path and the cause.
 *
 * To use one: open, match, make an image, check the digest, close. Any call here blocks while the file hangs. */
#ifndef CUZK_GROTH16_PARAMS_H
#define CUZK_GROTH16_PARAMS_H

#include "device/image.h"
#include "groth16/vk.h"

/* An open file whose sections' counts agree with its length. */
typedef struct cuzk_params cuzk_params;

/* In file order. Each is a count and its points. */
typedef enum {
    CUZK_SECTION_INPUTS,
    CUZK_SECTION_H,
    CUZK_SECTION_L,
    CUZK_SECTION_A,
    CUZK_SECTION_B_G1,
    CUZK_SECTION_B_G2,
    CUZK_SECTIONS
} cuzk_section;

typedef struct {
    uint32_t count[CUZK_SECTIONS];
    uint64_t offset[CUZK_SECTIONS]; /* of the first point */
    uint64_t end;                   /* of the last; a ceremony's transcript may follow */
} cuzk_params_layout;

/* Where a circuit's key has its sections. */
cuzk_params_layout cuzk_params_layout_for(const cuzk_circuit *circuit);

/* Reads only the counts. A memfd opens as /proc/self/fd/N. */
cuzk_status cuzk_params_open(cuzk_params **params, const char *path);

/* `params` may be null. */
void cuzk_params_close(cuzk_params *params);

const cuzk_params_layout *cuzk_params_describe(const cuzk_params *params);

/* The verifying key at the start of the file, checked as cuzk_vk_read does. */
cuzk_status cuzk_params_vk(const cuzk_workers *workers, cuzk_vk **vk, const cuzk_params *params);

/* Fails unless the counts are the circuit's and the file starts with this verifying key. Either may be null. */
cuzk_status cuzk_params_match(const cuzk_params *params, const cuzk_circuit *circuit, const cuzk_vk *vk);

/* An image that reads from the file, for `device` and others of its back end. This reads nothing, and `params` may be
 * closed afterwards. Each point is checked to be on its curve before it is used, and each read that the file has not
 * changed. The file stays open, so deleting it, or renaming another over it, does no harm. */
cuzk_status cuzk_params_image(cuzk_image **image, const cuzk_params *params, cuzk_device *device,
                              const cuzk_circuit *circuit);

/* Its source alone, for cuzk_image_new. */
cuzk_status cuzk_params_source(cuzk_key_source **source, const cuzk_params *params, const cuzk_circuit *circuit);

/* Fails unless the file has this digest. Unless `cache_directory` remembers it, as for cuzk_digest_of_file, that hashes
 * the whole file on the calling thread, at about 1 GB/s; the image may be filled meanwhile. `progress` may be null. */
cuzk_status cuzk_params_check_digest(const cuzk_workers *workers, const cuzk_params *params, const char *digest,
                                     const char *cache_directory, const cuzk_progress *progress);

/* Checks every point of every section, with no circuit and no device. */
cuzk_status cuzk_params_scan(const cuzk_workers *workers, const cuzk_params *params);

#endif
