/* The structure of a .params file. Its points are read in params_source.c and params_checks.c. */
#include "groth16/params.h"

#include "base/numbers.h"
#include "groth16/key_file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* `layout->end` is where the section's count is. */
static void append_section(cuzk_params_layout *layout, cuzk_section section, uint32_t count) {
    layout->count[section] = count;
    layout->offset[section] = layout->end + CUZK_COUNT_BYTES;
    layout->end = cuzk_point_offset(layout, section, count);
}

static uint32_t query_length(const cuzk_circuit *circuit, cuzk_query query) {
    return circuit->density[query][CUZK_SLOTS_BIT].count + circuit->density[query][CUZK_SLOTS_WIDE].count;
}

cuzk_params_layout cuzk_params_layout_for(const cuzk_circuit *circuit) {
    cuzk_params_layout layout = {.end = CUZK_FIXED_POINTS_BYTES};
    append_section(&layout, CUZK_SECTION_INPUTS, circuit->inputs);
    append_section(&layout, CUZK_SECTION_H, (uint32_t)cuzk_list_length(circuit, CUZK_LIST_H));
    append_section(&layout, CUZK_SECTION_L, query_length(circuit, CUZK_QUERY_L));
    append_section(&layout, CUZK_SECTION_A, query_length(circuit, CUZK_QUERY_A));
    append_section(&layout, CUZK_SECTION_B_G1, query_length(circuit, CUZK_QUERY_B));
    append_section(&layout, CUZK_SECTION_B_G2, query_length(circuit, CUZK_QUERY_B));
    return layout;
}

static cuzk_status check_reaches(const cuzk_key_file *file, cuzk_section section, uint64_t end) {
    if (end <= file->length) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY,
                     "%s: the file is cut short in section %s: it has %" PRIu64 " bytes, and needs at least %" PRIu64,
                     file->path, cuzk_section_name(section), file->length, end);
}

static cuzk_status read_layout(cuzk_params_layout *layout, const cuzk_key_file *file) {
    uint8_t start[CUZK_FIXED_POINTS_BYTES + CUZK_COUNT_BYTES];
    const size_t length = cuzk_min(sizeof start, file->length);
    uint32_t count = 0;
    CUZK_TRY(cuzk_key_file_read(file, start, length, 0));
    if (cuzk_key_read_start(&count, start, length) != CUZK_OK) return CUZK_FAIL_WITHIN(CUZK_ERR_KEY, "%s", file->path);
    *layout = (cuzk_params_layout){.end = CUZK_FIXED_POINTS_BYTES};
    for (cuzk_section section = 0; section < CUZK_SECTIONS; section++) {
        CUZK_TRY(check_reaches(file, section, layout->end + CUZK_COUNT_BYTES));
        CUZK_TRY(cuzk_key_file_read(file, &count, CUZK_COUNT_BYTES, layout->end));
        append_section(layout, section, be32toh(count));
        if (section == CUZK_SECTION_B_G2 && layout->count[section] != layout->count[CUZK_SECTION_B_G1])
            return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged: B has %u points in G1 but %u in G2", file->path,
                             layout->count[CUZK_SECTION_B_G1], layout->count[section]);
        CUZK_TRY(check_reaches(file, section, layout->end));
    }
    return CUZK_OK;
}

cuzk_status cuzk_params_open(cuzk_params **out, const char *path) {
    cuzk_key_file file;
    CUZK_TRY(cuzk_key_file_open(&file, path));
    cuzk_params *params = malloc(sizeof *params);
    const cuzk_status status = params ? read_layout(&params->layout, &file) : CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) {
        cuzk_key_file_close(&file);
        free(params);
        return status;
    }
    params->file = file;
    *out = params;
    return CUZK_OK;
}

void cuzk_params_close(cuzk_params *params) {
    if (params) cuzk_key_file_close(&params->file);
    free(params);
}

const cuzk_params_layout *cuzk_params_describe(const cuzk_params *params) {
    return &params->layout;
}

cuzk_status cuzk_params_vk(const cuzk_workers *workers, cuzk_vk **vk, const cuzk_params *params) {
    return cuzk_key_file_vk(workers, vk, &params->file, cuzk_vk_file_bytes(params->layout.count[CUZK_SECTION_INPUTS]));
}

static cuzk_status match_circuit(const cuzk_params *params, const cuzk_circuit *circuit) {
    const cuzk_params_layout wanted = cuzk_params_layout_for(circuit);
    for (cuzk_section section = 0; section < CUZK_SECTIONS; section++) {
        if (params->layout.count[section] == wanted.count[section]) continue;
        return CUZK_FAIL(CUZK_ERR_KEY, "%s: the key is for another circuit: section %s has %u points, not %u",
                         params->file.path, cuzk_section_name(section), params->layout.count[section],
                         wanted.count[section]);
    }
    return CUZK_OK;
}

static cuzk_status match_vk(const cuzk_params *params, const cuzk_vk *vk) {
    const size_t length = cuzk_vk_file_bytes(params->layout.count[CUZK_SECTION_INPUTS]);
    uint8_t *bytes = malloc(length);
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_digest digest;
    cuzk_status status = cuzk_key_file_read(&params->file, bytes, length, 0);
    if (status == CUZK_OK) status = cuzk_digest_of_bytes(&digest, bytes, length);
    free(bytes);
    if (status != CUZK_OK || strcmp(digest.hex, vk->digest.hex) == 0) return status;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file does not start with its .vk: it is damaged, or from another setup",
                     params->file.path);
}

cuzk_status cuzk_params_match(const cuzk_params *params, const cuzk_circuit *circuit, const cuzk_vk *vk) {
    if (circuit) CUZK_TRY(match_circuit(params, circuit));
    return vk ? match_vk(params, vk) : CUZK_OK;
}
