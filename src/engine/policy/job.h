/* A job and its partitions, as the scheduler sees them. The engine's lock guards all of it, except that `ended` may be
 * read at any time and a running task owns the data that it works on. docs/scheduling.md draws the phases. */
#ifndef CUZK_ENGINE_POLICY_JOB_H
#define CUZK_ENGINE_POLICY_JOB_H

#include "engine/engine.h"
#include "engine/policy/terms.h"
#include "engine/tasks.h"
#include "filecoin/claim.h"
#include "snarkpack/snarkpack.h"

#include <stdatomic.h>

typedef enum {
    CUZK_PHASE_PENDING,
    CUZK_PHASE_BUILDING,
    CUZK_PHASE_BUILT,
    CUZK_PHASE_QUOTIENT,
    CUZK_PHASE_AWAITING_SUMS,
    CUZK_PHASE_SUMS,
    CUZK_PHASE_VERIFYING,
    CUZK_PHASE_DONE,
} cuzk_phase;

#define CUZK_PHASES_UNBUILT (CUZK_MASK(CUZK_PHASE_PENDING) | CUZK_MASK(CUZK_PHASE_BUILDING))
#define CUZK_PHASES_ON_DEVICE                                                                                          \
    (CUZK_MASK(CUZK_PHASE_QUOTIENT) | CUZK_MASK(CUZK_PHASE_AWAITING_SUMS) | CUZK_MASK(CUZK_PHASE_SUMS))

typedef struct cuzk_job cuzk_job;

typedef struct {
    cuzk_job *job;
    unsigned index; /* in the claim */
    cuzk_phase phase;
    unsigned device;         /* from its quotient on */
    uint64_t key_generation; /* that of the latest key to be loaded by then */
    uint64_t pass;           /* the number of its pass over the key */
    unsigned failures;
    cuzk_mask failed_devices;
    cuzk_witness witness;
    blst_p1 quotient;
    cuzk_witness_sums sums;
    cuzk_task task;
} cuzk_partition;

typedef enum {
    CUZK_JOB_NEW,
    CUZK_JOB_DECODING,
    CUZK_JOB_DECODED,
    CUZK_JOB_ADMITTED, /* it has memory for its witnesses */
    CUZK_JOB_DIVIDED,  /* each of its partitions has gone to a subjob */
} cuzk_job_phase;

struct cuzk_job {
    cuzk_job *next; /* by rank */
    uint64_t rank;
    cuzk_kind kind;
    int priority;
    double arrival;
    cuzk_job_phase phase;
    cuzk_obstacle obstacle;
    bool key_is_stalled; /* it then stands in no other job's way */
    atomic_bool ended;   /* its outcome is fixed; it stays in the queue until its tasks have stopped */
    bool shares_no_pass;
    struct cuzk_key_call *warm_up_for; /* a warm-up has no request, and counts nowhere */
    cuzk_mask devices;                 /* those that may prove it */

    cuzk_submission submission;
    uint64_t message_bytes, charged_bytes;
    struct cuzk_waiter *waiters;
    bool detached; /* it runs on with no waiters */

    cuzk_claim *claim;
    unsigned circuit; /* a cuzk_circuit_index, once decoded */
    struct cuzk_witness_block *block;
    bool block_is_pinned;
    unsigned partition_count;
    cuzk_partition partitions[CUZK_MAX_PARTITIONS];

    /* A job with more partitions than a block holds has none of its own, and is never admitted: its subjobs are. */
    cuzk_job *parent;          /* of a subjob, which follows it in the queue and borrows its claim and record */
    unsigned subjobs;          /* in the queue now */
    unsigned partitions_given; /* to subjobs, so far */
    bool wants_aggregate;
    cuzk_srs *srs; /* for that */
    cuzk_vk *vk;

    struct cuzk_record *record;
    cuzk_task task;
    unsigned tasks;              /* running now, with those of its subjobs */
    unsigned key_waiters;        /* how many of it and its subjobs wait for a key */
    unsigned readers;            /* callers who are comparing its request with theirs */
    double idle_since, progress; /* when its last stage ended; when it last showed life */
};

/* How many of its partitions are in one of these phases. */
static inline unsigned cuzk_job_count_among(const cuzk_job *job, cuzk_mask phases) {
    unsigned count = 0;
    for (unsigned i = 0; i < job->partition_count; i++)
        count += cuzk_mask_has(phases, job->partitions[i].phase);
    return count;
}

static inline unsigned cuzk_job_count(const cuzk_job *job, cuzk_phase phase) {
    return cuzk_job_count_among(job, CUZK_MASK(phase));
}

static inline bool cuzk_job_is_due(const cuzk_job *job) {
    return job->ended && !job->tasks && !job->readers && !job->subjobs;
}

/* Only then is its circuit known. */
static inline bool cuzk_job_is_decoded(const cuzk_job *job) {
    return job->phase != CUZK_JOB_NEW && job->phase != CUZK_JOB_DECODING;
}

/* Whether a caller asked for it. */
static inline bool cuzk_job_is_requested(const cuzk_job *job) {
    return !job->warm_up_for && !job->parent;
}

static inline bool cuzk_job_has_begun(const cuzk_job *job) {
    return job->phase == CUZK_JOB_ADMITTED || job->partitions_given;
}

static inline bool cuzk_job_lacks_srs(const cuzk_job *job) {
    return job->wants_aggregate && !job->srs && !job->ended;
}

/* The job whose time it spends. */
static inline cuzk_job *cuzk_job_owner(cuzk_job *job) {
    return job->parent ? job->parent : job;
}

static inline bool cuzk_job_is_built(const cuzk_job *job) {
    return job->phase == CUZK_JOB_ADMITTED && cuzk_job_count_among(job, CUZK_PHASES_UNBUILT) == 0;
}

#endif
