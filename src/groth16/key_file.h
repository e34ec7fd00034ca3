/* What the readers of .vk and .params files share. Every failure is CUZK_ERR_KEY. */
#ifndef CUZK_GROTH16_KEY_FILE_H
#define CUZK_GROTH16_KEY_FILE_H

#include "groth16/params.h"

#include <time.h>

enum { CUZK_COUNT_BYTES = 4, CUZK_FIXED_POINTS_BYTES = 3 * 96 + 3 * 192 };

typedef struct {
    int fd;
    char *path;
    uint64_t length;
    struct timespec modified;
} cuzk_key_file;

struct cuzk_params {
    cuzk_key_file file;
    cuzk_params_layout layout;
};

/* Close it only if this succeeds. */
cuzk_status cuzk_key_file_open(cuzk_key_file *file, const char *path);
void cuzk_key_file_close(cuzk_key_file *file);

/* Another hold on the same file. Close it even if this fails. */
cuzk_status cuzk_key_file_copy(cuzk_key_file *copy, const cuzk_key_file *file);

cuzk_status cuzk_key_file_read(const cuzk_key_file *file, void *bytes, size_t length, uint64_t offset);

/* Fails if the file was written to since it was opened. */
cuzk_status cuzk_key_file_check_unchanged(const cuzk_key_file *file);

/* Decodes the first `length` bytes of a file as a verifying key. */
cuzk_status cuzk_key_file_vk(const cuzk_workers *workers, cuzk_vk **vk, const cuzk_key_file *file, size_t length);

/* Looks at the first cuzk_vk_file_bytes(0) bytes of a key, or at all that it has, and gives its number of inputs. */
cuzk_status cuzk_key_read_start(uint32_t *inputs, const uint8_t *bytes, size_t length);

static inline cuzk_group cuzk_section_group(cuzk_section section) {
    return section == CUZK_SECTION_B_G2 ? CUZK_G2 : CUZK_G1;
}

static inline cuzk_section cuzk_section_of(cuzk_query query) {
    return query == CUZK_QUERY_L ? CUZK_SECTION_L : query == CUZK_QUERY_A ? CUZK_SECTION_A : CUZK_SECTION_B_G2;
}

static inline uint64_t cuzk_point_offset(const cuzk_params_layout *layout, cuzk_section section, uint64_t index) {
    return layout->offset[section] + index * cuzk_point_bytes(cuzk_section_group(section));
}

const char *cuzk_section_name(cuzk_section section);

/* Converts and checks the bytes of point `index` of a section. A failure says where in the file that lies. */
cuzk_status cuzk_params_decode_point(const cuzk_params *params, void *point, const uint8_t *bytes, cuzk_section section,
                                     size_t index);

/* False if the cache, which may be null, has nothing for the file as it is now. */
bool cuzk_digest_recall(cuzk_digest *digest, const cuzk_key_file *file, const char *cache_directory);

/* A failure only costs hashing again. */
void cuzk_digest_remember(const cuzk_digest *digest, const cuzk_key_file *file, const char *cache_directory);

/* Hashes the whole file, and remembers the result if it can. */
cuzk_status cuzk_digest_compute(const cuzk_workers *workers, cuzk_digest *digest, const cuzk_key_file *file,
                                const char *cache_directory, const cuzk_progress *progress);

#endif
