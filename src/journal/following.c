/* From the engine's jobs to the book. */
#include "base/clock.h"
#include "base/number_list.h"
#include "engine/policy/terms.h"
#include "filecoin/encoding/bincode.h"
#include "journal/private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_SECTORS = 4096 };

typedef struct {
    cuzk_journal *journal;
    cuzk_submission submission; /* as it was given */
    char *sectors, *peer;
    bool has_begun;
    cuzk_job_facts facts;
    cuzk_entry *entry; /* the latest; null when out of memory */
} followed;

/* A PoSt's vanilla proof starts with its sector's number. Null when out of memory. */
static char *list_sectors(const cuzk_request *request) {
    uint64_t numbers[MAX_LISTED_SECTORS];
    size_t count = 0;
    const bool is_sealing = cuzk_is_sealing((cuzk_kind)request->proof_kind);
    if (is_sealing) numbers[count++] = request->sector_number;
    for (size_t i = 0; !is_sealing && i < request->vanilla_proof_count && count < MAX_LISTED_SECTORS; i++) {
        cuzk_bytes proof = request->vanilla_proofs[i];
        count += cuzk_bincode_read_u64(&proof, &numbers[count], "the sector number") == CUZK_OK;
    }
    return cuzk_number_list_text(numbers, count);
}

static void free_followed(followed *job) {
    if (job->submission.release) job->submission.release(job->submission.release_context);
    cuzk_entry_release(job->entry);
    free(job->sectors);
    free(job->peer);
    free(job);
}

/* Puts the job's facts in the book, in place of its earlier ones. It needs the lock. */
static void record(followed *job) {
    cuzk_journal *journal = job->journal;
    if (job->entry) cuzk_book_remove(&journal->book, job->entry);
    cuzk_entry_release(job->entry);
    job->entry = cuzk_entry_new(&job->facts);
    if (job->entry) cuzk_book_add(&journal->book, job->entry);
    cuzk_journal_wake_writer(journal);
}

/* A clock that is set back is followed, but two jobs in one moment are told apart. */
static int64_t choose_start(cuzk_journal *journal) {
    const int64_t now = llround(cuzk_wall_time() * 1e6), last = journal->last_start;
    return journal->last_start = now <= last && last - now < 1000000 ? last + 1 : now;
}

static void on_begun(void *context, const char *job_id) {
    followed *job = context;
    pthread_mutex_lock(&job->journal->lock);
    job->has_begun = true;
    job->facts.job_id = job_id;
    job->facts.started_microseconds = choose_start(job->journal);
    record(job);
    pthread_mutex_unlock(&job->journal->lock);
}

/* Whether a job's request is worth keeping is known only when it has ended. */
static void on_released(void *context) {
    followed *job = context;
    if (!job->has_begun) free_followed(job);
}

static cuzk_entry_state state_of(const cuzk_result *result) {
    if (result->status == CUZK_OK) return CUZK_ENTRY_COMPLETED;
    if (result->is_lost) return CUZK_ENTRY_LOST;
    return result->status == CUZK_ERR_CANCELLED ? CUZK_ENTRY_CANCELLED : CUZK_ENTRY_FAILED;
}

static void on_ended(void *context, const cuzk_result *result) {
    followed *job = context;
    cuzk_journal *journal = job->journal;
    cuzk_job_facts *facts = &job->facts;
    facts->state = state_of(result);
    facts->job_id = result->job_id;
    facts->circuit = result->circuit;
    facts->cause = result->message;
    facts->total_seconds = result->total_seconds;
    memcpy(facts->stage_seconds, result->stage_seconds, sizeof facts->stage_seconds);
    pthread_mutex_lock(&journal->lock);
    journal->lost[cuzk_kind_index(facts->kind)] += result->is_lost;
    record(job);
    pthread_mutex_unlock(&journal->lock);
    if (job->entry && cuzk_facts_are_of_failure(facts))
        cuzk_journal_save(journal, job->entry, &job->submission.request);
    free_followed(job);
}

void cuzk_journal_follow(cuzk_journal *journal, cuzk_submission *submission, const char *peer) {
    static const cuzk_job_observer observer = {on_begun, on_ended};
    const cuzk_request *request = &submission->request;
    followed *job = calloc(1, sizeof *job);
    if (!job) return; /* the proof matters more than its record */
    job->journal = journal;
    job->submission = *submission;
    job->sectors = list_sectors(request);
    job->peer = strdup(peer);
    job->facts = (cuzk_job_facts){.kind = (cuzk_kind)request->proof_kind,
                                  .state = CUZK_ENTRY_ACCEPTED,
                                  .registered_proof = request->registered_proof,
                                  .miner_id = request->miner_id,
                                  .total_seconds = -1,
                                  .circuit = "",
                                  .sectors = job->sectors ? job->sectors : "",
                                  .peer = job->peer ? job->peer : "",
                                  .cause = ""};
    submission->observer = &observer;
    submission->release = on_released;
    submission->release_context = job;
}

void cuzk_journal_add(cuzk_journal *journal, const cuzk_job_facts *facts) {
    followed job = {.journal = journal, .facts = *facts};
    pthread_mutex_lock(&journal->lock);
    job.facts.started_microseconds = choose_start(journal) - llround(facts->total_seconds * 1e6);
    journal->lost[cuzk_kind_index(facts->kind)] += facts->state == CUZK_ENTRY_LOST;
    record(&job);
    pthread_mutex_unlock(&journal->lock);
    cuzk_entry_release(job.entry);
}
