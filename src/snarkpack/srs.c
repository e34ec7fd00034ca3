/* A file has four lists: those in G1, and then those in G2. Each is a big-endian count and compressed points. */
#include "snarkpack/srs.h"

#include "base/file.h"
#include "base/numbers.h"
#include "snarkpack/vectors.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LISTS = 2 * CUZK_SRS_SECRETS, POINTS_PER_TASK = 128, VERIFIER_POINTS = 2 };

static cuzk_group group_of(unsigned list) {
    return list < CUZK_SRS_SECRETS ? CUZK_G1 : CUZK_G2;
}

static size_t compressed_bytes(unsigned list) {
    return cuzk_point_bytes(group_of(list)) / 2;
}

static size_t length_of(const cuzk_srs *srs, unsigned list) {
    return group_of(list) == CUZK_G1 ? 2 * srs->proofs : srs->proofs;
}

static void *point_at(const cuzk_srs *srs, unsigned list, size_t i) {
    const unsigned secret = list % CUZK_SRS_SECRETS;
    return group_of(list) == CUZK_G1 ? (void *)&srs->g1[secret][i] : (void *)&srs->g2[secret][i];
}

/* One block. Null when out of memory. */
static cuzk_srs *allocate(size_t proofs) {
    const size_t bytes_per_proof = CUZK_SRS_SECRETS * (2 * sizeof(blst_p1_affine) + sizeof(blst_p2_affine));
    cuzk_srs *srs = calloc(1, sizeof *srs + proofs * bytes_per_proof);
    if (!srs) return NULL;
    blst_p1_affine *g1 = (blst_p1_affine *)(srs + 1);
    blst_p2_affine *g2 = (blst_p2_affine *)(g1 + 4 * proofs);
    *srs = (cuzk_srs){proofs, {g1, g1 + 2 * proofs}, {g2, g2 + proofs}};
    return srs;
}

void cuzk_srs_free(cuzk_srs *srs) {
    free(srs);
}

static cuzk_status hand_over(cuzk_srs **out, cuzk_srs *srs, cuzk_status status) {
    *out = status == CUZK_OK ? srs : NULL;
    if (status != CUZK_OK) cuzk_srs_free(srs);
    return status;
}

/* ---- Reading ---- */

typedef struct {
    uint64_t offsets[LISTS]; /* of their first points */
    size_t capacity;
} file_layout;

/* The chain's library wants two points for each proof in every list, though it uses fewer of those in G2. */
static cuzk_status read_layout(file_layout *layout, const cuzk_key_file *file) {
    uint64_t position = 0;
    layout->capacity = CUZK_SNARKPACK_MAX_PROOFS;
    for (unsigned list = 0; list < LISTS; list++) {
        uint32_t count = 0;
        if (position + sizeof count <= file->length) CUZK_TRY(cuzk_key_file_read(file, &count, sizeof count, position));
        layout->offsets[list] = position + sizeof count;
        position = layout->offsets[list] + (uint64_t)be32toh(count) * compressed_bytes(list);
        if (position > file->length)
            return CUZK_FAIL(CUZK_ERR_KEY, "%s is cut short, or is no SRS: it ends within list %u of %d", file->path,
                             list + 1, LISTS);
        while (2 * layout->capacity > be32toh(count))
            layout->capacity /= 2;
    }
    if (position != file->length)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s is no SRS: %" PRIu64 " bytes follow its last list", file->path,
                         file->length - position);
    if (layout->capacity < 2) return CUZK_FAIL(CUZK_ERR_KEY, "%s is no SRS: a list has too few points", file->path);
    return CUZK_OK;
}

cuzk_status cuzk_srs_capacity(size_t *proofs, const cuzk_key_file *file) {
    file_layout layout;
    CUZK_TRY(read_layout(&layout, file));
    *proofs = layout.capacity;
    return CUZK_OK;
}

typedef struct {
    const char *path;
    cuzk_srs *srs;
    unsigned list;
    uint8_t *bytes;
} list_reading;

static bool decode_point(cuzk_group group, void *point, const uint8_t *bytes, bool check_subgroup) {
    if (group == CUZK_G1)
        return blst_p1_uncompress(point, bytes) == BLST_SUCCESS && !blst_p1_affine_is_inf(point) &&
               (!check_subgroup || blst_p1_affine_in_g1(point));
    return blst_p2_uncompress(point, bytes) == BLST_SUCCESS && !blst_p2_affine_is_inf(point) &&
           (!check_subgroup || blst_p2_affine_in_g2(point));
}

static cuzk_status decode_some_points(void *context, size_t task) {
    const list_reading *job = context;
    const size_t end = cuzk_min((task + 1) * POINTS_PER_TASK, length_of(job->srs, job->list));
    for (size_t i = task * POINTS_PER_TASK; i < end; i++)
        if (!decode_point(group_of(job->list), point_at(job->srs, job->list, i),
                          job->bytes + i * compressed_bytes(job->list), i < VERIFIER_POINTS))
            return CUZK_FAIL(CUZK_ERR_KEY, "%s is damaged: point %zu of list %u is not one of its group", job->path, i,
                             job->list + 1);
    return CUZK_OK;
}

