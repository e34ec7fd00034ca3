/* A job with more partitions than a block of witnesses holds is proved by subjobs of one block each. They are admitted,
 * scheduled and retried like any job, so memory does not grow with their number, and more urgent jobs get between them.
 */
#include "engine/jobs/private.h"

#include <stdlib.h>

cuzk_job *cuzk_subjob_new(cuzk_engine *engine, cuzk_job *parent) {
    cuzk_job *subjob = malloc(sizeof *subjob);
    if (!subjob) return NULL;
    const unsigned first = parent->partitions_given, left = parent->record->view.partition_count - first;
    const unsigned room = cuzk_circuit_describe(cuzk_circuit_at(parent->circuit))->partitions;
    *subjob = (cuzk_job){.rank = parent->rank + 1 + first,
                         .kind = parent->kind,
                         .priority = parent->priority,
                         .arrival = parent->arrival,
                         .phase = CUZK_JOB_DECODED,
                         .devices = parent->devices,
                         .claim = parent->claim,
                         .circuit = parent->circuit,
                         .partition_count = (unsigned)cuzk_min(room, left),
                         .parent = parent,
                         .record = parent->record};
    for (unsigned i = 0; i < subjob->partition_count; i++)
        subjob->partitions[i] = (cuzk_partition){.job = subjob, .index = first + i};
    cuzk_job_enqueue(engine, subjob);
    parent->subjobs++;
    parent->partitions_given += subjob->partition_count;
    if (subjob->partition_count == left) cuzk_job_set_phase(engine, parent, CUZK_JOB_DIVIDED);
    if (first > 0) cuzk_keys_count_use(engine, parent->circuit);
    return subjob;
}

void cuzk_subjob_finish(cuzk_engine *engine, cuzk_job *subjob) {
    cuzk_job *parent = subjob->parent;
    subjob->ended = true;
    if (parent->ended || parent->phase != CUZK_JOB_DIVIDED) return;
    for (const cuzk_job *other = parent->next; other && other->parent == parent; other = other->next)
        if (!other->ended) return;
    if (parent->wants_aggregate)
        cuzk_aggregating_start(engine, parent);
    else
        cuzk_job_end(engine, parent, CUZK_OK);
}

void cuzk_subjob_free(cuzk_engine *engine, cuzk_job *subjob) {
    cuzk_job_dequeue(engine, subjob);
    subjob->parent->subjobs--;
    free(subjob);
}
