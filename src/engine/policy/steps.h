/* Who goes next. These functions read a queue of jobs, ordered by rank, and change nothing. */
#ifndef CUZK_ENGINE_POLICY_STEPS_H
#define CUZK_ENGINE_POLICY_STEPS_H

#include "engine/policy/job.h"

/* An idle lane of a device, asking for work. */
typedef struct {
    unsigned device;
    cuzk_lane lane;
    bool takes_new;               /* else it only finishes the partitions that it has begun */
    cuzk_mask ready_circuits;     /* whose keys it can use now */
    cuzk_mask streaming_circuits; /* of those, the ones that it would read from their files */
    const cuzk_mask *capable;     /* for each circuit, the devices that have its key or may get it */
    unsigned max_batch_size;
    double max_batch_wait;
} cuzk_idle_lane;

/* The quotient of one partition, or one pass over the key for several. A step with several quotients is *combined*: it
 * makes their pass too. */
typedef struct {
    cuzk_stage stage;
    unsigned count; /* 0 if there is nothing to do */
    cuzk_partition *members[CUZK_MAX_BATCH];
    double ask_again; /* when a batch will stop waiting; else infinity */
} cuzk_step;

static inline bool cuzk_step_is_combined(cuzk_stage stage, unsigned count) {
    return stage == CUZK_STAGE_QUOTIENT && count > 1;
}

/* Whether a WindowPoSt that outranks this job has yet to reach a device. */
bool cuzk_policy_deadline_waits(const cuzk_job *queue, const cuzk_job *job);

cuzk_step cuzk_policy_step(cuzk_job *queue, const cuzk_idle_lane *idle, double now);

/* The jobs that hold witnesses and count against this one's window: those of its lane and no lower priority. */
unsigned cuzk_policy_rivals(const cuzk_job *queue, const cuzk_job *job);

cuzk_demand cuzk_policy_demand(const cuzk_job *queue, unsigned circuit);

#endif
