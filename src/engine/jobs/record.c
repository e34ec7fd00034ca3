#include "engine/jobs/record.h"

#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cuzk_record *cuzk_record_new(cuzk_kind kind) {
    static const cuzk_interval never = {-1, -1};
    cuzk_record *record = calloc(1, sizeof *record);
    if (!record) return NULL;
    atomic_init(&record->holders, 1);
    record->result = (cuzk_result){.kind = kind, .circuit = "", .message = ""};
    record->view = (cuzk_job_view){.kind = kind, .circuit = "", .life = never, .decode = never, .key = never};
    for (unsigned i = 0; i < CUZK_MAX_CLAIM_PARTITIONS; i++) {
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
        record->result.proof_bytes = record->proof_bytes;
        return;
    }
    record->message = strdup(cuzk_error_message());
    record->message_bytes = record->message ? strlen(record->message) : 0;
    record->result.message = record->message ? record->message : "out of memory";
}

cuzk_record *cuzk_record_abridge(const cuzk_record *record) {
    static const char ending[] = " [cut short]";
    const int kept = (int)cuzk_utf8_prefix(record->message, CUZK_SHORT_MESSAGE_BYTES - sizeof ending);
    cuzk_record *copy = cuzk_record_new(record->result.kind);
    if (!copy || asprintf(&copy->message, "%.*s%s", kept, record->message, ending) < 0) {
        free(copy);
        return NULL;
    }
    copy->result = record->result;
    copy->result.message = copy->message;
    copy->message_bytes = strlen(copy->message);
    copy->inherited_id_length = record->inherited_id_length;
    copy->view = record->view;
    copy->older = record->older;
    return copy;
}

const cuzk_result *cuzk_result_keep(const cuzk_result *result) {
    atomic_fetch_add(&((cuzk_record *)result)->holders, 1);
    return result;
}

void cuzk_result_release(const cuzk_result *result) {
    cuzk_record *record = (cuzk_record *)result;
    if (!record || atomic_fetch_sub(&record->holders, 1) > 1) return;
    free(record->message);
    free(record->proof);
    free(record);
}
