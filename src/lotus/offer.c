/* What a worker tells its miner of itself. */
#include "lotus/private.h"

#include "base/numbers.h"
#include "filecoin/porep/statement.h"
#include "net/json.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const task_types[CUZK_KINDS + 1] = {
    [CUZK_KIND_POREP] = "seal/v0/commit/2",
    [CUZK_KIND_SNAP] = "seal/v0/provereplicaupdate/2",
    [CUZK_KIND_WINDOW_POST] = "post/v0/windowproof",
    [CUZK_KIND_WINNING_POST] = "post/v0/winningproof",
};

/* A fault in another circuit's key is no reason to leave the miner without this one. */
static cuzk_status check_circuit(const cuzk_snapshot *snapshot, const cuzk_config *config, cuzk_circuit_id circuit) {
    const char *name = cuzk_circuit_describe(circuit)->name;
    for (const cuzk_fault *fault = snapshot->health.faults;
         fault < snapshot->health.faults + snapshot->health.fault_count; fault++) {
        const bool of_one_key = fault->kind == CUZK_FAULT_KEY || fault->kind == CUZK_FAULT_KEY_SIZE;
        if (!of_one_key || strcmp(fault->subject, name) == 0) return CUZK_FAIL(CUZK_ERR_KEY, "%s", fault->message);
    }
    for (const cuzk_key_view *key = snapshot->keys; key < snapshot->keys + snapshot->key_count; key++)
        if (strcmp(key->circuit, name) == 0 && (key->file_bytes || key->device_mask)) return CUZK_OK;
    return config->engine.dev_keys ? CUZK_OK : CUZK_FAIL(CUZK_ERR_KEY, "there is no key for %s", name);
}

static cuzk_status offer_from(const cuzk_snapshot *snapshot, const cuzk_worker *worker, cuzk_kinds *kinds) {
    const cuzk_miner_facts facts = cuzk_miner_facts_of(worker->miner);
    if (!*facts.actor.text) return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the daemon has not met the miner yet");
    if (snapshot->state != CUZK_ENGINE_READY && snapshot->state != CUZK_ENGINE_UNREADY)
        return CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "the daemon is %s", cuzk_engine_state_name(snapshot->state));
    for (cuzk_kind kind = CUZK_KIND_WINNING_POST; kind >= CUZK_KIND_POREP; kind--)
        if (cuzk_lotus_task_covers(worker->task, kind) &&
            check_circuit(snapshot, worker->miner->lotus->config, (cuzk_circuit_id){kind, facts.size}) == CUZK_OK)
            *kinds |= 1U << kind;
    return *kinds ? CUZK_OK : CUZK_ERR_KEY;
}

cuzk_status cuzk_worker_offer(const cuzk_worker *worker, cuzk_kinds *kinds) {
    cuzk_snapshot *snapshot = NULL;
    *kinds = 0;
    CUZK_TRY(cuzk_engine_snapshot(worker->miner->lotus->engine, &snapshot));
    const cuzk_status status = offer_from(snapshot, worker, kinds);
    free(snapshot);
    return status;
}

void cuzk_write_task_types(yajl_gen json, cuzk_kinds kinds) {
    cuzk_json_object(json, "result");
    for (cuzk_kind kind = CUZK_KIND_POREP; kind <= CUZK_KIND_WINNING_POST; kind++)
        if (kinds >> kind & 1) cuzk_json_literal(json, task_types[kind], "{}");
    yajl_gen_map_close(json);
}

/* Each device proves one batch while the next is built, and one more call is on its way. Lotus fails a WinningPoSt that
 * finds its worker full, so that has no limit. The share of a GPU is how Lotus tells which worker is the least busy. */
static void write_limits(const cuzk_worker *worker, yajl_gen json, unsigned devices) {
    const unsigned batch = worker->task == CUZK_LOTUS_SEALING ? worker->miner->lotus->config->engine.max_batch_size : 1;
    const unsigned at_once = 2 * devices * batch + 1;
    const cuzk_size size = cuzk_miner_facts_of(worker->miner).size;
    for (unsigned variant = 0; variant < CUZK_SEAL_VARIANTS; variant++) {
        char seal_type[16];
        snprintf(seal_type, sizeof seal_type, "%u", variant * CUZK_SIZES + size);
        cuzk_json_object(json, seal_type);
        cuzk_json_count(json, "MaxConcurrent", worker->task == CUZK_LOTUS_WINNING_POST ? 0 : at_once);
        cuzk_json_real(json, "GPUUtilization", (double)devices / at_once);
        yajl_gen_map_close(json);
    }
}

cuzk_status cuzk_worker_write_info(const cuzk_worker *worker, yajl_gen json) {
    cuzk_snapshot *snapshot = NULL;
    CUZK_TRY(cuzk_engine_snapshot(worker->miner->lotus->engine, &snapshot));
    char host[HOST_NAME_MAX + 1] = "", name[sizeof host + 32];
    gethostname(host, sizeof host);
    snprintf(name, sizeof name, "%s-cuzk-%s", host, cuzk_lotus_task_name(worker->task));
    cuzk_json_object(json, "result");
    cuzk_json_text(json, "Hostname", name);
    cuzk_json_flag(json, "IgnoreResources", true);
    cuzk_json_object(json, "Resources");
    cuzk_json_unsigned(json, "MemPhysical", cuzk_max(snapshot->memory.total_bytes, 1));
    cuzk_json_count(json, "CPUs", snapshot->threads);
    cuzk_json_list(json, "GPUs");
    for (unsigned i = 0; i < snapshot->device_count; i++)
        cuzk_json_text(json, NULL, snapshot->devices[i].name);
    yajl_gen_array_close(json);
    cuzk_json_object(json, "Resources");
    for (cuzk_kind kind = CUZK_KIND_POREP; kind <= CUZK_KIND_WINNING_POST; kind++) {
        if (!cuzk_lotus_task_covers(worker->task, kind)) continue;
        cuzk_json_object(json, task_types[kind]);
        write_limits(worker, json, snapshot->device_count);
        yajl_gen_map_close(json);
    }
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
    yajl_gen_map_close(json);
    free(snapshot);
    return CUZK_OK;
}
