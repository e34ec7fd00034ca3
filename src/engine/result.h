/* How a job ended. Read-only and counted, so threads may share one. */
#ifndef CUZK_ENGINE_RESULT_H
#define CUZK_ENGINE_RESULT_H

#include "filecoin/circuit_id.h"

#include <stddef.h>
#include <stdint.h>

/* A job's id is its request's id, with a suffix if that is taken, or a UUID if it is empty. */
enum { CUZK_MAX_REQUEST_ID = 255, CUZK_JOB_ID_BYTES = CUZK_MAX_REQUEST_ID + 25 };

typedef enum {
    CUZK_STAGE_QUEUE, /* all the time in which no other stage ran */
    CUZK_STAGE_DECODE,
    CUZK_STAGE_KEY, /* waiting for the circuit to compile and the key to load */
    CUZK_STAGE_WITNESS,
    CUZK_STAGE_QUOTIENT,
    CUZK_STAGE_SUMS,   /* a pass that jobs share is split among them */
    CUZK_STAGE_VERIFY, /* blinding, the pairing check and aggregating */
    CUZK_STAGES
} cuzk_stage;

/* "queue", "decode", "key_load", "witness", "quotient", "sums", "verify" */
const char *cuzk_stage_name(cuzk_stage stage);

typedef struct {
    char job_id[CUZK_JOB_ID_BYTES];
    cuzk_kind kind;
    const char *circuit;            /* its name; empty if the request did not decode */
    cuzk_status status;             /* CUZK_OK is COMPLETED, CUZK_ERR_CANCELLED is CANCELLED, and any other is FAILED */
    bool is_lost;                   /* a PoSt that was cancelled because its last caller left */
    const char *message;            /* empty on success */
    const uint8_t *proof;           /* verified: every partition's in order, or their aggregate */
    size_t proof_bytes;             /* 0 on failure */
    uint64_t bus_bytes, disk_bytes; /* what its steps moved to a GPU, and read of the key's file */
    double total_seconds;
    double stage_seconds[CUZK_STAGES]; /* partitions' times are added up, so the sum can pass total_seconds */
} cuzk_result;

/* Writes a job's last line in the log. */
void cuzk_result_log(const cuzk_result *result);

/* Keeps a result beyond the callback that showed it. It may outlive the engine. Returns `result`. */
const cuzk_result *cuzk_result_keep(const cuzk_result *result);

/* `result` may be null. */
void cuzk_result_release(const cuzk_result *result);

#endif
