/* No proof leaves unverified. When one fails, the cause is sought in this order: the witness, the device, the key. */
#include "base/log.h"
#include "engine/core.h"
#include "r1cs/rows.h"

#include <string.h>

enum { RELOAD_AFTER = 2, GIVE_UP_AFTER = 3 }; /* failures in a row */

/* The witness was sound when it was built, so a fault here is the host's or ours, and no retry would help. */
static cuzk_status check_witness(const cuzk_workers *workers, const cuzk_circuit *circuit, const cuzk_witness *witness,
                                 const cuzk_fr *inputs, size_t input_count) {
    static const char verdict[] = "the proof did not verify, and the fault is in the witness, not the device";
    uint32_t row;
    CUZK_TRY(cuzk_first_broken_row(workers, &row, circuit, witness));
    if (row != CUZK_NO_ROW) return CUZK_FAIL(CUZK_ERR_INTERNAL, "%s: row %u is broken", verdict, row);
    if (memcmp(witness->wides + 1, inputs, input_count * sizeof *inputs) != 0)
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "%s: its public inputs are not the request's", verdict);
    return CUZK_OK;
}

/* Runs with no lock. */
static cuzk_status judge(const cuzk_engine *engine, bool *accepted, cuzk_partition *partition) {
    cuzk_job *job = partition->job;
    const cuzk_entry *entry = &engine->entries[job->circuit];
    uint8_t *proof = job->record->proof + partition->index * CUZK_PROOF_BYTES;
    size_t count;
    const cuzk_fr *inputs = engine->workload->inputs(job->claim, partition->index, &count);
    const cuzk_workers in_line = cuzk_job_workers(engine, job, partition->index);
    cuzk_workers at_once = in_line;
    if (at_once.rank > CUZK_RANK_SERVICE) at_once.rank = CUZK_RANK_SERVICE;

    CUZK_TRY(cuzk_proof_finish(entry->vk, proof, &partition->sums, &partition->quotient));
    CUZK_TRY(cuzk_proof_verify(&at_once, entry->vk, accepted, proof, inputs, count));
    if (*accepted || partition->failures) return CUZK_OK;
    return check_witness(&in_line, entry->circuit, &partition->witness, inputs, count);
}

/* The key that a partition was proved with, or null if it has gone since. */
static cuzk_slot *key_used(cuzk_engine *engine, const cuzk_partition *partition, unsigned device) {
    cuzk_slot *slot = &engine->entries[partition->job->circuit].slots[device];
    const bool loaded = slot->state == CUZK_SLOT_READY || slot->state == CUZK_SLOT_MOVING;
    return loaded && slot->generation <= partition->key_generation ? slot : NULL;
}

static void reload_keys(cuzk_engine *engine, cuzk_partition *partition) {
    for (unsigned i = 0; i < engine->station_count; i++) {
        cuzk_slot *slot = key_used(engine, partition, i);
        if (slot && (partition->failed_devices & cuzk_mask_of(i))) slot->stale = true;
    }
    partition->failed_devices = 0;
}

/* One bad pass is one failure, however many partitions it spoils. A key is reloaded before its device is set aside,
 * even if the retries all succeed elsewhere. */
static void blame(cuzk_engine *engine, const cuzk_partition *partition) {
    cuzk_station *station = &engine->stations[partition->device];
    if (station->blamed_pass >= partition->pass) return;
    station->blamed_pass = partition->pass;
    cuzk_slot *slot = key_used(engine, partition, partition->device);
    if (slot && station->strikes + 1 == RELOAD_AFTER) slot->stale = true;
    cuzk_device_failed(station, CUZK_ERR_DEVICE);
}

static void retry(cuzk_engine *engine, cuzk_partition *partition) {
    cuzk_job *job = partition->job;
    cuzk_station *station = &engine->stations[partition->device];
    partition->failures++;
    partition->failed_devices |= cuzk_mask_of(station->index);
    cuzk_error_set("partition %u did not verify on device %u (%s), though its witness is sound", partition->index,
                   station->index, station->device->name);
    blame(engine, partition);

    if (partition->failures == GIVE_UP_AFTER) {
        cuzk_job_end(job, CUZK_FAIL(CUZK_ERR_DEVICE,
                                    "%s, in %d tries and with the key reloaded: the device or the key file is at fault",
                                    cuzk_error_message(), GIVE_UP_AFTER));
        return;
    }
    const bool reloads = partition->failures == RELOAD_AFTER;
    cuzk_log(CUZK_LOG_WARN, cuzk_job_id(job), "%s; %s", cuzk_error_message(),
             reloads ? "reloading the key" : "trying again");
    if (reloads) reload_keys(engine, partition);
    engine->history.retries++;
}

static void check(cuzk_engine *engine, void *subject) {
    cuzk_partition *partition = subject;
    cuzk_job *job = partition->job;
    cuzk_station *station = &engine->stations[partition->device];
    bool accepted = false;
    cuzk_unlock(engine);
    const cuzk_status status = judge(engine, &accepted, partition);
    cuzk_lock(engine);
    cuzk_partition_finish(engine, partition, CUZK_STAGE_VERIFY);
    partition->phase = status == CUZK_OK && accepted ? CUZK_PHASE_DONE : CUZK_PHASE_BUILT;
    if (status != CUZK_OK) {
        cuzk_job_end(job, CUZK_FAIL_WITHIN(status, "partition %u", partition->index));
    } else if (!accepted) {
        if (!job->ended) retry(engine, partition);
    } else {
        station->partitions_proved += !job->warm_up_for;
        if (station->blamed_pass < partition->pass) cuzk_device_succeeded(station);
        if (cuzk_job_count(job, CUZK_PHASE_DONE, CUZK_PHASE_DONE) == job->partition_count) cuzk_job_end(job, CUZK_OK);
    }
}

void cuzk_checking_start(cuzk_engine *engine, cuzk_partition *partition) {
    cuzk_partition_begin(engine, partition, CUZK_PHASE_VERIFYING, CUZK_STAGE_VERIFY);
    cuzk_crew_post(&engine->crew, &partition->errand, check, partition);
}
