#include "engine/jobs/record.h"

#include <stdlib.h>
#include <string.h>

cuzk_record *cuzk_record_new(cuzk_kind kind) {
    static const cuzk_interval never = {-1, -1};
    cuzk_record *record = calloc(1, sizeof *record);
    if (!record) return NULL;
    atomic_init(&record->holders, 1);
    record->result = (cuzk_result){.kind = kind, .circuit = "", .message = ""};
    record->view = (cuzk_job_view){.kind = kind, .circuit = "", .life = never, .decode = never, .key = never};
    for (unsigned i = 0; i < CUZK_MAX_PARTITIONS; i++) {
        cuzk_partition_view *partition = &record->view.partitions[i];
        *partition = (cuzk_partition_view){.device = -1, .witness_seconds = -1, .device_seconds = -1};
        for (unsigned stage = 0; stage < CUZK_STAGES; stage++)
            partition->stages[stage] = never;
    }
    return record;
}

void cuzk_record_conclude(cuzk_record *record, cuzk_status status) {
    record->result.status = status;
    if (status == CUZK_OK) {
        record->result.proof = record->proof;
        record->result.proof_bytes = record->view.partition_count * CUZK_PROOF_BYTES;
        return;
    }
    record->message = strdup(cuzk_error_message());
    record->result.message = record->message ? record->message : "out of memory";
}

const cuzk_result *cuzk_result_keep(const cuzk_result *result) {
    atomic_fetch_add(&((cuzk_record *)result)->holders, 1);
    return result;
}

void cuzk_result_release(const cuzk_result *result) {
    cuzk_record *record = (cuzk_record *)result;
    if (!record || atomic_fetch_sub(&record->holders, 1) > 1) return;
    free(record->message);
    free(record);
}
