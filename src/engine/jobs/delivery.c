/* Everything that calls back: ended jobs, answered key calls and events. One task does it, so it happens in order. */
#include "engine/jobs/private.h"

#include <stdlib.h>

enum { MAX_RECORDS = 1024, MAX_LONG_MESSAGE_BYTES = 2 << 20 };

/* A message that names every bad sector can be hundreds of kilobytes, so only the latest of those stay whole. */
static void abridge_old_messages(cuzk_engine *engine) {
    size_t long_bytes = 0;
    for (cuzk_record **link = &engine->jobs->records; *link; link = &(*link)->older) {
        cuzk_record *record = *link;
        if (record->message_bytes <= CUZK_SHORT_MESSAGE_BYTES) continue;
        long_bytes += record->message_bytes;
        cuzk_record *copy = long_bytes > MAX_LONG_MESSAGE_BYTES ? cuzk_record_abridge(record) : NULL;
        if (!copy) continue;
        *link = copy;
        cuzk_result_release(&record->result);
    }
}

void cuzk_records_expire(cuzk_engine *engine) {
    const double oldest = cuzk_engine_now(engine) - engine->settings.result_ttl_seconds;
    cuzk_record **link = &engine->jobs->records;
    for (unsigned kept = 0; *link && kept < MAX_RECORDS && (*link)->view.life.end > oldest; kept++)
        link = &(*link)->older;
    while (*link) {
        cuzk_record *record = *link;
        *link = record->older;
        cuzk_result_release(&record->result);
    }
}

static void close_record(cuzk_engine *engine, cuzk_job *job) {
    cuzk_record *record = job->record;
    cuzk_job_view *view = &record->view;
    const cuzk_status status = record->result.status;
    const double now = cuzk_engine_now(engine);
    view->life.end = now;
    view->stalled = false;
    view->state = status == CUZK_OK ? "completed" : status == CUZK_ERR_CANCELLED ? "cancelled" : "failed";
    for (unsigned i = 0; i < view->partition_count; i++)
        if (view->partitions[i].state != CUZK_PARTITION_DONE) view->partitions[i].state = CUZK_PARTITION_FAILED;
    record->result.total_seconds = now - job->arrival;
    if (job->warm_up_for) {
        cuzk_key_calls_warmed_up(job->warm_up_for, &record->result);
        return;
    }
    cuzk_history_add_result(&engine->history, &record->result, now);
    cuzk_result_keep(&record->result);
    record->older = engine->jobs->records;
    engine->jobs->records = record;
    cuzk_records_expire(engine);
    abridge_old_messages(engine);
}

/* All that the job held is given back before its callers hear of it. */
static void deliver_job_unlocking(cuzk_engine *engine, cuzk_job *job) {
    cuzk_job_set_obstacle(engine, job, CUZK_OBSTACLE_NONE);
    cuzk_job_task_begins(engine, job);
    cuzk_unlock(engine);
    engine->workload->free(job->claim);
    if (job->submission.release) job->submission.release(job->submission.release_context);
    cuzk_lock(engine);

    cuzk_job_dequeue(engine, job);
    cuzk_budget_refund(&engine->budget, CUZK_USE_REQUESTS, job->charged_bytes);
    cuzk_aggregating_forget(engine, job);
    close_record(engine, job);

    cuzk_unlock(engine);
    const cuzk_result *result = &job->record->result;
    if (!job->warm_up_for) cuzk_result_log(result);
    if (job->submission.observer) job->submission.observer->ended(job->submission.release_context, result);
    while (job->waiters) {
        cuzk_waiter *waiter = job->waiters;
        job->waiters = waiter->next;
        waiter->done(waiter->context, result);
        free(waiter);
    }
    cuzk_result_release(result);
    free(job);
    cuzk_lock(engine);
}

static void deliver_key_call_unlocking(cuzk_engine *engine, cuzk_key_call **link) {
    cuzk_key_call *call = *link;
    *link = call->next;
    cuzk_unlock(engine);
    if (call->done) call->done(call->context, &call->outcome);
    free(call->message);
    free(call);
    cuzk_lock(engine);
}

static void deliver_event_unlocking(cuzk_engine *engine, cuzk_engine_event event) {
    engine->events_due &= ~CUZK_MASK(event);
    cuzk_unlock(engine);
    if (engine->listener.notify) engine->listener.notify(engine->listener.context, event);
    cuzk_lock(engine);
}

static cuzk_job *job_due(const cuzk_engine *engine) {
    cuzk_job *job = engine->jobs->queue;
    while (job && !cuzk_job_is_due(job))
        job = job->next;
    return job;
}

static cuzk_key_call **key_call_due(cuzk_engine *engine) {
    cuzk_key_call **link = &engine->jobs->key_calls;
    while (*link && !(*link)->finished)
        link = &(*link)->next;
    return *link ? link : NULL;
}

static void deliver_task(cuzk_engine *engine, void *unused) {
    (void)unused;
    const cuzk_mask events = engine->events_due;
    cuzk_job *job = job_due(engine);
    cuzk_key_call **call = key_call_due(engine);
    if (events)
        deliver_event_unlocking(engine, (cuzk_engine_event)__builtin_ctz(events));
    else if (job && job->parent)
        cuzk_subjob_free(engine, job);
    else if (job)
        deliver_job_unlocking(engine, job);
    else if (call)
        deliver_key_call_unlocking(engine, call);
    engine->jobs->delivering = false;
}

void cuzk_advance_delivery(cuzk_engine *engine) {
    struct cuzk_jobs *jobs = engine->jobs;
    if (jobs->delivering) return;
    jobs->delivering = engine->events_due || job_due(engine) || key_call_due(engine);
    if (jobs->delivering) cuzk_task_post(&engine->tasks, &jobs->delivery_task, deliver_task, NULL);
}
