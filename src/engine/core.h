/* The inside of an engine.
 *
 * One lock guards it all, and is never held across anything slow. After every change, cuzk_engine_advance looks at the
 * state and posts whatever can start as an errand; nothing else decides. Functions here need the lock held, and keep
 * it, unless they say otherwise. */
#ifndef CUZK_ENGINE_CORE_H
#define CUZK_ENGINE_CORE_H

#include "base/clock.h"
#include "engine/budget.h"
#include "engine/history.h"
#include "engine/pacer.h"
#include "engine/policy.h"
#include "engine/workload.h"

typedef struct cuzk_entry cuzk_entry;

typedef enum {
    CUZK_SLOT_EMPTY,
    CUZK_SLOT_PLANNING, /* finding room; nothing is charged yet */
    CUZK_SLOT_LOADING,
    CUZK_SLOT_READY,
    CUZK_SLOT_MOVING,
    CUZK_SLOT_DROPPING,
} cuzk_slot_state;

typedef enum {
    CUZK_LOAD_REQUIRED, /* no device has the key that a job needs: it may evict, and wait */
    CUZK_LOAD_PRELOAD,  /* it may evict keys that no job wants */
    CUZK_LOAD_SPARE,    /* one more copy, for an idle device: it takes only what has long been unused */
} cuzk_load_mode;

/* One circuit's key on one device. */
typedef struct {
    cuzk_entry *entry;
    unsigned device;
    cuzk_slot_state state;
    cuzk_load_mode mode;
    bool running; /* a step uses it */
    bool guarded; /* a placement is looking at it, so it must stay */
    bool stale;   /* to be dropped as soon as it is idle */
    cuzk_device_key *key;
    uint64_t generation; /* keys are numbered as they are loaded */
    uint64_t vram_bytes, host_bytes, workspace_bytes;
    double retry_after; /* after a load that failed */
    double next_review; /* when to see whether more of it fits in VRAM */
    cuzk_errand errand;
} cuzk_slot;

typedef enum { CUZK_ENTRY_EMPTY, CUZK_ENTRY_COMPILING, CUZK_ENTRY_READY, CUZK_ENTRY_DROPPING } cuzk_entry_state;

/* All that is held for one circuit. */
struct cuzk_entry {
    unsigned index;
    cuzk_circuit_id id;
    const char *name;
    cuzk_lane lane;
    cuzk_entry_state state;
    cuzk_circuit *circuit;
    cuzk_vk *vk; /* keys from a seed have none until their first load */
    bool installed;
    uint64_t file_bytes, circuit_bytes, slab_bytes;
    cuzk_slab *idle_slabs;
    unsigned slab_count; /* idle or not */
    unsigned preloads;
    bool starved;           /* its required load is short of memory */
    uint64_t starved_epoch; /* and need not look again before the engine's epoch passes this */
    double last_used, progress;
    cuzk_errand errand;
    cuzk_slot slots[CUZK_MAX_DEVICES];
};

typedef struct {
    struct cuzk_station *station;
    cuzk_step step; /* the one running; its count is 0 if there is none */
    double started, held_seconds;
    bool placing;             /* one placement at a time counts the free VRAM */
    uint64_t workspace_bytes; /* the most host memory that a step with one of its keys takes */
    cuzk_errand errand;
} cuzk_lane_state;

typedef enum { CUZK_HEALTH_OK, CUZK_HEALTH_SET_ASIDE, CUZK_HEALTH_LOST } cuzk_health;

enum { CUZK_LOAD_SAMPLES = 10 };

/* A device, and what the engine knows of it. */
typedef struct cuzk_station {
    cuzk_engine *engine;
    cuzk_device *device;
    unsigned index;
    cuzk_lane_state lanes[CUZK_LANES];

    cuzk_health health;
    unsigned strikes; /* failures since its last good proof */
    uint64_t blamed_pass;
    double set_aside_until;
    uint64_t partitions_proved, failures;

    double busy_since, busy_seconds;
    struct {
        double time, busy_seconds;
    } samples[CUZK_LOAD_SAMPLES];
    uint64_t sample_count;
    uint64_t vram_used, vram_free, vram_peak;
    bool polling;
    cuzk_errand poll_errand, review_errand;
} cuzk_station;

/* A preload or an eviction that has not been answered. */
typedef struct cuzk_key_call {
    struct cuzk_key_call *next;
    cuzk_entry *entry;
    bool evicts;
    bool finished;
    cuzk_mask tried, warmed; /* devices */
    unsigned warm_ups;       /* still in the queue */
    bool warm;               /* one of them has succeeded */
    double started;
    cuzk_key_outcome outcome;
    char *message;
    cuzk_key_done_fn done; /* null for the preloads of start-up */
    void *context;
} cuzk_key_call;

