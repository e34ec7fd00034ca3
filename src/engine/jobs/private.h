/* The inside of the jobs. */
#ifndef CUZK_ENGINE_JOBS_PRIVATE_H
#define CUZK_ENGINE_JOBS_PRIVATE_H

#include "engine/jobs/jobs.h"
#include "engine/jobs/record.h"
#include "engine/policy/pacer.h"
#include "engine/policy/steps.h"
#include "engine/policy/window.h"

typedef struct cuzk_waiter {
    struct cuzk_waiter *next;
    cuzk_ticket ticket;
    cuzk_done_fn done;
    void *context;
} cuzk_waiter;

/* All that a device reads and writes in a step. None of it is a job's, so jobs can go while a hung device has it. */
typedef struct {
    cuzk_stage stage;
    unsigned count;
    uint64_t rank;
    bool is_sealing;
    cuzk_device_key *key;
    cuzk_witness_block *blocks[CUZK_MAX_BATCH];
    cuzk_witness witnesses[CUZK_MAX_BATCH];
    blst_p1 quotients[CUZK_MAX_BATCH];
    cuzk_witness_sums sums[CUZK_MAX_BATCH];
    cuzk_traffic traffic;
    atomic_bool unwanted;
} cuzk_operation;

/* One lane of one device. */
typedef struct {
    cuzk_engine_device *device;
    cuzk_lane lane;
    cuzk_step step; /* the one running; its count is 0 if there is none, or it has been abandoned */
    cuzk_operation operation;
    unsigned circuit;
    double started, held_seconds;
    double file_heard_at;
    double abandon_at; /* once it is unwanted */
    cuzk_task task;
} cuzk_lane_state;

/* A preload or an eviction that has not been answered. */
typedef struct cuzk_key_call {
    struct cuzk_key_call *next;
    unsigned circuit;
    bool evicts;
    bool finished;
    bool hopeless;     /* no device can get the key */
    cuzk_mask warmed;  /* devices */
    unsigned warm_ups; /* still in the queue */
    bool warm;         /* one of them has succeeded */
    double started;
    cuzk_key_outcome outcome;
    char *message;
    cuzk_key_done_fn done; /* null for a preload that the keys have asked for */
    void *context;
} cuzk_key_call;

/* One read at a time, so that a disk that hangs takes one thread. The job may go meanwhile. */
typedef struct {
    bool running;
    cuzk_job *job; /* null once it has gone */
    size_t partitions;
    double began;
    cuzk_task task;
} cuzk_srs_reading;

struct cuzk_jobs {
    uint64_t last_serial, last_ticket, last_pass;
    uint64_t reserved_bytes; /* for messages that are still arriving */
    cuzk_job *queue;
    cuzk_record *records; /* of ended jobs, the latest first */
    cuzk_key_call *key_calls;
    bool delivering;
    cuzk_task delivery_task;
    cuzk_pacer pacer;
    cuzk_srs_reading srs_reading;
    cuzk_lane_state lanes[CUZK_MAX_DEVICES][CUZK_LANES];
};

static inline const char *cuzk_job_id(const cuzk_job *job) {
    return job->record->result.job_id;
}

static inline cuzk_partition_view *cuzk_partition_view_of(const cuzk_partition *partition) {
    return &partition->job->record->view.partitions[partition->index];
}

static inline const char *cuzk_circuit_name(unsigned circuit) {
    return cuzk_circuit_describe(cuzk_circuit_at(circuit))->name;
}

/* The request's kind must be known. */
static inline int cuzk_priority_of(const cuzk_request *request) {
    static const int defaults[CUZK_KINDS] = {CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_HIGH,
                                             CUZK_PRIORITY_CRITICAL};
    if (request->priority == 0) return defaults[cuzk_kind_index((cuzk_kind)request->proof_kind)];
    const bool known = request->priority >= CUZK_PRIORITY_LOW && request->priority <= CUZK_PRIORITY_CRITICAL;
    return known ? request->priority : CUZK_PRIORITY_NORMAL;
}

/* ids.c */

typedef struct {
    char id[CUZK_JOB_ID_BYTES];
    size_t inherited_length; /* as in a record */
} cuzk_job_name;

/* What an id means now. Both are null if nothing, and `job` once it has been answered. */
typedef struct {
    cuzk_record *record;
    cuzk_job *job;
} cuzk_named;

cuzk_status cuzk_name_choose(cuzk_engine *engine, cuzk_job_name *name, const char *request_id);
cuzk_named cuzk_name_look_up(cuzk_engine *engine, const char *id);

