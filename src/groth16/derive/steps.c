#include "groth16/derive/private.h"

#include <string.h>

static void report(const cuzk_deriver *job) {
    const cuzk_progress *progress = &job->derivation->progress;
    if (progress->report) progress->report(progress->context, job->cost_done, job->total_cost);
}

cuzk_status cuzk_derive_step(cuzk_deriver *job, uint64_t cost, cuzk_task_fn step, void *context, size_t index) {
    if (job->counting) {
        job->total_cost += cost;
        return CUZK_OK;
    }
    job->cost_at_step_end += cost;
    if (job->next_step++ >= job->work.steps_done) {
        report(job);
        CUZK_TRY(cuzk_run_checkpoint(job->run));
        CUZK_TRY(step(context, index));
        CUZK_TRY(cuzk_key_file_check_unchanged(&job->derivation->params->file));
        CUZK_TRY(cuzk_work_file_commit(&job->work));
    }
    job->cost_done = job->cost_at_step_end;
    if (job->cost_done == job->total_cost) report(job);
    return CUZK_OK;
}

cuzk_status cuzk_derive_butterflies(cuzk_deriver *job, size_t pairs, size_t distance) {
    const cuzk_butterflies butterflies = {job->tile, job->factors, pairs, distance};
    CUZK_TRY(job->device->ops->butterflies(job->device, job->run, &butterflies));
    job->cost_done = cuzk_min(job->cost_done + pairs, job->cost_at_step_end - 1);
    report(job);
    return CUZK_OK;
}

cuzk_status cuzk_derive_multiply_add(cuzk_deriver *job, size_t count) {
    if (count < job->tile_points) memmove(job->tile + count, job->second_tile, count * sizeof *job->tile);
    return count ? cuzk_derive_butterflies(job, count, count) : CUZK_OK;
}

cuzk_status cuzk_derive_multiply(cuzk_deriver *job, size_t count) {
    memset(job->tile, 0, count * sizeof *job->tile);
    return cuzk_derive_multiply_add(job, count);
}

cuzk_status cuzk_derive_read_stock(const cuzk_deriver *job, blst_p1_affine *points, cuzk_section section, size_t first,
                                   size_t count) {
    const cuzk_params *params = job->derivation->params;
    const uint64_t offset = cuzk_point_offset(&params->layout, section, first);
    CUZK_TRY(cuzk_key_file_read(&params->file, points, count * sizeof *points, offset));
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[sizeof *points];
        memcpy(bytes, &points[i], sizeof bytes);
        CUZK_TRY(cuzk_params_decode_point(params, &points[i], bytes, section, first + i));
    }
    return CUZK_OK;
}
