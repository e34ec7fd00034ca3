/* A job and its partitions, as the scheduler sees them. The engine's lock guards all of it, except that `ended` may be
 * read at any time and a running errand owns the data that it works on. */
#ifndef CUZK_ENGINE_JOB_H
#define CUZK_ENGINE_JOB_H

#include "engine/crew.h"
#include "engine/engine.h"
#include "engine/record.h"
#include "filecoin/claim.h"

enum { CUZK_PRIORITY_LOW = 1, CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_HIGH, CUZK_PRIORITY_CRITICAL };

/* A rank orders both the queue and the pool's loops, the lowest first: WinningPoSt; then the small CPU work that a GPU
 * or a finished partition waits for; then jobs by priority, age and partition; then preloads. */
#define CUZK_RANK_SERVICE ((uint64_t)1 << 55)
#define CUZK_RANK_PRELOAD (UINT64_MAX - 1)
#define CUZK_RANK_NONE UINT64_MAX

static inline uint64_t cuzk_rank_of(cuzk_kind kind, int priority, uint64_t serial) {
    const uint64_t level = kind == CUZK_KIND_WINNING_POST ? 0 : 1 + CUZK_PRIORITY_CRITICAL - priority;
    return level << 56 | serial * CUZK_MAX_PARTITIONS;
}

static inline bool cuzk_is_sealing(int32_t kind) {
    return kind == CUZK_KIND_POREP || kind == CUZK_KIND_SNAP;
}

static inline cuzk_lane cuzk_lane_of(cuzk_kind kind) {
    return kind == CUZK_KIND_WINNING_POST ? CUZK_LANE_URGENT : CUZK_LANE_MAIN;
}

/* a - b, or 0. */
static inline uint64_t cuzk_less(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* A set of devices, or of circuits. */
typedef uint32_t cuzk_mask;

static inline cuzk_mask cuzk_mask_of(unsigned index) {
    return (cuzk_mask)1 << index;
}

/* A partition that fails its check, or loses its device or key, goes back to BUILT. */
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

typedef struct cuzk_job cuzk_job;

typedef struct {
    cuzk_job *job;
    unsigned index;
    cuzk_phase phase;
    unsigned device;         /* from its quotient on */
    uint64_t key_generation; /* that of the latest key to be loaded by then */
    uint64_t pass;           /* the number of its pass over the key */
    unsigned failures;
    cuzk_mask failed_devices;
    cuzk_witness witness;
    blst_p1 quotient;
    cuzk_witness_sums sums;
    cuzk_errand errand;
} cuzk_partition;

/* Pinned memory for all the witnesses of one job. */
typedef struct cuzk_slab {
    struct cuzk_slab *next;
    void *memory;
} cuzk_slab;

typedef struct cuzk_waiter {
    struct cuzk_waiter *next;
    cuzk_ticket ticket;
    cuzk_done_fn done;
    void *context;
} cuzk_waiter;

typedef enum {
    CUZK_JOB_NEW,
    CUZK_JOB_DECODING,
    CUZK_JOB_DECODED,
    CUZK_JOB_ADMITTED, /* it has witness memory, or is getting it */
} cuzk_job_phase;

typedef enum { CUZK_OBSTACLE_NONE, CUZK_OBSTACLE_KEY, CUZK_OBSTACLE_MEMORY } cuzk_obstacle;

struct cuzk_job {
    cuzk_job *next; /* by rank */
    uint64_t rank;
    cuzk_kind kind;
    int priority;
    double arrival;
    cuzk_job_phase phase;
    cuzk_obstacle obstacle;
    atomic_bool ended; /* its outcome is fixed; it stays in the queue until its errands have stopped */
    bool shares_no_pass;
    struct cuzk_key_call *warm_up_for; /* a warm-up has no request, and counts nowhere */
    cuzk_mask devices;                 /* those that may prove it */

    cuzk_submission submission;
    uint64_t message_bytes, charged_bytes;
    cuzk_waiter *waiters;
    bool detached; /* it runs on with no waiters */

    cuzk_claim *claim;
    unsigned circuit; /* a cuzk_circuit_index, once decoded */
    cuzk_slab *slab;
    unsigned partition_count;
    cuzk_partition partitions[CUZK_MAX_PARTITIONS];

    cuzk_record *record;
    cuzk_errand errand;
    unsigned errands;            /* running now */
    double idle_since, progress; /* when its last stage ended; when it last showed life */
};

static inline unsigned cuzk_job_count(const cuzk_job *job, cuzk_phase first, cuzk_phase last) {
    unsigned count = 0;
    for (unsigned i = 0; i < job->partition_count; i++)
        count += job->partitions[i].phase >= first && job->partitions[i].phase <= last;
    return count;
}

static inline bool cuzk_job_is_built(const cuzk_job *job) {
    return job->phase == CUZK_JOB_ADMITTED && cuzk_job_count(job, CUZK_PHASE_PENDING, CUZK_PHASE_BUILDING) == 0;
}

static inline cuzk_partition_view *cuzk_partition_view_of(const cuzk_partition *partition) {
    return &partition->job->record->view.partitions[partition->index];
}

#endif
