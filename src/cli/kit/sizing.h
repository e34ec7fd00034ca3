/* What `cuzk plan`, the doctor and the fleet need in order to ask the engine's own layout about a machine. */
#ifndef CUZK_CLI_KIT_SIZING_H
#define CUZK_CLI_KIT_SIZING_H

#include "base/limits.h"
#include "engine/policy/sizing.h"
#include "engine/settings.h"

/* The circuits that were asked for come first. After them may come the WinningPoSt of each of their sizes, which a
 * daemon holds whenever it has the key. */
typedef struct {
    cuzk_key_size at[CUZK_CIRCUITS];
    uint64_t file_bytes[CUZK_CIRCUITS];
    bool derived[CUZK_CIRCUITS];
    unsigned asked_count, count;
} cuzk_key_sizes;

/* `asked` is by cuzk_circuit_index, as is `derived`, the keys of that form, which may be null. It compiles each
 * circuit, which takes a second or two for a large one. */
cuzk_status cuzk_key_sizes_find(cuzk_key_sizes *sizes, const bool asked[CUZK_CIRCUITS], const bool *derived,
                                bool with_winning, cuzk_backend backend, bool batch_affine);

/* A machine before the daemon has drawn up its budget. */
typedef struct {
    unsigned card_count;                   /* 0 to prove on the CPU */
    uint64_t vram_bytes[CUZK_MAX_DEVICES]; /* what the daemon may take of each */
    bool batch_affine;
    cuzk_limits limits;
} cuzk_hardware;

static inline cuzk_backend cuzk_hardware_backend(const cuzk_hardware *hardware) {
    return hardware->card_count ? CUZK_BACKEND_CUDA : CUZK_BACKEND_CPU;
}

void cuzk_hardware_set_devices(cuzk_hardware *hardware, const cuzk_devices *devices);
void cuzk_hardware_set_cards(cuzk_hardware *hardware, unsigned count, uint64_t vram_bytes);

/* Memory that is the daemon's alone, as a container's is. */
void cuzk_hardware_set_ram(cuzk_hardware *hardware, uint64_t bytes);

typedef struct {
    cuzk_sizing at[CUZK_CIRCUITS]; /* in the order of the sizes */
    uint64_t budget_bytes;
} cuzk_sizings;

/* Fails only if the settings allow no budget at all. */
cuzk_status cuzk_hardware_size_up(cuzk_sizings *sizings, const cuzk_hardware *hardware,
                                  const cuzk_engine_settings *settings, const cuzk_key_sizes *sizes);

#endif
