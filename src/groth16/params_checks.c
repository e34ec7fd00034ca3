/* The checks of a .params file that need no circuit: its digest, and each of its points. */
#include "base/numbers.h"
#include "groth16/key_file.h"
#include "groth16/points.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SCAN_TASK_POINTS = 1 << 12 };

static cuzk_status read_points(const cuzk_params *params, uint8_t *bytes, cuzk_section section, size_t first,
                               size_t count) {
    const size_t length = count * cuzk_point_bytes(cuzk_section_group(section));
    return cuzk_key_file_read(&params->file, bytes, length, cuzk_point_offset(&params->layout, section, first));
}

cuzk_status cuzk_params_decode_point(const cuzk_params *params, void *point, const uint8_t *bytes, cuzk_section section,
                                     size_t index) {
    const char *fault = cuzk_point_decode(cuzk_section_group(section), point, bytes);
    if (!fault) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged: point %zu of section %s, at byte %" PRIu64 ", %s",
                     params->file.path, index, cuzk_section_name(section),
                     cuzk_point_offset(&params->layout, section, index), fault);
}

cuzk_status cuzk_params_check_digest(const cuzk_workers *workers, const cuzk_params *params, const char *digest,
                                     const char *cache_directory, const cuzk_progress *progress) {
    cuzk_digest found;
    const bool remembered = cuzk_digest_recall(&found, &params->file, cache_directory);
    if (!remembered) CUZK_TRY(cuzk_digest_compute(workers, &found, &params->file, cache_directory, progress));
    if (strcmp(found.hex, digest) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged or is not the published key: its digest is %s, not %s%s",
                     params->file.path, found.hex, digest,
                     remembered ? " (as remembered; touch the file to have it hashed again)" : "");
}

typedef struct {
    const cuzk_params *params;
    cuzk_section section;
} scanning;

static cuzk_status scan_part(void *context, size_t task) {
    const scanning *job = context;
    const size_t size = cuzk_point_bytes(cuzk_section_group(job->section)), first = task * SCAN_TASK_POINTS;
    const size_t count = cuzk_min(SCAN_TASK_POINTS, job->params->layout.count[job->section] - first);
    uint8_t *bytes = malloc(count * size);
    cuzk_status status = bytes ? read_points(job->params, bytes, job->section, first, count) : CUZK_OUT_OF_MEMORY();
    union {
        blst_p1_affine g1;
        blst_p2_affine g2;
    } point;
    for (size_t i = 0; i < count && status == CUZK_OK; i++)
        status = cuzk_params_decode_point(job->params, &point, bytes + i * size, job->section, first + i);
    free(bytes);
    return status;
}

cuzk_status cuzk_params_scan(const cuzk_workers *workers, const cuzk_params *params) {
    for (scanning job = {params, CUZK_SECTION_INPUTS}; job.section < CUZK_SECTIONS; job.section++) {
        const size_t tasks = cuzk_div_up(params->layout.count[job.section], SCAN_TASK_POINTS);
        CUZK_TRY(cuzk_parallel(workers, tasks, scan_part, &job));
    }
    return CUZK_OK;
}
