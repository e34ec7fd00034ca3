/* A job's last line in the log. */
#include "base/log.h"
#include "engine/snapshot.h"

typedef struct {
    char text[512];
} log_fields;

static log_fields fields_of(const cuzk_result *result, const char *outcome) {
    log_fields fields = {""};
    FILE *out = fmemopen(fields.text, sizeof fields.text, "w");
    if (!out) return fields;
    fprintf(out, "\"outcome\":\"%s\",\"proof_kind\":\"%s\",", outcome, cuzk_engine_kind_name(result->kind));
    if (*result->circuit) fprintf(out, "\"circuit_id\":\"%s\",", result->circuit);
    fprintf(out, "\"total_secs\":%.6f,\"stage_secs\":{", result->total_seconds);
    for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
        fprintf(out, "%s\"%s\":%.6f", stage ? "," : "", cuzk_stage_name(stage), result->stage_seconds[stage]);
    fputs("},", out);
    fclose(out);
    return fields;
}

void cuzk_result_log(const cuzk_result *result) {
    const double *seconds = result->stage_seconds;
    const char *id = result->job_id;
    if (result->status == CUZK_OK)
        cuzk_log_with_fields(
            CUZK_LOG_INFO, id, fields_of(result, "completed").text,
            "%s proved in %.3f s: queue %.3f, decode %.3f, key %.3f, witness %.3f, quotient %.3f, sums %.3f, "
            "verify %.3f",
            result->circuit, result->total_seconds, seconds[CUZK_STAGE_QUEUE], seconds[CUZK_STAGE_DECODE],
            seconds[CUZK_STAGE_KEY], seconds[CUZK_STAGE_WITNESS], seconds[CUZK_STAGE_QUOTIENT],
            seconds[CUZK_STAGE_SUMS], seconds[CUZK_STAGE_VERIFY]);
    else if (result->is_lost)
        cuzk_log_with_fields(CUZK_LOG_ERROR, id, fields_of(result, "lost").text, "%s, after %.3f s", result->message,
                             result->total_seconds);
    else if (result->status == CUZK_ERR_CANCELLED)
        cuzk_log_with_fields(CUZK_LOG_INFO, id, fields_of(result, "cancelled").text, "%s", result->message);
    else
        cuzk_log_with_fields(CUZK_LOG_ERROR, id, fields_of(result, "failed").text, "failed: %s", result->message);
}