/* The file is read on the calling thread, since a network disk may hang. */
static cuzk_status read_list(const cuzk_workers *workers, cuzk_srs *srs, unsigned list, const cuzk_key_file *file,
                             uint64_t offset) {
    const size_t count = length_of(srs, list), length = count * compressed_bytes(list);
    list_reading job = {file->path, srs, list, malloc(length)};
    cuzk_status status = job.bytes ? cuzk_key_file_read(file, job.bytes, length, offset) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK)
        status = cuzk_parallel(workers, cuzk_div_up(count, POINTS_PER_TASK), decode_some_points, &job);
    free(job.bytes);
    return status;
}

cuzk_status cuzk_srs_read(const cuzk_workers *workers, cuzk_srs **out, const cuzk_key_file *file, size_t proofs) {
    *out = NULL;
    file_layout layout;
    CUZK_TRY(read_layout(&layout, file));
    if (proofs > layout.capacity)
        return CUZK_FAIL(CUZK_ERR_KEY, "%s is for up to %zu partitions, and this aggregate needs one for %zu",
                         file->path, layout.capacity, proofs);
    cuzk_srs *srs = allocate(proofs);
    cuzk_status status = srs ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    for (unsigned list = 0; status == CUZK_OK && list < LISTS; list++)
        status = read_list(workers, srs, list, file, layout.offsets[list]);
    if (status == CUZK_OK) status = cuzk_key_file_check_unchanged(file);
    return hand_over(out, srs, status);
}

/* ---- Development ---- */

static cuzk_fr secret_of(uint64_t seed, unsigned secret) {
    const struct {
        char purpose[24];
        uint64_t seed, secret;
    } message = {"cuzk inner-product SRS", htole64(seed), htole64(secret)};
    uint8_t digest[32];
    blst_sha256(digest, (const uint8_t *)&message, sizeof message);
    return cuzk_fr_from_digest(digest);
}

static cuzk_status generate_list(const cuzk_workers *workers, void *points, size_t count, unsigned list,
                                 uint64_t seed) {
    const cuzk_group group = group_of(list);
    const size_t size = cuzk_point_bytes(group);
    const void *generator = group == CUZK_G1 ? (const void *)blst_p1_affine_generator() : blst_p2_affine_generator();
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)points + i * size, generator, size);
    const cuzk_vector_step powers = {group, points, secret_of(seed, list % CUZK_SRS_SECRETS)};
    return cuzk_vectors_scale(workers, &powers, 1, count);
}

cuzk_status cuzk_srs_generate(const cuzk_workers *workers, cuzk_srs **out, uint64_t seed, size_t proofs) {
    cuzk_srs *srs = allocate(proofs);
    cuzk_status status = srs ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    for (unsigned list = 0; status == CUZK_OK && list < LISTS; list++)
        status = generate_list(workers, point_at(srs, list, 0), length_of(srs, list), list, seed);
    return hand_over(out, srs, status);
}

static cuzk_status write_list(const cuzk_workers *workers, cuzk_draft *draft, uint64_t offset, size_t count,
                              unsigned list, uint64_t seed) {
    const size_t size = compressed_bytes(list);
    void *points = calloc(count, 2 * size);
    uint8_t *bytes = malloc(CUZK_COUNT_BYTES + count * size);
    cuzk_status status = points && bytes ? generate_list(workers, points, count, list, seed) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) {
        memcpy(bytes, &(uint32_t){htobe32((uint32_t)count)}, CUZK_COUNT_BYTES);
        for (size_t i = 0; i < count; i++) {
            uint8_t *compressed = bytes + CUZK_COUNT_BYTES + i * size;
            if (group_of(list) == CUZK_G1)
                blst_p1_affine_compress(compressed, (const blst_p1_affine *)points + i);
            else
                blst_p2_affine_compress(compressed, (const blst_p2_affine *)points + i);
        }
        status = cuzk_draft_write(draft, bytes, CUZK_COUNT_BYTES + count * size, offset);
    }
    free(bytes);
    free(points);
    return status;
}

cuzk_status cuzk_srs_generate_file(const cuzk_workers *workers, const char *path, uint64_t seed, size_t proofs) {
    const size_t count = 2 * proofs;
    uint64_t offsets[LISTS + 1] = {0};
    for (unsigned list = 0; list < LISTS; list++)
        offsets[list + 1] = offsets[list] + CUZK_COUNT_BYTES + count * compressed_bytes(list);
    cuzk_draft *draft = NULL;
    cuzk_status status = cuzk_draft_new(&draft, path, offsets[LISTS]);
    for (unsigned list = 0; status == CUZK_OK && list < LISTS; list++)
        status = write_list(workers, draft, offsets[list], count, list, seed);
    if (status == CUZK_OK) status = cuzk_draft_publish(draft);
    cuzk_draft_free(draft);
    return status;
}
