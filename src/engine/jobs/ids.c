/* Jobs' ids. An id that is taken gets a suffix. If the job that has it did not complete, the plain id comes to mean the
 * new job too, since a caller who sends an id again will ask after it by that id. */
#include "base/uuid.h"
#include "engine/jobs/private.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool answers_to(const cuzk_record *record, const char *id) {
    const size_t inherited = record->inherited_id_length;
    if (inherited && strlen(id) == inherited && memcmp(record->result.job_id, id, inherited) == 0) return true;
    return strcmp(record->result.job_id, id) == 0;
}

static void keep_later(cuzk_named *best, cuzk_named other) {
    if (!best->record || other.record->view.serial > best->record->view.serial) *best = other;
}

cuzk_named cuzk_name_look_up(cuzk_engine *engine, const char *id) {
    cuzk_named best = {0};
    for (cuzk_job *job = engine->jobs->queue; job; job = job->next)
        if (cuzk_job_is_requested(job) && answers_to(job->record, id))
            keep_later(&best, (cuzk_named){job->record, job});
    for (cuzk_record *record = engine->jobs->records; record; record = record->older)
        if (answers_to(record, id)) keep_later(&best, (cuzk_named){record, NULL});
    return best;
}

cuzk_status cuzk_name_choose(cuzk_engine *engine, cuzk_job_name *name, const char *request_id) {
    if (!*request_id) return cuzk_uuid_make(name->id);
    snprintf(name->id, sizeof name->id, "%s", request_id);
    const cuzk_record *holder = cuzk_name_look_up(engine, request_id).record;
    if (holder && holder->result.status != CUZK_OK) name->inherited_length = strlen(request_id);
    for (uint64_t suffix = engine->jobs->last_serial + 1; cuzk_name_look_up(engine, name->id).record; suffix++)
        snprintf(name->id, sizeof name->id, "%s.%" PRIu64, request_id, suffix);
    return CUZK_OK;
}
