/* Proving keys as .params files. A file is only ever read. Any fault of one, its absence included, is CUZK_ERR_KEY,
 * with the path and the cause.
 *
 * To load one: open, match (both are quick, so do them before anything large), the device's key_new, load, close. */
#ifndef CUZK_GROTH16_PARAMS_H
#define CUZK_GROTH16_PARAMS_H

#include "device/device.h"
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

typedef struct {
    const char *digest;          /* what the file must hash to; null to hash nothing */
    const char *cache_directory; /* as for cuzk_digest_of_file; may be null */
    cuzk_progress progress;
} cuzk_load_options;

/* Fills every list of a new key, checking that each point is on its curve. If it fails, free the key. */
cuzk_status cuzk_params_load(const cuzk_workers *workers, cuzk_device_key *key, const cuzk_params *params,
                             const cuzk_load_options *options);

/* The host memory that a load holds at most while it runs. */
uint64_t cuzk_params_load_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit);

/* Checks every point of every section in the same way, with no circuit and no device. */
cuzk_status cuzk_params_scan(const cuzk_workers *workers, const cuzk_params *params);

#endif
