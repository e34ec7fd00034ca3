#include "cli/kit/sizing.h"

#include "engine/policy/budget.h"
#include "filecoin/claim.h"
#include "groth16/params.h"
#include "r1cs/offsets.h"

/* Each may take half a GiB. */
enum { MOST_COMPILED_AT_ONCE = 4 };

typedef struct {
    cuzk_key_sizes *sizes;
    const bool *derived;
    cuzk_backend backend;
    bool batch_affine;
} measuring;

static cuzk_status measure_key(void *context, size_t index) {
    const measuring *all = context;
    const cuzk_circuit_id id = all->sizes->at[index].id;
    cuzk_circuit *circuit = NULL, *derived = NULL;
    CUZK_TRY(cuzk_circuit_compile(&circuit, id));
    /* Its sizes hardly depend on its offsets, which take seconds to find. */
    const bool is_derived = all->derived && all->derived[cuzk_circuit_index(id)];
    const cuzk_status status = is_derived ? cuzk_circuit_derive(&(cuzk_workers){0}, &derived, circuit, NULL) : CUZK_OK;
    all->sizes->at[index] = cuzk_key_size_of(id, derived ? derived : circuit, all->backend, all->batch_affine);
    all->sizes->derived[index] = is_derived;
    all->sizes->file_bytes[index] = cuzk_params_layout_for(circuit).end;
    cuzk_circuit_free(derived);
    cuzk_circuit_free(circuit);
    return status;
}

cuzk_status cuzk_key_sizes_find(cuzk_key_sizes *sizes, const bool asked[CUZK_CIRCUITS], const bool *derived,
                                bool with_winning, cuzk_backend backend, bool batch_affine) {
    bool held_beside[CUZK_CIRCUITS] = {false};
    sizes->count = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        if (!asked[i]) continue;
        const cuzk_circuit_id id = cuzk_circuit_at(i);
        sizes->at[sizes->count++].id = id;
        held_beside[cuzk_circuit_index((cuzk_circuit_id){CUZK_KIND_WINNING_POST, id.size})] = with_winning;
    }
    sizes->asked_count = sizes->count;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (held_beside[i] && !asked[i]) sizes->at[sizes->count++].id = cuzk_circuit_at(i);

    cuzk_workers workers = {0};
    measuring all = {sizes, derived, backend, batch_affine};
    CUZK_TRY(cuzk_pool_new(&workers.pool, (unsigned)cuzk_min(cuzk_limits_read().threads, MOST_COMPILED_AT_ONCE)));
    const cuzk_status status = cuzk_parallel(&workers, sizes->count, measure_key, &all);
    cuzk_pool_free(workers.pool);
    return status;
}

void cuzk_hardware_set_devices(cuzk_hardware *hardware, const cuzk_devices *devices) {
    hardware->card_count = devices->at[0]->backend == CUZK_BACKEND_CPU ? 0 : devices->count;
    hardware->batch_affine = devices->at[0]->batch_affine;
    for (unsigned i = 0; i < hardware->card_count; i++)
        hardware->vram_bytes[i] = devices->at[i]->vram_bytes;
}

void cuzk_hardware_set_cards(cuzk_hardware *hardware, unsigned count, uint64_t vram_bytes) {
    hardware->card_count = (unsigned)cuzk_min(count, CUZK_MAX_DEVICES);
    for (unsigned i = 0; i < hardware->card_count; i++)
        hardware->vram_bytes[i] = vram_bytes;
}

void cuzk_hardware_set_ram(cuzk_hardware *hardware, uint64_t bytes) {
    hardware->limits = (cuzk_limits){.ram_bytes = UINT64_MAX, .memory_bytes = bytes};
}

cuzk_status cuzk_hardware_size_up(cuzk_sizings *sizings, const cuzk_hardware *hardware,
                                  const cuzk_engine_settings *settings, const cuzk_key_sizes *sizes) {
    cuzk_budget budget;
    CUZK_TRY(cuzk_budget_init(&budget, settings, &hardware->limits));
    cuzk_machine machine = {.backend = cuzk_hardware_backend(hardware),
                            .device_count = (unsigned)cuzk_max(hardware->card_count, 1),
                            .ram_bytes = cuzk_budget_capacity(&budget),
                            .lendable_bytes = cuzk_budget_lendable(&budget)};
    for (unsigned i = 0; i < hardware->card_count; i++)
        machine.vram_bytes[i] = hardware->vram_bytes[i];
    sizings->budget_bytes = budget.total_bytes;
    cuzk_size_up(sizings->at, &machine, sizes->at, sizes->count);
    return CUZK_OK;
}
