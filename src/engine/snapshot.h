/* A copy of an engine's state at one moment. Times are seconds since the engine started; a negative time has not come.
 * Job ids and messages hold clients' text. Every `const char *` is static and never null. */
#ifndef CUZK_ENGINE_SNAPSHOT_H
#define CUZK_ENGINE_SNAPSHOT_H

#include "device/devices.h"
#include "engine/health.h"
#include "engine/result.h"

/* Indexes the arrays that have an entry for each kind. */
static inline unsigned cuzk_kind_index(cuzk_kind kind) {
    return kind - CUZK_KIND_POREP;
}

/* "porep-c2", "snap-update", "window-post", "winning-post" */
const char *cuzk_engine_kind_name(cuzk_kind kind);

/* The same with underscores, for metrics. */
const char *cuzk_engine_kind_label(cuzk_kind kind);

typedef enum {
    CUZK_PARTITION_PENDING,
    CUZK_PARTITION_SYNTHESIZING,
    CUZK_PARTITION_SYNTH_DONE,
    CUZK_PARTITION_GPU, /* from its first device step until it is verified */
    CUZK_PARTITION_DONE,
    CUZK_PARTITION_FAILED,
} cuzk_partition_state;

/* "pending", "synthesizing", "synth_done", "gpu", "done", "failed" */
const char *cuzk_partition_state_name(cuzk_partition_state state);

typedef struct {
    double start, end;
} cuzk_interval;

typedef struct {
    cuzk_partition_state state;
    int device;                        /* an index into the snapshot's devices, or -1 */
    cuzk_interval stages[CUZK_STAGES]; /* witness, quotient, sums and verify; the latest attempt */
    double witness_seconds;            /* negative until known, as is the next */
    double device_seconds;             /* its quotient, and its share of the pass over the key */
} cuzk_partition_view;

typedef struct {
    uint64_t serial; /* unique, rising with arrival */
    char job_id[CUZK_JOB_ID_BYTES];
    cuzk_kind kind;
    const char *circuit; /* empty until decoded */
    int priority;        /* 1 (low) to 4 (critical) */
    const char *state;   /* "queued", "running", "completed", "failed" or "cancelled" */
    bool stalled;        /* the watchdog has seen no progress */
    cuzk_interval life, decode, key;
    unsigned partition_count, partitions_done; /* 0 until decoded */
    cuzk_partition_view partitions[CUZK_MAX_CLAIM_PARTITIONS];
} cuzk_job_view;

typedef struct {
    cuzk_backend backend;
    int ordinal;
    char name[96], uuid[48];
    uint64_t vram_total_bytes, vram_used_bytes, vram_free_bytes, vram_peak_bytes; /* at most a second old */
    const char *health;             /* "ok", "set_aside", "stalled" or "lost" */
    bool proving;                   /* the next four are set only if so; WinningPoSt hides the job that it holds up */
    char job_id[CUZK_JOB_ID_BYTES]; /* else empty */
    cuzk_kind kind;
    int partition; /* -1 in a pass over several */
    double proving_since;
    double busy_seconds; /* in all, up to the snapshot */
    double load;         /* the busy share of about the last ten seconds, from 0 to 1 */
    unsigned queued_partitions;
    uint64_t partitions_proved, failures;
} cuzk_device_view;

/* The protocol's tiers: wholly on the device; partly streamed, from pinned memory or its file; not open, or not yet
 * made. */
typedef enum { CUZK_TIER_HOT, CUZK_TIER_WARM, CUZK_TIER_COLD } cuzk_tier;

/* "hot", "warm", "cold" */
const char *cuzk_tier_name(cuzk_tier tier);

static inline const char *cuzk_form_name(bool derived) {
    return derived ? "derived" : "stock";
}

