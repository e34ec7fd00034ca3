/* The inside of the keys. docs/scheduling.md draws the two state machines. */
#ifndef CUZK_ENGINE_KEYS_PRIVATE_H
#define CUZK_ENGINE_KEYS_PRIVATE_H

#include "engine/keys/keys.h"
#include "engine/keys/source.h"

#include <stdatomic.h>

typedef struct cuzk_key_entry cuzk_key_entry;

typedef enum {
    CUZK_COPY_EMPTY,
    CUZK_COPY_PLANNING, /* finding room; nothing is charged yet */
    CUZK_COPY_LOADING,
    CUZK_COPY_READY,
    CUZK_COPY_MOVING,
    CUZK_COPY_DROPPING,
} cuzk_copy_state;

#define CUZK_COPIES_COMING (CUZK_MASK(CUZK_COPY_PLANNING) | CUZK_MASK(CUZK_COPY_LOADING))
#define CUZK_COPIES_LOADED (CUZK_MASK(CUZK_COPY_READY) | CUZK_MASK(CUZK_COPY_MOVING))
#define CUZK_COPIES_PLACED (CUZK_MASK(CUZK_COPY_LOADING) | CUZK_COPIES_LOADED)

typedef enum {
    CUZK_LOAD_REQUIRED, /* no device has the key that a job needs: it may evict, and wait */
    CUZK_LOAD_PRELOAD,  /* it may evict keys that no job wants */
    CUZK_LOAD_SPARE,    /* one more copy, for an idle device: it takes only what has long been unused */
} cuzk_load_mode;

/* One circuit's key on one device. */
typedef struct {
    cuzk_key_entry *entry;
    unsigned device;
    cuzk_copy_state state;
    cuzk_load_mode mode;
    bool running; /* a step uses it */
    bool guarded; /* a placement is looking at it, so it must stay */
    bool stale;   /* to be dropped as soon as it is idle */
    cuzk_device_key *key;
    uint64_t generation;
    uint64_t vram_bytes, host_bytes, workspace_bytes;
    uint64_t scratch_bytes; /* host memory that its load holds */
    double retry_after;     /* after a load that failed */
    double next_review;     /* when to see whether more of it fits in VRAM */
    cuzk_task task;
} cuzk_key_copy;

struct cuzk_witness_block {
    cuzk_witness_block *next;
    cuzk_key_entry *entry;
    void *memory;
    unsigned holders;
    cuzk_status status; /* as cuzk_block_status gives it */
    char *message;
    cuzk_task task;
};

typedef enum { CUZK_CHECK_IDLE, CUZK_CHECK_INSPECTING, CUZK_CHECK_PRELOADING } cuzk_check_state;

/* What is known of whether a key can be used. */
typedef struct {
    cuzk_check_state state;
    cuzk_key_files files; /* at the last survey */
    bool due;
    bool needs_load; /* its problem showed only in a load, so only a load can show it mended */
    bool stalled;
    cuzk_fault problem; /* its message is empty if there is none */
    double began, retry_at;
    cuzk_task task;
} cuzk_key_check;

typedef struct {
    bool running, stalled, done_once;
    double began;
    cuzk_task task;
} cuzk_survey;

typedef enum { CUZK_ENTRY_EMPTY, CUZK_ENTRY_COMPILING, CUZK_ENTRY_READY, CUZK_ENTRY_DROPPING } cuzk_entry_state;

/* All that is held for one circuit. */
struct cuzk_key_entry {
    unsigned index;
    cuzk_circuit_id id;
    const char *name;
    cuzk_lane lane;
    cuzk_entry_state state;
    cuzk_circuit *circuit;
    cuzk_vk *vk; /* keys from a seed have none until their first load */
    bool installed;
    uint64_t file_bytes, circuit_bytes, block_bytes;
    cuzk_witness_block *idle_blocks;
    unsigned block_count, blocks_in_use;
    unsigned readers; /* tasks that are in a call to its files */
    cuzk_key_check check;
    unsigned preloads;
    bool starved;           /* its required load is short of memory */
    uint64_t starved_epoch; /* and need not look again before the epoch passes this */
    double last_used, progress;
    cuzk_task task;
    cuzk_key_copy copies[CUZK_MAX_DEVICES];
};

/* What the keys of one lane of a device share. */
typedef struct {
    bool placing;             /* one placement at a time counts the free VRAM */
    uint64_t workspace_bytes; /* the most host memory that a step with one of them takes */
    cuzk_task review_task;
} cuzk_key_lane;

/* Whose memory may be taken. */
typedef struct {
    const cuzk_key_entry *for_entry;
    uint64_t rank;    /* a key that an earlier job wants stays */
    bool pressing;    /* recently used keys may go too, and those that only later jobs want */
    cuzk_mask device; /* if not 0, only keys on this device help */
} cuzk_reclaim_terms;

struct cuzk_keys {
    const cuzk_keys_client *client;
    atomic_bool abandon_loads;
    cuzk_survey survey;
    uint64_t generation;
    uint64_t epoch; /* rises whenever memory may have come free */
    uint64_t unpinning_bytes;
    bool reclaiming;
    cuzk_reclaim_terms reclaim_terms;
    cuzk_task reclaim_task;
    cuzk_key_lane lanes[CUZK_MAX_DEVICES][CUZK_LANES];
    cuzk_key_entry entries[CUZK_CIRCUITS];
};

static inline cuzk_demand cuzk_demand_for(const cuzk_engine *engine, unsigned circuit) {
    return engine->keys->client->demand(engine, circuit);
}

