/* A derived key as the source of an image: H and L from its own file, and A and B from the stock key's source. */
#include "device/source.h"
#include "groth16/derived_private.h"
#include "r1cs/offsets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Extents of the derived file count from here, far beyond the end of any stock file. */
static const uint64_t OWN_START = (uint64_t)1 << 62;

typedef struct {
    cuzk_key_source base;
    cuzk_key_source *stock;
    cuzk_key_file file;
    const cuzk_circuit *circuit;
    char *both_paths;
} derived_source;

static bool is_own(cuzk_list list) {
    return list == CUZK_LIST_H || list == CUZK_LIST_L_BITS || list == CUZK_LIST_L_WIDES;
}

static cuzk_status read_unchanged(const cuzk_key_source *base, void *bytes, size_t length, uint64_t offset) {
    const derived_source *source = (const derived_source *)base;
    if (offset < OWN_START) return source->stock->read(source->stock, bytes, length, offset);
    CUZK_TRY(cuzk_key_file_read(&source->file, bytes, length, offset - OWN_START));
    return cuzk_key_file_check_unchanged(&source->file);
}

static cuzk_status unpack(const cuzk_key_source *base, void *const points[CUZK_MAX_INTERLEAVED], bool decode,
                          const cuzk_file_part *part, size_t extent, const uint8_t *bytes) {
    const derived_source *source = (const derived_source *)base;
    if (!is_own(part->first_list)) return source->stock->unpack(source->stock, points, decode, part, extent, bytes);
    const size_t count = cuzk_range_length(cuzk_extent_points(&part->extents[extent], 0));
    if (decode)
        return cuzk_derived_decode(&source->file, points[0], bytes, count, part->extents[extent].offset - OWN_START);
    memcpy(points[0], bytes, count * cuzk_point_bytes(CUZK_G1));
    return CUZK_OK;
}

static cuzk_status check_point(const cuzk_key_source *base, cuzk_list list, size_t index, const uint8_t *bytes) {
    const derived_source *source = (const derived_source *)base;
    if (!is_own(list)) return source->stock->check_point(source->stock, list, index, bytes);
    blst_p1_affine point;
    return cuzk_derived_decode(&source->file, &point, bytes, 1, cuzk_derived_position(source->circuit, list, index));
}

static void free_source(cuzk_key_source *base) {
    derived_source *source = (derived_source *)base;
    for (unsigned i = 0; i < CUZK_DERIVED_LISTS; i++)
        free(base->parts[cuzk_derived_lists[i]].extents);
    cuzk_key_source_release(source->stock);
    cuzk_key_file_close(&source->file);
    free(source->both_paths);
    free(source);
}

static cuzk_status cut(derived_source *source, cuzk_list list) {
    const size_t length = cuzk_list_length(source->circuit, list);
    const size_t step = cuzk_extent_bytes(source->circuit->log_domain) / cuzk_point_bytes(CUZK_G1);
    const size_t count = cuzk_div_up(length, step);
    cuzk_extent *extents = calloc(count + 1, sizeof *extents);
    if (!extents) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i <= count; i++) {
        const uint32_t before = (uint32_t)cuzk_min(i * step, length);
        extents[i] = (cuzk_extent){OWN_START + cuzk_derived_position(source->circuit, list, before), {before}};
    }
    source->base.parts[list] = (cuzk_file_part){list, 1, count, extents};
    return CUZK_OK;
}

static cuzk_status prepare(derived_source *source, const cuzk_derived *file, const cuzk_params *params) {
    CUZK_TRY(cuzk_key_file_copy(&source->file, &file->file));
    CUZK_TRY(cuzk_params_source(&source->stock, params, source->circuit->offsets->stock));
    char *both_paths = NULL;
    if (asprintf(&both_paths, "%s or %s", file->file.path, source->stock->path) < 0) return CUZK_OUT_OF_MEMORY();
    source->base.path = source->both_paths = both_paths;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        if (is_own(list))
            CUZK_TRY(cut(source, list));
        else
            source->base.parts[list] = source->stock->parts[list];
    }
    return CUZK_OK;
}

cuzk_status cuzk_derived_image(cuzk_image **image, const cuzk_derived *file, const cuzk_params *params,
                               cuzk_device *device, const cuzk_circuit *derived) {
    CUZK_TRY(cuzk_derived_match(file, derived));
    derived_source *source = malloc(sizeof *source);
    if (!source) return CUZK_OUT_OF_MEMORY();
    *source = (derived_source){
        .base = {.encoded = true,
                 .read = read_unchanged,
                 .unpack = unpack,
                 .check_point = check_point,
                 .free = free_source},
        .file = {.fd = -1},
        .circuit = derived,
    };
    const cuzk_status status = prepare(source, file, params);
    if (status == CUZK_OK) return cuzk_image_new(image, device, derived, &source->base);
    free_source(&source->base);
    return status;
}
