#include "groth16/vk.h"

#include "base/file.h"
#include "base/numbers.h"
#include "groth16/key_file.h"
#include "groth16/points.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS_PER_TASK = 256 };

/* In file order. */
static const struct {
    const char *name;
    cuzk_group group;
    size_t member;
} FIXED_POINTS[] = {
    {"alpha", CUZK_G1, offsetof(cuzk_vk, alpha_g1)},       {"beta in G1", CUZK_G1, offsetof(cuzk_vk, beta_g1)},
    {"beta in G2", CUZK_G2, offsetof(cuzk_vk, beta_g2)},   {"gamma", CUZK_G2, offsetof(cuzk_vk, gamma_g2)},
    {"delta in G1", CUZK_G1, offsetof(cuzk_vk, delta_g1)}, {"delta in G2", CUZK_G2, offsetof(cuzk_vk, delta_g2)},
};

cuzk_status cuzk_vk_new(cuzk_vk **vk, uint32_t inputs) {
    *vk = calloc(1, sizeof **vk + inputs * sizeof(blst_p1_affine));
    if (!*vk) return CUZK_OUT_OF_MEMORY();
    (*vk)->inputs = inputs;
    return CUZK_OK;
}

void cuzk_vk_free(cuzk_vk *vk) {
    free(vk);
}

void cuzk_vk_encode(uint8_t *bytes, const cuzk_vk *vk) {
    for (size_t i = 0; i < CUZK_COUNT_OF(FIXED_POINTS); i++) {
        cuzk_point_encode(FIXED_POINTS[i].group, bytes, (const uint8_t *)vk + FIXED_POINTS[i].member);
        bytes += cuzk_point_bytes(FIXED_POINTS[i].group);
    }
    const uint32_t count = htobe32(vk->inputs);
    memcpy(bytes, &count, CUZK_COUNT_BYTES);
    for (size_t i = 0; i < vk->inputs; i++)
        cuzk_point_encode(CUZK_G1, bytes + CUZK_COUNT_BYTES + i * sizeof(blst_p1_affine), &vk->input_points[i]);
}

static cuzk_status derive_members(cuzk_vk *vk, const uint8_t *encoded) {
    blst_miller_loop(&vk->alpha_beta, &vk->beta_g2, &vk->alpha_g1);
    blst_final_exp(&vk->alpha_beta, &vk->alpha_beta);
    return cuzk_digest_of_bytes(&vk->digest, encoded, cuzk_vk_file_bytes(vk->inputs));
}

cuzk_status cuzk_vk_prepare(cuzk_vk *vk) {
    uint8_t *bytes = malloc(cuzk_vk_file_bytes(vk->inputs));
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_vk_encode(bytes, vk);
    const cuzk_status status = derive_members(vk, bytes);
    free(bytes);
    return status;
}

cuzk_status cuzk_vk_write(const cuzk_vk *vk, const char *path) {
    const size_t length = cuzk_vk_file_bytes(vk->inputs);
    uint8_t *bytes = malloc(length);
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_vk_encode(bytes, vk);
    const cuzk_status status = cuzk_file_create(path, bytes, length);
    free(bytes);
    return status;
}

static const char *decode_in_subgroup(cuzk_group group, void *point, const uint8_t *bytes) {
    const char *fault = cuzk_point_decode(group, point, bytes);
    if (fault) return fault;
    const bool inside = group == CUZK_G1 ? blst_p1_affine_in_g1(point) : blst_p2_affine_in_g2(point);
    return inside ? NULL : "is outside the subgroup";
}

typedef struct {
    cuzk_vk *vk;
    const uint8_t *bytes;
} decoding;

static cuzk_status decode_input_points(void *context, size_t task) {
    const decoding *job = context;
    const size_t end = cuzk_min((task + 1) * POINTS_PER_TASK, job->vk->inputs);
    for (size_t i = task * POINTS_PER_TASK; i < end; i++) {
        const uint8_t *bytes = job->bytes + cuzk_vk_file_bytes((uint32_t)i);
        const char *fault = decode_in_subgroup(CUZK_G1, &job->vk->input_points[i], bytes);
        if (fault) return CUZK_FAIL(CUZK_ERR_KEY, "the file is damaged: the point of input %zu %s", i, fault);
    }
    return CUZK_OK;
}

static cuzk_status decode_points(const cuzk_workers *workers, cuzk_vk *vk, const uint8_t *bytes) {
    const uint8_t *next = bytes;
    for (size_t i = 0; i < CUZK_COUNT_OF(FIXED_POINTS); i++) {
        const char *fault = decode_in_subgroup(FIXED_POINTS[i].group, (uint8_t *)vk + FIXED_POINTS[i].member, next);
        if (fault) return CUZK_FAIL(CUZK_ERR_KEY, "the file is damaged: %s %s", FIXED_POINTS[i].name, fault);
        next += cuzk_point_bytes(FIXED_POINTS[i].group);
    }
    decoding job = {vk, bytes};
    CUZK_TRY(cuzk_parallel(workers, cuzk_div_up(vk->inputs, POINTS_PER_TASK), decode_input_points, &job));
    return derive_members(vk, bytes);
}

cuzk_status cuzk_vk_decode(const cuzk_workers *workers, cuzk_vk **out, const uint8_t *bytes, size_t length) {
    uint32_t inputs = 0;
    CUZK_TRY(cuzk_key_read_start(&inputs, bytes, length));
    const size_t needed = cuzk_vk_file_bytes(inputs);
    if (length != needed)
        return CUZK_FAIL(CUZK_ERR_KEY, "the file is %s: a verifying key of %u inputs has %zu bytes, not %zu",
                         length < needed ? "cut short" : "too long", inputs, needed, length);
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_vk_new(&vk, inputs));
    const cuzk_status status = decode_points(workers, vk, bytes);
    if (status == CUZK_OK)
        *out = vk;
    else
        cuzk_vk_free(vk);
    return status;
}

cuzk_status cuzk_key_file_vk(const cuzk_workers *workers, cuzk_vk **vk, const cuzk_key_file *file, size_t length) {
    if (length > cuzk_vk_file_bytes(CUZK_MAX_INPUTS))
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is too long for a verifying key, at %zu bytes", file->path,
                         length);
    uint8_t *bytes = malloc(cuzk_max(length, 1));
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = cuzk_key_file_read(file, bytes, length, 0);
    if (status == CUZK_OK && (status = cuzk_vk_decode(workers, vk, bytes, length)) == CUZK_ERR_KEY)
        cuzk_error_prefix("%s", file->path);
    free(bytes);
    return status;
}

cuzk_status cuzk_vk_read(const cuzk_workers *workers, cuzk_vk **vk, const char *path) {
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path));
    const cuzk_status status = cuzk_key_file_vk(workers, vk, &file, file.length);
    cuzk_key_file_close(&file);
    return status;
}