static inline cuzk_key_lane *cuzk_lane_of_copy(const cuzk_engine *engine, const cuzk_key_copy *copy) {
    return &engine->keys->lanes[copy->device][copy->entry->lane];
}

/* Lets loads that are short of memory look again. */
static inline void cuzk_note_memory_freed(cuzk_engine *engine) {
    engine->keys->epoch++;
    cuzk_note_change(engine);
}

/* entries.c */

/* Checks the key's files against its circuit, and gives the circuit and the verifying key. */
cuzk_status cuzk_entry_open_unlocking(cuzk_engine *engine, cuzk_circuit **circuit, cuzk_vk **vk, cuzk_key_entry *entry);
/* Every call to a key's files stands between these two, in place of cuzk_unlock and cuzk_lock. */
void cuzk_entry_enter_files(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_entry_leave_files(cuzk_engine *engine, cuzk_key_entry *entry);
/* The pinned memory for one job's witnesses. */
uint64_t cuzk_entry_block_bytes(const cuzk_key_entry *entry, const cuzk_circuit *circuit);
/* True once the circuit is compiled. */
bool cuzk_entry_compile(cuzk_engine *engine, cuzk_key_entry *entry);
/* Both free the circuit of an entry that has no copy: the first in a task, the second at once. */
void cuzk_entry_start_drop(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_entry_drop_unlocking(cuzk_engine *engine, cuzk_key_entry *entry);
/* The terms on which a key's own work uses the pool. */
cuzk_workers cuzk_entry_workers(cuzk_engine *engine, const cuzk_key_entry *entry);

/* survey.c */

/* Starts a look at the folder, if one is due. */
void cuzk_survey_keep_up(cuzk_engine *engine);

/* checks.c */

void cuzk_advance_checks(cuzk_engine *engine);
void cuzk_check_keep_up(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_check_soon(cuzk_engine *engine, cuzk_key_entry *entry);
/* How a load that began at that time has ended, with the thread's message. */
void cuzk_check_take_load(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status, double began);

/* copies.c */

void cuzk_copy_set_state(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_copy_state state);
/* The devices whose copies are in one of these states, and not stale. */
cuzk_mask cuzk_copies_in(const cuzk_engine *engine, const cuzk_key_entry *entry, cuzk_mask states);
/* The devices whose copies are not empty. */
cuzk_mask cuzk_copies_occupied(const cuzk_engine *engine, const cuzk_key_entry *entry);
void cuzk_copy_make_stale(cuzk_engine *engine, cuzk_key_copy *copy);
/* Charges what a copy holds now, and its lane's workspace. */
void cuzk_copy_charge(cuzk_engine *engine, cuzk_key_copy *copy, uint64_t host_bytes, uint64_t workspace_bytes);
void cuzk_copy_start_drop(cuzk_engine *engine, cuzk_key_copy *copy);
void cuzk_copy_drop_unlocking(cuzk_engine *engine, cuzk_key_copy *copy);

/* loading.c */

void cuzk_loading_start(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_load_mode mode);

/* placement.c */

/* Makes room for a copy, charges it and its load's scratch, and allocates it. CUZK_ERR_BUSY means try again when
 * memory has come free. */
cuzk_status cuzk_placement_allocate_unlocking(cuzk_engine *engine, cuzk_key_copy *copy);

/* CUZK_ERR_MEMORY if no device could take the key, even with every other gone. */
cuzk_status cuzk_placement_check_size_unlocking(cuzk_engine *engine, const cuzk_key_entry *entry,
                                                const cuzk_circuit *circuit);

/* moves.c */

/* What a copy would take in this much VRAM. */
cuzk_status cuzk_copy_plan_unlocking(cuzk_engine *engine, cuzk_footprint *footprint, const cuzk_key_copy *copy,
                                     uint64_t room);
/* About the least room in which a copy can be planned, between one that is too small and one that will do. */
uint64_t cuzk_copy_least_room_unlocking(cuzk_engine *engine, const cuzk_key_copy *copy, uint64_t too_small,
                                        uint64_t enough);
/* The free VRAM less a little slack and, until its key is there, room for WinningPoSt. */
uint64_t cuzk_copy_spare_vram(const cuzk_engine *engine, const cuzk_key_copy *copy);
/* Has the least recently used key that is not in `*asked` move `bytes` out of VRAM. False if there is none. */
bool cuzk_demote_another_unlocking(cuzk_engine *engine, const cuzk_key_copy *asker, cuzk_mask *asked, uint64_t bytes,
                                   bool pressing);
/* Starts to look whether more of a streamed key now fits in VRAM, if that is due. */
void cuzk_copy_review(cuzk_engine *engine, cuzk_key_copy *copy);

/* blocks.c */

/* Pins the blocks that a steady queue will use. */
void cuzk_blocks_stock_unlocking(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_block_drop_idle_unlocking(cuzk_engine *engine, cuzk_key_entry *entry);

/* reclaim.c */

/* Frees one thing, if there is any. */
bool cuzk_reclaim_one_unlocking(cuzk_engine *engine, const cuzk_reclaim_terms *terms);
/* Whether work is under way that will free memory, or make some reclaimable, for a job of this rank. */
bool cuzk_memory_may_come_free(const cuzk_engine *engine, uint64_t rank);
/* The error for a need that cannot be met, with both numbers. */
cuzk_status cuzk_memory_shortage(const cuzk_key_entry *entry, uint64_t needed_bytes, uint64_t possible_bytes);

#endif
