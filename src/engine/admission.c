/* Lets decoded jobs in, strictly in order, once they have a key, a turn and memory for all their witnesses. A job that
 * waits for a key to load is passed; one that waits for memory is not, or smaller jobs could starve it. */
#include "engine/core.h"

static void use_slab(const cuzk_entry *entry, cuzk_job *job, cuzk_slab *slab) {
    const size_t stride = entry->slab_bytes / job->partition_count;
    job->slab = slab;
    for (unsigned i = 0; i < job->partition_count; i++)
        job->partitions[i].witness = cuzk_witness_at(entry->circuit, (char *)slab->memory + i * stride);
}

static void allocate_slab(cuzk_engine *engine, void *subject) {
    cuzk_job *job = subject;
    cuzk_entry *entry = &engine->entries[job->circuit];
    const cuzk_workers workers = cuzk_job_workers(engine, job, 0);
    cuzk_slab *slab = NULL;
    const cuzk_status status = cuzk_slab_allocate(engine, &workers, &slab, entry);
    if (status == CUZK_OK)
        use_slab(entry, job, slab);
    else
        cuzk_job_end(job, status);
    cuzk_job_errand_ends(engine, job);
}

/* Memory merely to build ahead is not worth a key that was used lately. */
static cuzk_reclaim_terms terms_for(const cuzk_engine *engine, const cuzk_job *job) {
    return (cuzk_reclaim_terms){.for_entry = &engine->entries[job->circuit],
                                .rank = job->rank,
                                .pressing = cuzk_policy_rivals(engine->queue, job) == 0};
}

static void reclaim(cuzk_engine *engine, void *unused) {
    (void)unused;
    const cuzk_job *job = engine->queue;
    while (job && job->rank != engine->reclaim_for)
        job = job->next;
    if (job && job->obstacle == CUZK_OBSTACLE_MEMORY) {
        const cuzk_reclaim_terms terms = terms_for(engine, job);
        cuzk_reclaim_one(engine, &terms);
    }
    engine->reclaiming = false;
}

static void seek_memory(cuzk_engine *engine, cuzk_job *job) {
    if (engine->reclaiming) return;
    const cuzk_reclaim_terms terms = terms_for(engine, job);
    if (cuzk_reclaim_is_possible(engine, &terms)) {
        engine->reclaiming = true;
        engine->reclaim_for = job->rank;
        cuzk_crew_post(&engine->crew, &engine->reclaim_errand, reclaim, NULL);
    } else if (!cuzk_memory_may_come_free(engine, job->rank)) {
        cuzk_job_end(job, cuzk_memory_shortage(terms.for_entry, terms.for_entry->slab_bytes,
                                               cuzk_budget_available(&engine->budget)));
    }
}

static bool admit(cuzk_engine *engine, cuzk_job *job) {
    cuzk_entry *entry = &engine->entries[job->circuit];
    cuzk_slab *slab = entry->idle_slabs;
    if (slab) {
        entry->idle_slabs = slab->next;
        engine->history.pinned_reuses++;
        use_slab(entry, job, slab);
    } else if (entry->slab_bytes <= cuzk_budget_available(&engine->budget)) {
        cuzk_slab_reserve(engine, entry);
        cuzk_job_errand_begins(engine, job);
        cuzk_crew_post(&engine->crew, &job->errand, allocate_slab, job);
    } else {
        seek_memory(engine, job);
        return false;
    }
    job->phase = CUZK_JOB_ADMITTED;
    return true;
}

void cuzk_advance_admission(cuzk_engine *engine) {
    const unsigned devices = (unsigned)__builtin_popcount(cuzk_usable_devices(engine));
    bool starved = false, full[CUZK_LANES] = {false}, decoding[CUZK_KINDS] = {false};
    for (cuzk_job *job = engine->queue; job; job = job->next) {
        if (job->ended) continue;
        /* Requests of one kind decode side by side, and the quicker one must not take the other's turn. */
        bool *behind_a_decode = &decoding[cuzk_kind_index(job->kind)];
        *behind_a_decode |= job->phase < CUZK_JOB_DECODED;
        if (job->phase < CUZK_JOB_DECODED) continue;
        const cuzk_lane lane = cuzk_lane_of(job->kind);
        cuzk_obstacle obstacle = starved ? CUZK_OBSTACLE_MEMORY : CUZK_OBSTACLE_NONE;
        if (job->phase == CUZK_JOB_ADMITTED) {
            obstacle = cuzk_keys_provide(engine, job);
        } else if (!starved && !full[lane] && !*behind_a_decode) {
            /* The first job without a turn gets its key loaded meanwhile. */
            obstacle = cuzk_keys_provide(engine, job);
            full[lane] = cuzk_policy_rivals(engine->queue, job) >=
                         cuzk_policy_window(&engine->settings, job->kind, job->partition_count, devices);
            if (obstacle == CUZK_OBSTACLE_NONE && !full[lane] && !job->ended && !admit(engine, job))
                obstacle = CUZK_OBSTACLE_MEMORY;
        }
        cuzk_job_set_obstacle(engine, job, obstacle);
        starved |= obstacle == CUZK_OBSTACLE_MEMORY;
    }
}
