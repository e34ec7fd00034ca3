#include "base/aside.h"
#include "groth16/derive/private.h"

#include <string.h>

static void report(const cuzk_deriver *job) {
    const cuzk_progress *progress = &job->derivation->progress;
    if (progress->report) progress->report(progress->context, job->cost_done, job->total_cost);
}

/* Moves on by so many steps, and returns how many of them, from the first, are not to be run. */
static size_t pass_over(cuzk_deriver *job, size_t steps, uint64_t step_cost) {
    if (job->counting) {
        job->total_cost += steps * step_cost;
        return steps;
    }
    const size_t done = cuzk_min(steps, job->work.steps_done - job->next_step);
    job->next_step += steps;
    job->cost_done += done * step_cost;
    return done;
}

static cuzk_status begin_step(const cuzk_deriver *job) {
    report(job);
    return cuzk_run_checkpoint(job->run);
}

static cuzk_status commit_step(cuzk_deriver *job) {
    CUZK_TRY(cuzk_key_file_check_unchanged(&job->derivation->params->file));
    return cuzk_work_file_commit(&job->work);
}

cuzk_status cuzk_derive_step(cuzk_deriver *job, uint64_t cost, cuzk_task_fn step, void *context, size_t index) {
    if (!pass_over(job, 1, cost)) {
        CUZK_TRY(begin_step(job));
        CUZK_TRY(step(context, index));
        CUZK_TRY(commit_step(job));
        job->cost_done += cost;
    }
    if (!job->counting && job->cost_done == job->total_cost) report(job);
    return CUZK_OK;
}

/* The tile that the device does not have: it is stored if it is full, and then loaded for a later step, if any. */
typedef struct {
    cuzk_deriver *job;
    const cuzk_stage *stage;
    cuzk_tile *tile;
    bool full;
    size_t later_step;
} exchange;

static cuzk_status store_part(void *context, size_t part) {
    const exchange *own = context;
    return own->stage->store.move_part(own->stage->context, own->tile, part);
}

static cuzk_status load_part(void *context, size_t part) {
    const exchange *own = context;
    return own->stage->load.move_part(own->stage->context, own->tile, part);
}

static cuzk_status exchange_tile(void *context) {
    const exchange *own = context;
    const cuzk_workers *workers = &own->job->run->workers;
    if (own->full) {
        CUZK_TRY(cuzk_parallel(workers, own->stage->store.parts, store_part, context));
        CUZK_TRY(commit_step(own->job));
    }
    if (own->later_step >= own->stage->steps) return CUZK_OK;
    own->tile->step = own->later_step;
    return cuzk_parallel(workers, own->stage->load.parts, load_part, context);
}

static cuzk_status compute_tile(const cuzk_deriver *job, const cuzk_stage *stage, const cuzk_tile *tile) {
    const cuzk_butterflies butterflies = {tile->points, stage->weighted ? tile->weights : NULL, job->twiddles,
                                          stage->levels, job->tile_points >> stage->levels};
    CUZK_TRY(begin_step(job));
    return job->device->ops->butterflies(job->device, job->run, &butterflies);
}

cuzk_status cuzk_derive_stage(cuzk_deriver *job, const cuzk_stage *stage) {
    const size_t first = pass_over(job, stage->steps, stage->step_cost), end = stage->steps;
    if (first == end) return CUZK_OK;
    CUZK_TRY(stage->prepare(stage->context));
    CUZK_TRY(exchange_tile(&(exchange){job, stage, &job->tiles[first % 2], false, first}));
    for (size_t step = first; step < end; step++) {
        exchange other = {job, stage, &job->tiles[(step + 1) % 2], step > first, step + 1};
        cuzk_aside aside;
        CUZK_TRY(cuzk_aside_start(&aside, exchange_tile, &other));
        CUZK_TRY(cuzk_aside_join(&aside, compute_tile(job, stage, &job->tiles[step % 2])));
        job->cost_done += stage->step_cost;
    }
    return exchange_tile(&(exchange){job, stage, &job->tiles[(end - 1) % 2], true, end});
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
