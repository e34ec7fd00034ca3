/* Finds the live job that a request repeats, so that one proof serves both callers. */
#include "engine/jobs/private.h"

#include <string.h>

static bool same_bytes(cuzk_bytes a, cuzk_bytes b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static bool same_heading(const cuzk_request *a, const cuzk_request *b) {
    return strcmp(a->request_id, b->request_id) == 0 && a->proof_kind == b->proof_kind &&
           cuzk_priority_of(a) == cuzk_priority_of(b) && a->sector_size == b->sector_size &&
           a->registered_proof == b->registered_proof && a->sector_number == b->sector_number &&
           a->miner_id == b->miner_id && a->partition_index == b->partition_index &&
           a->vanilla_proof_count == b->vanilla_proof_count && a->partition_proofs == b->partition_proofs;
}

/* These are tens of megabytes. */
static bool same_payload_unlocked(const cuzk_request *a, const cuzk_request *b) {
    bool same = same_bytes(a->randomness, b->randomness) && same_bytes(a->comm_r_old, b->comm_r_old) &&
                same_bytes(a->comm_r_new, b->comm_r_new) && same_bytes(a->comm_d_new, b->comm_d_new) &&
                same_bytes(a->vanilla_proof, b->vanilla_proof);
    for (size_t i = 0; same && i < a->vanilla_proof_count; i++)
        same = same_bytes(a->vanilla_proofs[i], b->vanilla_proofs[i]);
    return same;
}

/* Jobs of one heading have one priority, so a newcomer joins the queue behind the job that is being compared. */
cuzk_job *cuzk_find_twin_unlocking(cuzk_engine *engine, const cuzk_request *request) {
    if (!*request->request_id) return NULL;
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next) {
        if (job->ended || !cuzk_job_is_requested(job) || !same_heading(&job->submission.request, request)) continue;
        job->readers++;
        cuzk_unlock(engine);
        const bool same = same_payload_unlocked(&job->submission.request, request);
        cuzk_lock(engine);
        job->readers--;
        cuzk_note_change(engine);
        if (same && !job->ended) return job;
    }
    return NULL;
}
