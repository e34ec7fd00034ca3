/* One way to prove, whether an engine in this process does the work or a daemon does. */
#ifndef CUZK_CLI_PROVER_H
#define CUZK_CLI_PROVER_H

#include "cli/kit/report.h"
#include "config/config.h"
#include "engine/engine.h"
#include "groth16/proof.h"

/* For a daemon, set only `address`. */
typedef struct {
    const char *address;
    cuzk_devices devices;
    cuzk_engine *engine;
} cuzk_prover;

typedef struct {
    double seconds;                    /* as the caller saw it */
    double stage_seconds[CUZK_STAGES]; /* a daemon tells only of the queue, the key and the witness */
    double device_seconds;
} cuzk_timings;

static inline bool cuzk_stage_is_told(cuzk_stage stage, bool by_daemon) {
    return !by_daemon || stage == CUZK_STAGE_QUEUE || stage == CUZK_STAGE_KEY || stage == CUZK_STAGE_WITNESS;
}

typedef struct {
    size_t proof_bytes;
    const char *circuit; /* its name; null from a daemon */
    cuzk_timings timings;
    uint64_t bus_bytes, disk_bytes;                              /* as in a result; a daemon does not tell */
    uint8_t proof[CUZK_MAX_CLAIM_PARTITIONS * CUZK_PROOF_BYTES]; /* an aggregate of them is shorter */
} cuzk_outcome;

/* Starts an engine that loads only the keys that it is asked for. Close it even if this fails. */
cuzk_status cuzk_prover_start(cuzk_prover *prover, const cuzk_config *config);

void cuzk_prover_close(cuzk_prover *prover);

/* Blocks. Threads may call it at once. */
cuzk_status cuzk_prover_prove(const cuzk_prover *prover, cuzk_outcome *outcome, const cuzk_request *request);

/* Has the progress bar count the partitions that the engine finishes, until the prover is closed. */
void cuzk_prover_show_progress(cuzk_prover *prover);

/* A copy of the verifying key of a circuit that the engine has loaded. */
cuzk_status cuzk_prover_vk(const cuzk_prover *prover, cuzk_vk **vk, cuzk_circuit_id circuit);

/* Reports `stage_seconds`, each divided by `proofs`. */
void cuzk_prover_report_stages(const cuzk_prover *prover, cuzk_report *report, const cuzk_timings *total,
                               uint64_t proofs);

#endif
