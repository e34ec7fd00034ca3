/* A job's bookkeeping: its place in the queue, its outcome and its times. */
#include "engine/jobs/private.h"

#include <stdlib.h>
#include <string.h>

cuzk_job *cuzk_job_new(cuzk_engine *engine, cuzk_kind kind, int priority) {
    cuzk_job *job = calloc(1, sizeof *job);
    if (!job || !(job->record = cuzk_record_new(kind))) {
        free(job);
        return NULL;
    }
    const uint64_t serial = ++engine->jobs->last_serial;
    job->rank = cuzk_rank_of(kind, priority, serial);
    job->kind = kind;
    job->priority = priority;
    job->devices = CUZK_MASK_ALL;
    job->arrival = job->idle_since = job->progress = cuzk_engine_now(engine);
    job->record->view.serial = serial;
    job->record->view.priority = priority;
    job->record->view.life.start = job->arrival;
    for (unsigned i = 0; i < CUZK_MAX_PARTITIONS; i++) {
        job->partitions[i].job = job;
        job->partitions[i].index = i;
    }
    return job;
}

void cuzk_job_enqueue(cuzk_engine *engine, cuzk_job *job) {
    memcpy(job->record->view.job_id, cuzk_job_id(job), CUZK_JOB_ID_BYTES);
    cuzk_job **link = &engine->jobs->queue;
    while (*link && (*link)->rank < job->rank)
        link = &(*link)->next;
    job->next = *link;
    *link = job;
    cuzk_note_change(engine);
}

void cuzk_job_dequeue(cuzk_engine *engine, cuzk_job *job) {
    cuzk_job_set_obstacle(engine, job, CUZK_OBSTACLE_NONE);
    cuzk_job **link = &engine->jobs->queue;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    if (job->block) cuzk_block_release(engine, job->block);
    for (const cuzk_partition *partition = job->partitions; partition < job->partitions + job->partition_count;
         partition++) {
        if (partition->phase != CUZK_PHASE_DONE) continue;
        cuzk_partition_view_of(partition)->state = CUZK_PARTITION_DONE;
        job->record->view.partitions_done++;
    }
    cuzk_note_change(engine);
}

void cuzk_job_set_phase(cuzk_engine *engine, cuzk_job *job, cuzk_job_phase phase) {
    static const cuzk_mask successors[] = {
        [CUZK_JOB_NEW] = CUZK_MASK(CUZK_JOB_DECODING),
        [CUZK_JOB_DECODING] = CUZK_MASK(CUZK_JOB_DECODED),
        [CUZK_JOB_DECODED] = CUZK_MASK(CUZK_JOB_ADMITTED) | CUZK_MASK(CUZK_JOB_DIVIDED),
        [CUZK_JOB_ADMITTED] = 0,
        [CUZK_JOB_DIVIDED] = 0,
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[job->phase], phase));
    job->phase = phase;
    cuzk_note_change(engine);
}

/* A partition that fails its check, or loses its device or key, goes back to BUILT. */
void cuzk_partition_set_phase(cuzk_engine *engine, cuzk_partition *partition, cuzk_phase phase) {
    static const cuzk_mask successors[] = {
        [CUZK_PHASE_PENDING] = CUZK_MASK(CUZK_PHASE_BUILDING),
        [CUZK_PHASE_BUILDING] = CUZK_MASK(CUZK_PHASE_BUILT),
        [CUZK_PHASE_BUILT] = CUZK_MASK(CUZK_PHASE_QUOTIENT),
        [CUZK_PHASE_QUOTIENT] =
            CUZK_MASK(CUZK_PHASE_AWAITING_SUMS) | CUZK_MASK(CUZK_PHASE_VERIFYING) | CUZK_MASK(CUZK_PHASE_BUILT),
        [CUZK_PHASE_AWAITING_SUMS] = CUZK_MASK(CUZK_PHASE_SUMS) | CUZK_MASK(CUZK_PHASE_BUILT),
        [CUZK_PHASE_SUMS] = CUZK_MASK(CUZK_PHASE_VERIFYING) | CUZK_MASK(CUZK_PHASE_AWAITING_SUMS),
        [CUZK_PHASE_VERIFYING] = CUZK_MASK(CUZK_PHASE_DONE) | CUZK_MASK(CUZK_PHASE_BUILT),
        [CUZK_PHASE_DONE] = 0,
    };
    CUZK_INVARIANT(cuzk_mask_has(successors[partition->phase], phase));
    partition->phase = phase;
    cuzk_note_change(engine);
}