struct cuzk_engine {
    /* Fixed at the start. */
    cuzk_engine_settings settings;
    char *params_dir, *cache_dir;
    const cuzk_workload *workload;
    cuzk_engine_listener listener;
    cuzk_pool *pool;
    double origin;
    unsigned station_count;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* broadcast by every advance */
    pthread_cond_t alarm;   /* wakes the timer's thread */
    pthread_t timer;
    bool timer_runs, closing;
    double next_alarm;
    cuzk_crew crew;

    cuzk_engine_state state;
    atomic_bool abandon_loads;
    unsigned events_due, events_sent; /* bits of cuzk_engine_event */
    uint64_t last_serial, last_ticket, last_pass;
    uint64_t epoch; /* rises whenever memory may have come free */

    cuzk_job *queue;
    cuzk_record *records; /* of ended jobs, the latest first */
    cuzk_key_call *key_calls;
    bool delivering, reclaiming;
    unsigned slabs_dropping;
    uint64_t reclaim_for; /* the rank of the job that it is for */
    cuzk_errand delivery_errand, reclaim_errand;

    cuzk_budget budget;
    cuzk_pacer pacer;
    cuzk_station stations[CUZK_MAX_DEVICES];
    cuzk_entry entries[CUZK_CIRCUITS];
    cuzk_history history;
};

static inline void cuzk_lock(cuzk_engine *engine) {
    pthread_mutex_lock(&engine->lock);
}

static inline void cuzk_unlock(cuzk_engine *engine) {
    pthread_mutex_unlock(&engine->lock);
}

/* Waits for the next advance. */
static inline void cuzk_wait_for_change(cuzk_engine *engine) {
    pthread_cond_wait(&engine->changed, &engine->lock);
}

/* Seconds since the engine started. It needs no lock. */
static inline double cuzk_engine_now(const cuzk_engine *engine) {
    return cuzk_now() - engine->origin;
}

static inline const char *cuzk_job_id(const cuzk_job *job) {
    return job->record->result.job_id;
}

/* engine.c */

void cuzk_engine_advance(cuzk_engine *engine);
void cuzk_engine_begin_drain(cuzk_engine *engine);

/* timer.c */

cuzk_status cuzk_timer_start(cuzk_engine *engine);
/* Has the engine advance at that time. */
void cuzk_engine_wake_at(cuzk_engine *engine, double time);

/* job.c */

/* Not yet in the queue. Null when out of memory. */
cuzk_job *cuzk_job_new(cuzk_engine *engine, cuzk_kind kind, int priority);
void cuzk_job_enqueue(cuzk_engine *engine, cuzk_job *job);
/* For the pool: work at the job's rank that stops when the job ends. */
cuzk_workers cuzk_job_workers(const cuzk_engine *engine, cuzk_job *job, unsigned partition);
/* Fixes the outcome, with the thread's message, unless it is fixed already. */
void cuzk_job_end(cuzk_job *job, cuzk_status status);
void cuzk_job_set_obstacle(cuzk_engine *engine, cuzk_job *job, cuzk_obstacle obstacle);
/* Each errand that uses a job is between these two. */
void cuzk_job_errand_begins(cuzk_engine *engine, cuzk_job *job);
void cuzk_job_errand_ends(cuzk_engine *engine, cuzk_job *job);
/* Puts a stage in the trace. `partition` and `device` may be -1. */
void cuzk_job_trace(cuzk_engine *engine, const cuzk_job *job, cuzk_stage stage, int partition, int device,
                    cuzk_interval time);
/* A partition's stage, with its errand. The second adds the seconds to the job's, and returns them. */
void cuzk_partition_begin(cuzk_engine *engine, cuzk_partition *partition, cuzk_phase phase, cuzk_stage stage);
double cuzk_partition_finish(cuzk_engine *engine, cuzk_partition *partition, cuzk_stage stage);

/* decoding.c, admission.c, witnesses.c, lanes.c, delivery.c: each starts what it can of its own stage. */

void cuzk_advance_decoding(cuzk_engine *engine);
void cuzk_advance_admission(cuzk_engine *engine);
void cuzk_advance_witnesses(cuzk_engine *engine);
void cuzk_advance_lanes(cuzk_engine *engine);
void cuzk_advance_delivery(cuzk_engine *engine);

cuzk_pacer_load cuzk_witnesses_load(const cuzk_engine *engine);
/* Waits while the device's urgent lane works. Returns for how long. */
double cuzk_lanes_yield(cuzk_station *station);
double cuzk_station_busy_seconds(const cuzk_station *station, double now);
void cuzk_records_expire(cuzk_engine *engine);

/* checking.c */

/* Blinds and verifies a partition that has its sums. */
void cuzk_checking_start(cuzk_engine *engine, cuzk_partition *partition);

/* health.c */

