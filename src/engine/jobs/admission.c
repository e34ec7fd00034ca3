/* Lets decoded jobs in, strictly in order, once they have a key, a turn and memory for all their witnesses. A job that
 * waits for a key to load is passed; one that waits for memory is not, or smaller jobs could starve it. */
#include "engine/jobs/private.h"

static void take_pinned_block(cuzk_engine *engine, cuzk_job *job) {
    const cuzk_status status = cuzk_block_status(job->block);
    if (status == CUZK_ERR_BUSY) return;
    if (status != CUZK_OK) {
        cuzk_job_end(engine, job, status);
        return;
    }
    for (unsigned i = 0; i < job->partition_count; i++)
        job->partitions[i].witness = cuzk_block_witness(job->block, i);
    job->block_is_pinned = true;
    cuzk_note_change(engine);
}

static bool is_window_full(const cuzk_engine *engine, const cuzk_job *job) {
    const unsigned partitions = cuzk_circuit_describe(cuzk_circuit_at(job->circuit))->partitions;
    const unsigned devices = cuzk_mask_count(cuzk_usable_devices(engine));
    return cuzk_policy_rivals(engine->jobs->queue, job) >=
           cuzk_policy_window(&engine->settings, job->kind, partitions, devices);
}

/* Lets in the job, or as many subjobs as its window takes. False if a block is lacking. */
static bool admit(cuzk_engine *engine, cuzk_job *job) {
    while (job->phase == CUZK_JOB_DECODED && !job->ended && !is_window_full(engine, job)) {
        cuzk_witness_block *block = cuzk_block_take(engine, job->circuit);
        if (!block) return false;
        cuzk_job *admitted = job->partition_count ? job : cuzk_subjob_new(engine, job);
        if (admitted) {
            admitted->block = block;
            cuzk_job_set_phase(engine, admitted, CUZK_JOB_ADMITTED);
        } else {
            cuzk_block_release(engine, block);
            cuzk_job_end(engine, job, CUZK_OUT_OF_MEMORY());
        }
    }
    return true;
}

/* A warm-up is for one device, which may fail or lose the key meanwhile. */
static cuzk_obstacle ask_for_key(cuzk_engine *engine, cuzk_job *job) {
    const cuzk_mask devices =
        job->devices & (job->warm_up_for ? cuzk_keys_capable(engine, job->circuit) : cuzk_usable_devices(engine));
    if (devices) return cuzk_keys_obstacle(engine, job->circuit, devices, job->phase == CUZK_JOB_ADMITTED);
    cuzk_job_end(engine, job, CUZK_FAIL(CUZK_ERR_DEVICE, "no device is left to prove it"));
    return CUZK_OBSTACLE_NONE;
}

void cuzk_advance_admission(cuzk_engine *engine) {
    const unsigned devices = cuzk_mask_count(cuzk_usable_devices(engine));
    if (!devices && engine->jobs->queue) {
        const char *cause = engine->devices[0].cause;
        cuzk_jobs_end_all(engine, CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "%s", cause ? cause : "every device is lost"));
    }
    bool starved = false, full[CUZK_LANES] = {false}, decoding[CUZK_KINDS] = {false};
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        if (job->ended || job->phase == CUZK_JOB_DIVIDED) continue;
        /* Requests of one kind decode side by side, and the quicker one must not take the other's turn. */
        bool *behind_a_decode = &decoding[cuzk_kind_index(job->kind)];
        *behind_a_decode |= !cuzk_job_is_decoded(job);
        if (!cuzk_job_is_decoded(job)) continue;
        const cuzk_lane lane = cuzk_lane_of(job->kind);
        job->key_is_stalled = cuzk_keys_is_stalled(engine, job->circuit);
        cuzk_obstacle obstacle = starved ? CUZK_OBSTACLE_MEMORY : CUZK_OBSTACLE_NONE;
        if (job->phase == CUZK_JOB_ADMITTED) {
            if (!job->block_is_pinned) take_pinned_block(engine, job);
            obstacle = ask_for_key(engine, job);
        } else if (job->key_is_stalled || cuzk_job_lacks_srs(job)) {
            obstacle = CUZK_OBSTACLE_KEY;
        } else if (!starved && !full[lane] && !*behind_a_decode) {

            obstacle = ask_for_key(engine, job);
            full[lane] = is_window_full(engine, job);
            if (obstacle == CUZK_OBSTACLE_NONE && !admit(engine, job)) obstacle = CUZK_OBSTACLE_MEMORY;
        }
        cuzk_job_set_obstacle(engine, job, obstacle);
        starved |= obstacle == CUZK_OBSTACLE_MEMORY;
    }
}
