/* Where keys should lie: one pure function from a machine and the demand to a layout.
 *
 * What a proof cannot do without is placed first. The rest of VRAM, and then of RAM, goes to the lists that save the
 * most reading for each byte. RAM holds only what VRAM does not, and what neither holds is streamed from the key's
 * file. */
#ifndef CUZK_ENGINE_POLICY_LAYOUT_H
#define CUZK_ENGINE_POLICY_LAYOUT_H

#include "device/devices.h"
#include "device/needs.h"
#include "engine/policy/terms.h"

/* VRAM that only what is needed may take. It covers the allocator's rounding, and kernels that are loaded late. */
#define CUZK_VRAM_SLACK_BYTES (256 * CUZK_MIB)

typedef struct {
    cuzk_backend backend;
    unsigned device_count;
    uint64_t vram_bytes[CUZK_MAX_DEVICES]; /* what we may take of each, the driver's part included; 0 on the CPU */
    uint64_t ram_bytes;                    /* the budget, less the queue's share */
    uint64_t lendable_bytes;               /* of that share, to keep a proof from reading a list many times */
} cuzk_machine;

/* What a circuit takes, wherever it is put. */
typedef struct {
    cuzk_circuit_id id;
    cuzk_needs needs;
    uint64_t circuit_bytes; /* compiled, with its verifying key */
    uint64_t block_bytes;   /* for one job's witnesses */
} cuzk_key_size;

cuzk_key_size cuzk_key_size_of(cuzk_circuit_id id, const cuzk_circuit *circuit, cuzk_backend backend,
                               bool batch_affine);

typedef struct {
    bool fits;         /* else it has nothing, and must wait for earlier keys to go */
    cuzk_mask devices; /* those that hold its rows; none while a card has room only for a more urgent key's */
    cuzk_list_bytes vram[CUZK_MAX_DEVICES]; /* a prefix of each list */
    cuzk_list_bytes ram_from, ram;          /* a range of each */
    unsigned blocks;
} cuzk_key_place;

/* In order of precedence. */
typedef enum {
    CUZK_KEY_RESIDENT, /* WinningPoSt's, once it is there */
    CUZK_KEY_AT_WORK,  /* a job of it has been admitted */
    CUZK_KEY_AWAITED,  /* by a job or a preload */
    CUZK_KEY_RECENT,
    CUZK_KEY_IDLE,
} cuzk_key_use;

/* One key's call on the machine. */
typedef struct {
    const cuzk_key_size *size;
    cuzk_key_use use;
    uint64_t rank; /* among keys of one use, the lowest goes first */
    double weight; /* how often it is proved, in any unit */
    cuzk_mask allowed_devices;
    unsigned least_blocks, wanted_blocks;
    const cuzk_key_place *present; /* what it has now, which it does not lose for a small gain; may be null */
    bool in_a_hurry;               /* it takes only VRAM that is free, and RAM that saves it reading twice */
    bool takes_no_more_ram;
    bool from_seed;        /* it has no file, so it must lie wholly in VRAM and RAM */
    cuzk_mask unmade;      /* the devices on which that key is still to be made */
    uint64_t making_bytes; /* the RAM that making it takes */
} cuzk_key_wish;

typedef struct {
    cuzk_key_place keys[CUZK_CIRCUITS]; /* by cuzk_circuit_index */
    uint64_t workspace_bytes[CUZK_MAX_DEVICES][CUZK_LANES];
    uint64_t making_vram_bytes[CUZK_MAX_DEVICES]; /* left free for making a key */
    uint64_t step_ram_bytes[CUZK_LANES];          /* for the steps that run at once in that lane of all devices */
    uint64_t lent_bytes;
} cuzk_layout;

/* Each wish is for another circuit. */
void cuzk_lay_out(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_wish *wishes, unsigned count);

/* CUZK_ERR_MEMORY, with both numbers, if a key would not fit even with all gone but the resident ones. */
cuzk_status cuzk_layout_check(const cuzk_machine *machine, const cuzk_key_wish *wishes, unsigned count, unsigned which);

/* The RAM that a key's steps hold at most, on all devices together. */
uint64_t cuzk_step_ram_bytes(const cuzk_machine *machine, const cuzk_key_wish *wish);

/* The RAM that a key holds beside its lists, its blocks and its circuit. */
static inline uint64_t cuzk_key_overhead_bytes(const cuzk_machine *machine, const cuzk_key_size *size) {
    return size->needs.image_ram_bytes + machine->device_count * size->needs.key_ram_bytes;
}

static inline uint64_t cuzk_list_total(const cuzk_list_bytes *bytes) {
    uint64_t total = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        total += bytes->of[list];
    return total;
}

#endif
