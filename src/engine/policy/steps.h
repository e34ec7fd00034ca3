/* Who goes next. These functions read a queue of jobs, ordered by rank, and change nothing. */
#ifndef CUZK_ENGINE_POLICY_STEPS_H
#define CUZK_ENGINE_POLICY_STEPS_H

#include "engine/policy/job.h"

/* An idle lane of a device, asking for work. */
typedef struct {
    unsigned device;
    cuzk_lane lane;
    bool takes_new;           /* else it only finishes the partitions that it has begun */
    cuzk_mask ready_circuits; /* whose keys it can use now */
    const cuzk_mask *capable; /* for each circuit, the devices that have its key or may get it */
    unsigned max_batch_size;
    double max_batch_wait;
} cuzk_idle_lane;

/* The quotient of one partition, or one pass over the key for several. */
typedef struct {
    cuzk_stage stage;
    unsigned count; /* 0 if there is nothing to do */
    cuzk_partition *members[CUZK_MAX_BATCH];
    double ask_again; /* when a batch will stop waiting; else infinity */
} cuzk_step;

cuzk_step cuzk_policy_step(cuzk_job *queue, const cuzk_idle_lane *idle, double now);

/* The jobs that hold witnesses and count against this one's window: those of its lane and no lower priority. */
unsigned cuzk_policy_rivals(const cuzk_job *queue, const cuzk_job *job);

cuzk_demand cuzk_policy_demand(const cuzk_job *queue, unsigned circuit);

#endif
