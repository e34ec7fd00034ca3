/* For tools that have only the gRPC socket: what neither Curio's protocol nor that of health checks has room for. */
#include "server/service.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/utf8.h"
#include "cuzk/watch/v1/watch.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_JOBS = 12, LISTED_FAILURES = 5 };

static void get_readiness(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)request;
    cuzk_health health;
    cuzk_engine_health(((cuzk_services *)context)->engine, &health);
    Cuzk__Watch__V1__Fault faults[CUZK_MAX_FAULTS], *fault_list[CUZK_MAX_FAULTS];
    for (unsigned i = 0; i < health.fault_count; i++) {
        fault_list[i] = &faults[i];
        cuzk__watch__v1__fault__init(&faults[i]);
        faults[i].cause = (char *)cuzk_fault_kind_name(health.faults[i].kind);
        faults[i].subject = health.faults[i].subject;
        faults[i].message = cuzk_utf8_mend(health.faults[i].message);
    }
    Cuzk__Watch__V1__GetReadinessResponse response = CUZK__WATCH__V1__GET_READINESS_RESPONSE__INIT;
    response.state = (char *)cuzk_engine_state_name(health.state);
    response.faults = fault_list;
    response.n_faults = health.fault_count;
    cuzk_call_reply(call, &response.base);
}

/* protobuf-c wants each list as an array of pointers. */
typedef struct {
    Cuzk__Watch__V1__GetSummaryResponse response;
    Cuzk__Watch__V1__Device devices[CUZK_MAX_DEVICES], *device_list[CUZK_MAX_DEVICES];
    Cuzk__Watch__V1__Job jobs[LISTED_JOBS], *job_list[LISTED_JOBS];
    Cuzk__Watch__V1__Failure failures[LISTED_FAILURES], *failure_list[LISTED_FAILURES];
    char failed_ids[LISTED_FAILURES][CUZK_JOB_ID_BYTES];
    cuzk_short_cause causes[LISTED_FAILURES];
} summary;

static void list_devices(summary *all, cuzk_snapshot *now) {
    all->response.devices = all->device_list;
    all->response.n_devices = now->device_count;
    for (unsigned i = 0; i < now->device_count; i++) {
        Cuzk__Watch__V1__Device *device = all->device_list[i] = &all->devices[i];
        cuzk__watch__v1__device__init(device);
        device->name = cuzk_utf8_mend(now->devices[i].name);
        device->health = (char *)now->devices[i].health;
        device->load = now->devices[i].load;
        device->vram_used_bytes = now->devices[i].vram_used_bytes;
        device->vram_total_bytes = now->devices[i].vram_total_bytes;
    }
}

static void list_jobs(summary *all, cuzk_snapshot *now, const char *state) {
    all->response.jobs = all->job_list;
    for (cuzk_job_view *view = now->jobs; view < now->jobs + now->job_count; view++) {
        if (strcmp(view->state, state) != 0) continue;
        if (all->response.n_jobs == LISTED_JOBS) {
            all->response.unlisted_jobs++;
            continue;
        }
        const size_t at = all->response.n_jobs++;
        Cuzk__Watch__V1__Job *job = all->job_list[at] = &all->jobs[at];
        cuzk__watch__v1__job__init(job);
        job->job_id = cuzk_utf8_mend(view->job_id);
        job->proof_kind = (char *)cuzk_engine_kind_name(view->kind);
        job->state = (char *)(view->stalled ? "stalled" : state);
        job->age_seconds = now->uptime_seconds - view->life.start;
        job->partitions_done = view->partitions_done;
        job->partitions = view->partition_count;
    }
}

static void list_failures(summary *all, const cuzk_entries *failures) {
    all->response.failures = all->failure_list;
    all->response.n_failures = failures->count;
    for (size_t i = 0; i < failures->count; i++) {
        const cuzk_job_facts *facts = &failures->at[i]->facts;
        Cuzk__Watch__V1__Failure *failure = all->failure_list[i] = &all->failures[i];
        cuzk__watch__v1__failure__init(failure);
        all->causes[i] = cuzk_short_cause_of(facts);
        snprintf(all->failed_ids[i], sizeof all->failed_ids[i], "%s", facts->job_id);
        failure->job_id = cuzk_utf8_mend(all->failed_ids[i]);
        failure->proof_kind = (char *)cuzk_engine_kind_name(facts->kind);
        failure->age_seconds = fmax(cuzk_wall_time() - cuzk_facts_time(facts), 0);
        failure->message = cuzk_utf8_mend(all->causes[i].text);
    }
}

static void reply_with_summary(cuzk_call *call, cuzk_snapshot *now, const cuzk_entries *failures) {
    summary all = {.response = CUZK__WATCH__V1__GET_SUMMARY_RESPONSE__INIT};
    all.response.version = CUZK_VERSION;
    list_devices(&all, now);
    list_jobs(&all, now, "running");
    list_jobs(&all, now, "queued");
    list_failures(&all, failures);
    cuzk_call_reply(call, &all.response.base);
}

static void get_summary(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)request;
    const cuzk_services *services = context;
    cuzk_snapshot *now = NULL;
    cuzk_entries failures = {0};
    cuzk_status status = cuzk_engine_snapshot(services->engine, &now);
    if (status == CUZK_OK) status = cuzk_journal_failures(services->journal, &failures, LISTED_FAILURES);
    if (status == CUZK_OK)
        reply_with_summary(call, now, &failures);
    else
        cuzk_call_fail(call, status);
    cuzk_entries_free(&failures);
    free(now);
}

static void reply_with_jobs(cuzk_call *call, char *text) {
    Cuzk__Watch__V1__ListJobsResponse response = CUZK__WATCH__V1__LIST_JOBS_RESPONSE__INIT;
    response.json = text;
    cuzk_call_reply(call, &response.base);
}

static void list_journal(void *services, cuzk_call *call, ProtobufCMessage *message) {
    const Cuzk__Watch__V1__ListJobsRequest *request = (Cuzk__Watch__V1__ListJobsRequest *)message;
    cuzk_job_query query = {
        .failed = request->failed, .within_seconds = fmax(request->within_seconds, 0), .limit = request->limit};
    const cuzk_status status = *request->kind ? cuzk_job_query_set_kind(&query, request->kind) : CUZK_OK;
    if (status == CUZK_OK)
        cuzk_answer_with_document(services, call, cuzk_document_jobs, &query, reply_with_jobs);
    else
        cuzk_call_fail(call, status);
}

cuzk_status cuzk_serve_watch(cuzk_grpc_server *server, cuzk_services *services) {
    static const cuzk_grpc_method methods[] = {
        {"/" CUZK_WATCH_SERVICE "/GetReadiness", .request_type = &cuzk__watch__v1__get_readiness_request__descriptor,
         .handle = get_readiness},
        {"/" CUZK_WATCH_SERVICE "/GetSummary", .request_type = &cuzk__watch__v1__get_summary_request__descriptor,
         .handle = get_summary},
        {"/" CUZK_WATCH_SERVICE "/ListJobs", .request_type = &cuzk__watch__v1__list_jobs_request__descriptor,
         .handle = list_journal, .lasts = true},
    };
    return cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), services);
}