static bool has_ended_unlocked(void *job) {
    return ((cuzk_job *)job)->ended;
}

cuzk_workers cuzk_job_workers(const cuzk_engine *engine, cuzk_job *job, unsigned partition) {
    return (cuzk_workers){.pool = engine->pool,
                          .rank = job->rank + partition,
                          .cancelled = has_ended_unlocked,
                          .context = job,
                          .in_background = cuzk_is_sealing(job->kind)};
}

void cuzk_job_end(cuzk_engine *engine, cuzk_job *job, cuzk_status status) {
    if (job->ended) return;
    job = cuzk_job_owner(job);
    cuzk_record_conclude(job->record, status);
    job->ended = true;
    for (cuzk_job *subjob = job->next; subjob && subjob->parent == job; subjob = subjob->next)
        subjob->ended = true;
    cuzk_note_change(engine);
}

/* Brings the queue time up to now. Call it before a job's tasks or obstacle change. */
static double count_queue_time(cuzk_engine *engine, cuzk_job *job) {
    const double now = cuzk_engine_now(engine);
    job = cuzk_job_owner(job);
    if (!job->tasks && !job->key_waiters) job->record->result.stage_seconds[CUZK_STAGE_QUEUE] += now - job->idle_since;
    job->idle_since = job->progress = now;
    return now;
}

void cuzk_job_set_obstacle(cuzk_engine *engine, cuzk_job *job, cuzk_obstacle obstacle) {
    if (obstacle == job->obstacle) return;
    const double now = count_queue_time(engine, job);
    cuzk_interval *wait = &job->record->view.key;
    unsigned *waiters = &cuzk_job_owner(job)->key_waiters;
    if (obstacle == CUZK_OBSTACLE_KEY && ++*waiters == 1) *wait = (cuzk_interval){now, -1};
    if (job->obstacle == CUZK_OBSTACLE_KEY && --*waiters == 0) {
        wait->end = now;
        job->record->result.stage_seconds[CUZK_STAGE_KEY] += now - wait->start;
    }
    job->obstacle = obstacle;
    cuzk_note_change(engine);
}

void cuzk_job_task_begins(cuzk_engine *engine, cuzk_job *job) {
    count_queue_time(engine, job);
    job->tasks++;
    if (job->parent) job->parent->tasks++;
}

void cuzk_job_task_ends(cuzk_engine *engine, cuzk_job *job) {
    count_queue_time(engine, job);
    job->tasks--;
    if (job->parent) job->parent->tasks--;
    cuzk_note_change(engine);
}

void cuzk_job_trace(cuzk_engine *engine, const cuzk_job *job, cuzk_stage stage, int partition, int device,
                    cuzk_interval time) {
    if (job->warm_up_for) return;
    cuzk_trace_span span = {.serial = job->record->view.serial,
                            .kind = job->kind,
                            .stage = stage,
                            .partition = partition,
                            .device = device,
                            .time = time};
    memcpy(span.job_id, cuzk_job_id(job), sizeof span.job_id);
    cuzk_history_add_span(&engine->history, &span);
}

void cuzk_partition_begin(cuzk_engine *engine, cuzk_partition *partition, cuzk_phase phase, cuzk_stage stage) {
    cuzk_job_task_begins(engine, partition->job);
    cuzk_partition_set_phase(engine, partition, phase);
    cuzk_partition_view_of(partition)->stages[stage] = (cuzk_interval){cuzk_engine_now(engine), -1};
}

double cuzk_partition_finish(cuzk_engine *engine, cuzk_partition *partition, cuzk_stage stage) {
    cuzk_job *job = partition->job;
    cuzk_interval *time = &cuzk_partition_view_of(partition)->stages[stage];
    time->end = cuzk_engine_now(engine);
    job->record->result.stage_seconds[stage] += time->end - time->start;
    cuzk_job_trace(engine, job, stage, (int)partition->index, -1, *time);
    cuzk_job_task_ends(engine, job);
    return time->end - time->start;
}