/* One for each circuit that is installed or loaded. Bytes are added up over the devices. */
typedef struct {
    const char *circuit;
    cuzk_tier tier;
    bool loading;
    bool development;     /* known once loaded */
    bool derived;         /* it is loaded in that form */
    bool derived_refused; /* its derived file was damaged, stale or of a later version */
    bool evictable;
    uint32_t device_mask; /* bit i: device i holds it */
    uint64_t vram_bytes, host_bytes, file_bytes;
    uint64_t disk_bytes;    /* what a proof must read from the file, since neither VRAM nor RAM has it */
    uint64_t circuit_bytes; /* the compiled circuit, which upstream calls PCE; 0 if it is not in memory */
    unsigned users;         /* jobs */
    double last_used;
} cuzk_key_view;

enum { CUZK_HISTOGRAM_BUCKETS = 16 };

/* The upper bound of a bucket, in seconds. */
double cuzk_histogram_bound(unsigned bucket);

/* As Prometheus has it: a bucket counts all values up to its bound, and `count` is the bucket +Inf. */
typedef struct {
    uint64_t buckets[CUZK_HISTOGRAM_BUCKETS], count;
    double sum;
} cuzk_histogram;

typedef struct {
    unsigned pending, in_progress;
    uint64_t completed, failed, cancelled, refused;
    cuzk_histogram duration, stages[CUZK_STAGES]; /* of every completed job */
} cuzk_kind_view;

typedef struct {
    uint64_t total_bytes, used_bytes, available_bytes, peak_bytes;                    /* of the budget, not RSS */
    uint64_t request_bytes, witness_bytes, key_bytes, circuit_bytes, workspace_bytes; /* these add up to used_bytes */
    uint64_t witness_in_use_bytes; /* the rest of witness_bytes lies idle in the pinned pool */
    uint64_t pinned_bytes;         /* witnesses and keys */
    uint64_t pinned_allocations, pinned_reuses;
} cuzk_memory_view;

enum { CUZK_RECENT_JOBS = 64 };

typedef struct {
    double uptime_seconds;
    cuzk_engine_state state; /* the same as in `health` */
    cuzk_health health;
    unsigned threads;
    cuzk_memory_view memory;

    cuzk_kind_view kinds[CUZK_KINDS];
    uint64_t total_completed, total_failed, total_cancelled;
    unsigned queue_depth, running_jobs; /* the sums of pending and of in_progress */
    unsigned stalled_jobs, stored_results;
    unsigned completed_last_hour;
    double proofs_per_hour; /* over the last hour, or since the first job if that is later */
    uint64_t retries, preemptions, batches, key_loads, key_evictions, key_moves;
    uint64_t bus_bytes, disk_bytes; /* moved by steps, as in a result */
    uint64_t scalars, zero_scalars; /* of all quotients, as in cuzk_traffic */

    /* In partitions. The last five are all 0 when the engine is idle. */
    unsigned synthesis_max_concurrent, synthesis_peak;
    unsigned synthesis_active, witnesses_held, awaiting_device, on_device, verifying;
    double pacer_interval_seconds; /* 0 when it is off */

    cuzk_device_view devices[CUZK_MAX_DEVICES];
    unsigned device_count;
    cuzk_key_view keys[CUZK_CIRCUITS];
    unsigned key_count;

    size_t job_count;
    cuzk_job_view jobs[]; /* by serial: every live job, and the latest that ended within 30 s */
} cuzk_snapshot;

/* A stage that has ended. */
typedef struct {
    uint64_t serial; /* the job's; 0 for a key load, whose job_id is the circuit's name */
    char job_id[CUZK_JOB_ID_BYTES];
    cuzk_kind kind;
    cuzk_stage stage;
    int partition; /* -1 for all of the job's */
    int device;    /* -1 for CPU work */
    cuzk_interval time;
} cuzk_trace_span;

typedef struct {
    size_t count;
    cuzk_trace_span spans[]; /* the latest few thousand, in the order of their ends */
} cuzk_trace;

#endif
