/* Whether an engine can prove, and if not, why. */
#ifndef CUZK_ENGINE_HEALTH_H
#define CUZK_ENGINE_HEALTH_H

#include "device/devices.h"
#include "filecoin/circuit_id.h"

typedef enum {
    CUZK_ENGINE_STARTING,
    CUZK_ENGINE_READY,
    CUZK_ENGINE_UNREADY, /* it has started, but has faults; it still takes jobs */
    CUZK_ENGINE_DRAINING,
    CUZK_ENGINE_STOPPED,
} cuzk_engine_state;

static inline bool cuzk_engine_is_ending(cuzk_engine_state state) {
    return state == CUZK_ENGINE_DRAINING || state == CUZK_ENGINE_STOPPED;
}

/* "starting", "ready", "unready", "draining", "stopped" */
const char *cuzk_engine_state_name(cuzk_engine_state state);

typedef enum {
    CUZK_FAULT_KEY_FOLDER, /* it cannot be read, does not answer or holds no keys */
    CUZK_FAULT_KEY,        /* one is damaged, cannot be read, or could not be preloaded */
    CUZK_FAULT_KEY_SIZE,   /* one is installed that can never fit this machine */
    CUZK_FAULT_DEVICE,     /* one is stalled or lost, and no other works */
    CUZK_FAULT_KINDS
} cuzk_fault_kind;

/* "key_folder", "key", "key_size", "device" */
const char *cuzk_fault_kind_name(cuzk_fault_kind kind);

typedef struct {
    cuzk_fault_kind kind;
    char subject[32];   /* "params", a circuit's name, or "device 0" */
    char message[1024]; /* stands by itself; it has paths, so it need not be valid UTF-8 */
} cuzk_fault;

/* One for the folder, each circuit and each device. */
enum { CUZK_MAX_FAULTS = 1 + CUZK_CIRCUITS + CUZK_MAX_DEVICES };

typedef struct {
    cuzk_engine_state state;
    unsigned fault_count;
    cuzk_fault faults[CUZK_MAX_FAULTS];
} cuzk_health;

#endif
