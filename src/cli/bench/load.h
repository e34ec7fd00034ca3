/* A list of requests, sent to a prover by several callers at once and timed as a whole. */
#ifndef CUZK_CLI_BENCH_LOAD_H
#define CUZK_CLI_BENCH_LOAD_H

#include "cli/prover.h"
#include "filecoin/owned_request.h"

enum { CUZK_MAX_LOAD_JOBS = 100000, CUZK_MAX_CONCURRENCY = 1024, CUZK_LOAD_ID_BYTES = 64 };

typedef struct {
    cuzk_owned_request owned; /* only its `request` is set when the bytes are another's */
    cuzk_circuit_id circuit;  /* of a sample, as is the next */
    uint64_t seed;
    cuzk_outcome outcome;
    cuzk_status status;
} cuzk_load_job;

typedef struct {
    cuzk_load_job *jobs;
    size_t count;
    double seconds; /* from the first request to the last answer */
    bool empty;     /* its samples of PoRep are of sectors with no data */
} cuzk_load;

/* Its jobs are all zero. */
cuzk_status cuzk_load_new(cuzk_load *load, size_t count);

/* `load` may be all zero. */
void cuzk_load_free(cuzk_load *load);

/* Makes each job's request from its circuit and seed. `sectors` applies to WindowPoSt. */
cuzk_status cuzk_load_make_samples(const cuzk_workers *workers, cuzk_load *load, uint64_t sectors);

/* A request id that no other request has, so that the engine never serves two with one job. */
void cuzk_load_new_id(char id[CUZK_LOAD_ID_BYTES]);

/* Sends every job, with at most `concurrency` unanswered. Fails, with the first one's message, if any job does. */
cuzk_status cuzk_load_run(cuzk_load *load, const cuzk_prover *prover, const char *label, size_t concurrency);

/* Verifies the proof of each job of this circuit afresh, against the request. */
cuzk_status cuzk_load_verify(const cuzk_workers *workers, const cuzk_load *load, cuzk_circuit_id circuit,
                             const cuzk_vk *vk);

/* Saves each proof as SEED.proof. */
cuzk_status cuzk_load_keep(const cuzk_load *load, const char *folder);

/* The spread of the completed jobs' latencies; only one circuit's, unless `circuit` is null. */
cuzk_status cuzk_load_report_latency(cuzk_report *report, const char *key, const cuzk_load *load,
                                     const cuzk_circuit_id *circuit);

/* Counts, throughput, latency and time by stage. */
cuzk_status cuzk_load_report(cuzk_report *report, const cuzk_load *load, const cuzk_prover *prover);

/* The bytes that a proof streamed on average and, in JSON, each proof's own. For a load that an engine proved whole. */
void cuzk_load_report_streaming(cuzk_report *report, const cuzk_load *load);

#endif
