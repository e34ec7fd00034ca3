/* What is kept of a job after it ends. It is made with the job, so that ending one cannot fail. */
#ifndef CUZK_ENGINE_JOBS_RECORD_H
#define CUZK_ENGINE_JOBS_RECORD_H

#include "engine/snapshot.h"
#include "groth16/proof.h"

#include <stdatomic.h>

typedef struct cuzk_record {
    cuzk_result result; /* first, so that a result leads to its record */
    atomic_uint holders;
    struct cuzk_record *older;
    char *message;
    cuzk_job_view view;
    uint8_t proof[CUZK_MAX_PARTITIONS * CUZK_PROOF_BYTES];
} cuzk_record;

/* Has one holder, who lets go with cuzk_result_release. Null when out of memory. */
cuzk_record *cuzk_record_new(cuzk_kind kind);

/* Sets the status, and for a failure the thread's message. */
void cuzk_record_conclude(cuzk_record *record, cuzk_status status);

#endif
