/* How an engine is set up. */
#ifndef CUZK_ENGINE_SETTINGS_H
#define CUZK_ENGINE_SETTINGS_H

#include "filecoin/srs_source.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct cuzk_workload cuzk_workload;

typedef struct {
    /* Keys. */
    const char *params_dir; /* copied by the engine; unused with dev_keys */
    const char *cache_dir;  /* likewise; where digests are remembered, or null for params_dir */
    bool allow_dev_params;  /* prove with key files that are not the published ones */
    bool dev_keys;          /* make development keys in memory from dev_seed, each when it is first needed */
    uint64_t dev_seed;
    bool derived;                /* whether to use derived keys: files that are there, or those of dev_seed */
    bool preload[CUZK_CIRCUITS]; /* by cuzk_circuit_index: loaded before the engine is ready */
    bool preload_winning;        /* so is each WinningPoSt key in params_dir; on by default */
    bool watch_keys;             /* check every installed key, and again when its files change; on by default */

    /* Memory. */
    uint64_t budget_bytes;        /* 0 is auto: the host's limit less the margin. Never more than the host's limit */
    uint64_t safety_margin_bytes; /* at most half of the host's limit is taken */
    bool safety_margin_is_set;    /* else a cgroup's limit keeps a smaller one */
    double eviction_min_idle_seconds; /* a key used more recently has first call on memory for its H */

    /* The queue. A quarter of each bound is kept for PoSt. */
    unsigned max_queued_jobs;
    uint64_t max_queued_bytes; /* requests and their decoded forms; 0 is a quarter of the budget, up to 4 GiB */
    double result_ttl_seconds; /* how long a finished job can be awaited */

    /* Scheduling. */
    unsigned threads;                /* 0 follows affinity and the cgroup quota */
    unsigned sealing_nice;           /* added to the niceness of sealing's CPU work */
    unsigned max_parallel_decodes;   /* sealing requests being decoded at once (pipeline.synthesis_concurrency) */
    bool pipeline;                   /* build the next job's witnesses while the device proves (pipeline.enabled) */
    unsigned max_parallel_synthesis; /* partitions whose witnesses are being built at once; 0 is the default, 18 */
    unsigned max_gpu_queue_depth;    /* the pacer's target, in partitions for each device; 0 is off */
    unsigned max_batch_size;         /* PoRep or Snap jobs that share a pass over the key */
    double max_batch_wait_seconds;

    /* Faults. */
    unsigned max_device_failures; /* in a row, before a device is set aside */
    double set_aside_seconds;     /* until it gets another chance */
    double stall_seconds;         /* a GPU's step or a key's file that is silent for this long is stalled */
    double watchdog_seconds;      /* a job with no progress for this long is reported; if behind a stall, it fails */

    const cuzk_workload *workload; /* null for Filecoin's circuits */
} cuzk_engine_settings;

cuzk_engine_settings cuzk_engine_defaults(void);

/* The SRS comes from where the other keys do. The result points into `settings`' folders. */
static inline cuzk_srs_source cuzk_engine_srs(const cuzk_engine_settings *settings) {
    return (cuzk_srs_source){.folder = settings->params_dir,
                             .cache_directory = settings->cache_dir ? settings->cache_dir : settings->params_dir,
                             .allow_unpublished = settings->allow_dev_params,
                             .from_seed = settings->dev_keys,
                             .seed = settings->dev_seed};
}

#endif