/* twins.c */

/* A job that has not ended and whose request equals this one in every field, or null. */
cuzk_job *cuzk_find_twin_unlocking(cuzk_engine *engine, const cuzk_request *request);

/* job.c */

/* Not yet in the queue. Null when out of memory. */
cuzk_job *cuzk_job_new(cuzk_engine *engine, cuzk_kind kind, int priority);
void cuzk_job_enqueue(cuzk_engine *engine, cuzk_job *job);
/* Gives back its block, and notes in its record which partitions it has proved. */
void cuzk_job_dequeue(cuzk_engine *engine, cuzk_job *job);
void cuzk_job_set_phase(cuzk_engine *engine, cuzk_job *job, cuzk_job_phase phase);
void cuzk_partition_set_phase(cuzk_engine *engine, cuzk_partition *partition, cuzk_phase phase);
/* For the pool: work at the job's rank that stops when the job ends. */
cuzk_workers cuzk_job_workers(const cuzk_engine *engine, cuzk_job *job, unsigned partition);
/* Fixes the outcome, with the thread's message, unless it is fixed already. A job and its subjobs end together. */
void cuzk_job_end(cuzk_engine *engine, cuzk_job *job, cuzk_status status);
void cuzk_job_set_obstacle(cuzk_engine *engine, cuzk_job *job, cuzk_obstacle obstacle);
/* Each task that uses a job is between these two. */
void cuzk_job_task_begins(cuzk_engine *engine, cuzk_job *job);
void cuzk_job_task_ends(cuzk_engine *engine, cuzk_job *job);
/* Puts a stage in the trace. `partition` and `device` may be -1. */
void cuzk_job_trace(cuzk_engine *engine, const cuzk_job *job, cuzk_stage stage, int partition, int device,
                    cuzk_interval time);
/* A partition's stage, with its task. The second adds the seconds to the job's, and returns them. */
void cuzk_partition_begin(cuzk_engine *engine, cuzk_partition *partition, cuzk_phase phase, cuzk_stage stage);
double cuzk_partition_finish(cuzk_engine *engine, cuzk_partition *partition, cuzk_stage stage);

/* subjobs.c */

/* Queues a decoded subjob for the parent's next partitions. Null when out of memory. */
cuzk_job *cuzk_subjob_new(cuzk_engine *engine, cuzk_job *parent);
/* All its partitions are proved. After the last one's, the parent is aggregated or ends. */
void cuzk_subjob_finish(cuzk_engine *engine, cuzk_job *subjob);
void cuzk_subjob_free(cuzk_engine *engine, cuzk_job *subjob);

/* aggregating.c */

/* The job has its SRS and all its partitions' proofs, and a subjob that is still admitted. */
void cuzk_aggregating_start(cuzk_engine *engine, cuzk_job *job);
/* Fails once the job should give up on a read of the SRS. */
cuzk_status cuzk_aggregating_check_reading(const cuzk_engine *engine, const cuzk_job *job);
/* Frees what any job that is leaving holds for that. */
void cuzk_aggregating_forget(cuzk_engine *engine, cuzk_job *job);

/* witnesses.c */

cuzk_pacer_load cuzk_witnesses_load(const cuzk_engine *engine);

/* step.c */

void cuzk_step_start(cuzk_engine *engine, cuzk_lane_state *lane, const cuzk_step *step, double now);
/* Stops a step whose jobs have ended or that is in a deadline's way, and abandons one that does not answer. */
void cuzk_step_watch(cuzk_engine *engine, cuzk_lane_state *lane);

/* lanes.c */

/* What an idle lane would start at that time. */
cuzk_step cuzk_lane_next_step(const cuzk_lane_state *lane, double now);

/* checking.c */

/* Blinds and verifies a partition that has its sums. */
void cuzk_checking_start(cuzk_engine *engine, cuzk_partition *partition);

/* delivery.c */

void cuzk_records_expire(cuzk_engine *engine);

/* key_calls.c */

cuzk_status cuzk_key_calls_add(cuzk_engine *engine, unsigned circuit, bool evicts, cuzk_key_done_fn done,
                               void *context);
/* Tells the circuit's preloads, with the thread's message, that these devices cannot get the key. */
void cuzk_key_calls_note_failure(cuzk_engine *engine, unsigned circuit, cuzk_mask devices, cuzk_status status);
void cuzk_key_calls_warmed_up(cuzk_key_call *call, const cuzk_result *result);

#endif
