/* The inside of the keys. After every change the layout is made anew, and whatever differs from it is moved towards it:
 * each image, copy, workspace and block by a task of its own. What shrinks may always start, and what grows waits until
 * there is room, so all of it arrives. docs/scheduling.md draws the states. */
#ifndef CUZK_ENGINE_KEYS_PRIVATE_H
#define CUZK_ENGINE_KEYS_PRIVATE_H

#include "device/key.h"
#include "engine/keys/keys.h"
#include "engine/keys/source.h"
#include "engine/policy/layout.h"

#include <stdatomic.h>

typedef struct cuzk_key_entry cuzk_key_entry;

/* A circuit, an image and a copy each go through these. */
typedef enum { CUZK_PART_ABSENT, CUZK_PART_COMING, CUZK_PART_READY, CUZK_PART_MOVING, CUZK_PART_GOING } cuzk_part_state;

/* One circuit's key on one device. */
typedef struct {
    cuzk_key_entry *entry;
    unsigned device;
    cuzk_part_state state;
    cuzk_device_key *key;
    cuzk_list_bytes asked; /* the prefixes of the move that is under way */
    uint64_t vram_bytes;   /* charged to its device */
    uint64_t generation;
    bool running, filling;
    atomic_bool stop_filling;
    bool stale;     /* to be dropped as soon as it is idle */
    bool announced; /* it has been usable */
    /* Steps and fills change these outside the lock, so each advance reads them once. */
    bool is_whole, streams_from_file;
    double began;        /* to be wanted */
    double barred_until; /* after a failure */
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

typedef struct {
    cuzk_key_size size;
    uint64_t making_bytes;
} cuzk_form_size;

typedef struct {
    cuzk_form_size stock;
    cuzk_circuit *derived;           /* the circuit of its image, if that is of the derived form */
    bool refused;                    /* the derived form has failed */
    cuzk_file_stamp tried, seen;     /* its derived file, when it was last opened and last surveyed */
    uint64_t file_since, file_until; /* the generations in which the last such file was in use */
} cuzk_key_form;

/* All that is held for one circuit. */
struct cuzk_key_entry {
    unsigned index;
    cuzk_circuit_id id;
    const char *name;
    cuzk_lane lane;

    /* How it is wanted. */
    cuzk_demand demand; /* at the last layout */
    unsigned preloads;
    double weight, last_used;
    double wanted_since; /* negative while it is not */
    bool doomed;         /* all of it is to go, before any of it comes again */

    /* Its circuit. */
    cuzk_part_state state;
    cuzk_circuit *circuit;
    cuzk_vk *vk; /* a key from a seed has none until it is made */
    bool sized;  /* the next three stay known when the circuit has gone */
    cuzk_key_size size;
    uint64_t making_bytes, step_ram_bytes;
    uint64_t circuit_bytes; /* charged */
    cuzk_task task;

    /* Its files. */
    bool installed;
    uint64_t file_bytes;
    unsigned readers; /* tasks that are in a call to them */
    double progress;
    bool hung; /* a read was left behind, and has not returned */
    cuzk_key_check check;

    /* Its image. */
    cuzk_part_state image_state;
    cuzk_image *image;
    cuzk_key_form form;
    uint64_t generation;
    bool stale; /* it is to be dropped with its copies, and opened again */
    cuzk_key_place present;
    cuzk_list_bytes asked_from, asked_ram; /* the ranges of the move that is under way */
    uint64_t ram_bytes, making_charge;     /* charged */
    double ram_barred_until;
    cuzk_key_copy copies[CUZK_MAX_DEVICES];

    /* Its witness memory. */
    cuzk_witness_block *blocks;
    unsigned blocks_going;
    double stock_after; /* after pinning has failed, only a job's need starts it again until then */
};

typedef struct {
    unsigned device;
    cuzk_lane lane;
    uint64_t bytes, asked; /* during a move, it is charged the greater */
    bool moving;
    cuzk_task task;
} cuzk_workspace;

struct cuzk_keys {
    const cuzk_keys_client *client;
    atomic_bool abandon_loads;
    cuzk_survey survey;
    uint64_t generation;

    cuzk_machine machine;
    double held_down_until[CUZK_MAX_DEVICES]; /* a device's VRAM is not counted higher, after it ran out */
    cuzk_key_wish wishes[CUZK_CIRCUITS];
    unsigned wish_count;
    cuzk_layout layout;

    uint64_t step_ram_bytes[CUZK_LANES]; /* charged */
    cuzk_workspace workspaces[CUZK_MAX_DEVICES][CUZK_LANES];
    cuzk_key_entry entries[CUZK_CIRCUITS];
};

static inline const cuzk_key_place *cuzk_target_of(const cuzk_engine *engine, const cuzk_key_entry *entry) {
    return &engine->keys->layout.keys[entry->index];
}

static inline bool cuzk_entry_is_wanted(const cuzk_key_entry *entry) {
    return entry->demand.live || entry->preloads;
}

/* entries.c */

/* The one transition of circuits, images and copies. */
void cuzk_part_set_state(cuzk_engine *engine, cuzk_part_state *part, cuzk_part_state state);
/* Every call to a key's files stands between these two, in place of cuzk_unlock and cuzk_lock. */
void cuzk_entry_enter_files(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_entry_leave_files(cuzk_engine *engine, cuzk_key_entry *entry);
/* Checks the key's files against its circuit, notes its size, and gives the circuit and the verifying key. */
cuzk_status cuzk_entry_open_unlocking(cuzk_engine *engine, cuzk_circuit **circuit, cuzk_vk **vk, cuzk_key_entry *entry);
/* Fails its jobs and preloads with the thread's message, and has all of it dropped. */
void cuzk_entry_fail(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status);
/* The terms on which a key's own work uses the pool. */
cuzk_workers cuzk_entry_workers(cuzk_engine *engine, const cuzk_key_entry *entry);
void cuzk_entry_advance(cuzk_engine *engine, cuzk_key_entry *entry);

/* planning.c */

void cuzk_planning_start(cuzk_engine *engine);
void cuzk_planning_advance(cuzk_engine *engine);
/* Fails the jobs of a key that is wanted and has no place, unless it may get one. */
void cuzk_planning_judge(cuzk_engine *engine, cuzk_key_entry *entry);
/* CUZK_ERR_MEMORY if the key could not be held even with the cards and the budget to itself and WinningPoSt. */
cuzk_status cuzk_planning_check_size(cuzk_engine *engine, const cuzk_key_entry *entry);
/* A device has refused VRAM that the layout had counted on. */
void cuzk_planning_ran_out_unlocking(cuzk_engine *engine, unsigned device);
/* The devices that may hold the key. */
cuzk_mask cuzk_entry_allowed_devices(const cuzk_engine *engine, const cuzk_key_entry *entry);

/* forms.c */

cuzk_form_size cuzk_form_size_unlocked(const cuzk_engine *engine, cuzk_circuit_id id, const cuzk_circuit *circuit);
void cuzk_form_take_stock_size(cuzk_key_entry *entry, const cuzk_form_size *size);
/* For an image that is coming. Sets the form and the entry's size, and gives the open derived file, if it uses one. */
cuzk_derived *cuzk_form_choose_unlocking(cuzk_engine *engine, cuzk_key_entry *entry);
/* The image has gone. */
void cuzk_form_forget(cuzk_key_entry *entry);
void cuzk_form_take_survey(cuzk_engine *engine, cuzk_key_entry *entry, const cuzk_file_stamp *derived);

/* images.c */

void cuzk_image_advance(cuzk_engine *engine, cuzk_key_entry *entry);
/* Whether it is ready, and has the RAM that the layout gives it. */
bool cuzk_image_is_in_place(const cuzk_engine *engine, const cuzk_key_entry *entry);
/* Whether it is to go, with its copies. */
bool cuzk_image_is_unwanted(const cuzk_engine *engine, const cuzk_key_entry *entry);
bool cuzk_image_is_all_in_ram(const cuzk_key_entry *entry);

/* copies.c */

void cuzk_copy_advance(cuzk_engine *engine, cuzk_key_copy *copy);
/* Whether it is ready, and has the VRAM that the layout gives it. */
bool cuzk_copy_is_in_place(const cuzk_engine *engine, const cuzk_key_copy *copy);
/* Whether it can reach every point, in memory or in a file. */
void cuzk_copy_observe(cuzk_key_copy *copy);
bool cuzk_copy_is_usable(const cuzk_engine *engine, const cuzk_key_copy *copy);
/* Logs and counts a copy when it first is. */
void cuzk_copy_announce(cuzk_engine *engine, cuzk_key_copy *copy);
/* With the thread's message. The key's jobs fail only if no other device can have it. */
void cuzk_copy_fail(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_status status);
/* The same for a call that took VRAM, and may merely have found none. */
void cuzk_copy_fail_unlocking(cuzk_engine *engine, cuzk_key_copy *copy, cuzk_status status);

/* filling.c */

void cuzk_filling_advance(cuzk_engine *engine, cuzk_key_entry *entry);

/* workspaces.c */

void cuzk_workspaces_advance(cuzk_engine *engine);
/* Whether a step with the key has the VRAM and the RAM to work in. */
bool cuzk_workspace_serves(const cuzk_engine *engine, const cuzk_key_copy *copy, bool in_full);
/* Whether a holder's VRAM on a device may go from one size to another now. */
bool cuzk_vram_allows(const cuzk_engine *engine, unsigned device, uint64_t from_bytes, uint64_t to_bytes);
/* Whether a call to the device may start: a stalled one would only swallow the task. */
bool cuzk_device_takes_calls(const cuzk_engine *engine, unsigned device);

/* blocks.c */

void cuzk_blocks_advance(cuzk_engine *engine, cuzk_key_entry *entry);
/* All of them, or those that a job or a step holds. */
unsigned cuzk_blocks_count(const cuzk_key_entry *entry, bool only_in_use);
/* Memory that one device has pinned serves them all, and any of them can free it. */
cuzk_engine_device *cuzk_pinning_device(cuzk_engine *engine);

/* survey.c */

/* Starts a look at the folder, if one is due. */
void cuzk_survey_keep_up(cuzk_engine *engine);

/* checks.c */

void cuzk_advance_checks(cuzk_engine *engine);
void cuzk_check_keep_up(cuzk_engine *engine, cuzk_key_entry *entry);
void cuzk_check_soon(cuzk_engine *engine, cuzk_key_entry *entry);
/* A reading of the key that began at that time has failed, with the thread's message. */
void cuzk_check_take_load(cuzk_engine *engine, cuzk_key_entry *entry, cuzk_status status, double began);

#endif
