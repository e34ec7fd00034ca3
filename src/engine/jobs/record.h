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
    size_t message_bytes;
    size_t inherited_id_length; /* if not 0, so much of its id is that of a failed job, and now means this one */
    cuzk_job_view view;
    uint8_t *proof; /* once decoded */
    size_t proof_bytes;
} cuzk_record;

/* Has one holder, who lets go with cuzk_result_release. Null when out of memory. */
cuzk_record *cuzk_record_new(cuzk_kind kind);

/* Sets the status, and for a failure the thread's message. */
void cuzk_record_conclude(cuzk_record *record, cuzk_status status);

enum { CUZK_SHORT_MESSAGE_BYTES = 1024 };

/* A copy of a failed job's record, with one holder and only the start of its message. Null when out of memory. */
cuzk_record *cuzk_record_abridge(const cuzk_record *record);

#endif