/* The devices in good health; failing those, the ones set aside. */
cuzk_mask cuzk_usable_devices(const cuzk_engine *engine);
/* Notes a failure with the thread's message. A lost device drains the engine. */
void cuzk_device_failed(cuzk_station *station, cuzk_status status);
void cuzk_device_succeeded(cuzk_station *station);
void cuzk_advance_health(cuzk_engine *engine);
/* Asks the device for its VRAM figures and notes them. Drops the lock meanwhile. */
cuzk_status cuzk_device_poll(cuzk_station *station);

/* keys.c */

/* Starts what it takes for a device to have the job's key. Says what is still in the way. */
cuzk_obstacle cuzk_keys_provide(cuzk_engine *engine, cuzk_job *job);
void cuzk_advance_keys(cuzk_engine *engine);
/* True once the circuit is compiled. */
bool cuzk_keys_compile(cuzk_engine *engine, cuzk_entry *entry);
/* The devices whose slots are in a state from `first` to `last`, and not stale. */
cuzk_mask cuzk_keys_in_state(const cuzk_engine *engine, const cuzk_entry *entry, cuzk_slot_state first,
                             cuzk_slot_state last);
/* The usable devices that have the key or may get it. */
cuzk_mask cuzk_keys_capable(const cuzk_engine *engine, const cuzk_entry *entry);
/* Fails the circuit's jobs with the thread's message. */
void cuzk_keys_fail_jobs(cuzk_engine *engine, const cuzk_entry *entry, cuzk_status status);
/* The terms on which a key's own work uses the pool. */
cuzk_workers cuzk_keys_workers(cuzk_engine *engine, const cuzk_entry *entry);

/* loading.c */

void cuzk_loading_start(cuzk_engine *engine, cuzk_slot *slot, cuzk_load_mode mode);

/* key_calls.c */

cuzk_status cuzk_key_calls_add(cuzk_engine *engine, cuzk_entry *entry, bool evicts, cuzk_key_done_fn done,
                               void *context);
void cuzk_advance_key_calls(cuzk_engine *engine);
/* Tells the circuit's preloads, with the thread's message, that these devices cannot get the key. */
void cuzk_key_calls_note_failure(cuzk_engine *engine, const cuzk_entry *entry, cuzk_mask devices, cuzk_status status);
void cuzk_key_calls_warmed_up(cuzk_key_call *call, const cuzk_result *result);

/* placement.c */

/* Makes room for a slot's key, charges it and allocates it. `*scratch_bytes` stays charged as workspace for the load.
 * CUZK_ERR_BUSY means try again when memory has come free. Drops the lock meanwhile. */
cuzk_status cuzk_placement_allocate(cuzk_engine *engine, cuzk_slot *slot, uint64_t *scratch_bytes);
/* Starts to look whether more of a streamed key now fits in VRAM, if that is due. */
void cuzk_placement_review(cuzk_engine *engine, cuzk_slot *slot);

/* holdings.c: the pinned pool, and the freeing of slabs, keys and circuits. */

/* Whose memory may be taken. */
typedef struct {
    const cuzk_entry *for_entry;
    uint64_t rank;    /* a key that an earlier job wants stays */
    bool pressing;    /* recently used keys may go too, and those that only later jobs want */
    cuzk_mask device; /* if not 0, only keys on this device help */
} cuzk_reclaim_terms;

bool cuzk_reclaim_is_possible(cuzk_engine *engine, const cuzk_reclaim_terms *terms);
/* Frees one thing, if there is any. Drops the lock meanwhile. */
bool cuzk_reclaim_one(cuzk_engine *engine, const cuzk_reclaim_terms *terms);
/* Whether work is under way that will free memory, or make some reclaimable, for a job of this rank. */
bool cuzk_memory_may_come_free(const cuzk_engine *engine, uint64_t rank);
/* The error for a need that cannot be met, with both numbers. */
cuzk_status cuzk_memory_shortage(const cuzk_entry *entry, uint64_t needed_bytes, uint64_t possible_bytes);

/* Errands, for a slot or an entry that has been marked as dropping. */
void cuzk_slot_drop(cuzk_engine *engine, void *slot);
void cuzk_entry_drop(cuzk_engine *engine, void *entry);
/* Charges what a slot's key holds now, and its lane's workspace. */
void cuzk_slot_charge(cuzk_engine *engine, cuzk_slot *slot, uint64_t host_bytes, uint64_t workspace_bytes);

/* Charges for one more slab. cuzk_slab_allocate must follow; it drops the lock meanwhile, and refunds if it fails. */
void cuzk_slab_reserve(cuzk_engine *engine, cuzk_entry *entry);
cuzk_status cuzk_slab_allocate(cuzk_engine *engine, const cuzk_workers *workers, cuzk_slab **slab, cuzk_entry *entry);
void cuzk_slab_return(cuzk_entry *entry, cuzk_slab *slab);

#endif
