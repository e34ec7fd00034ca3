/* No proof leaves unverified. When one fails, the cause is sought in this order: the witness, the device, the key. */
#include "base/log.h"
#include "engine/jobs/private.h"
#include "r1cs/rows.h"

#include <string.h>

enum { RELOAD_AFTER = 2, GIVE_UP_AFTER = 3 }; /* failures in a row */

/* The witness was sound when it was built, so a fault here is the host's or ours, and no retry would help. */
static cuzk_status check_witness_unlocked(const cuzk_workers *workers, const cuzk_circuit *circuit,
                                          const cuzk_witness *witness, const cuzk_fr *inputs, size_t input_count) {
    static const char verdict[] = "the proof did not verify, and the fault is in the witness, not the device";
    uint32_t row;
    CUZK_TRY(cuzk_first_broken_row(workers, &row, circuit, witness));
    if (row != CUZK_NO_ROW) return CUZK_FAIL(CUZK_ERR_INTERNAL, "%s: row %u is broken", verdict, row);
    if (memcmp(witness->wides + 1, inputs, input_count * sizeof *inputs) != 0)
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "%s: its public inputs are not the request's", verdict);
    return CUZK_OK;
}

static cuzk_status judge_unlocking(cuzk_engine *engine, bool *accepted, cuzk_partition *partition) {
    cuzk_job *job = partition->job;
    const cuzk_circuit *circuit = cuzk_keys_circuit(engine, job->circuit);
    const cuzk_vk *vk = cuzk_keys_vk(engine, job->circuit);
    uint8_t *proof = job->record->proof + partition->index * CUZK_PROOF_BYTES;
    size_t count;
    const cuzk_fr *inputs = engine->workload->inputs(job->claim, partition->index, &count);
    const cuzk_workers in_line = cuzk_job_workers(engine, job, partition->index);
    cuzk_workers at_once = in_line;
    if (at_once.rank > CUZK_RANK_SERVICE) at_once.rank = CUZK_RANK_SERVICE;

    cuzk_unlock(engine);
    cuzk_status status = cuzk_proof_finish(vk, proof, &partition->sums, &partition->quotient);
    if (status == CUZK_OK) status = cuzk_proof_verify(&at_once, vk, accepted, proof, inputs, count);
    if (status == CUZK_OK && !*accepted && !partition->failures)
        status = check_witness_unlocked(&in_line, circuit, &partition->witness, inputs, count);
    cuzk_lock(engine);
    return status;
}

/* One bad pass is one failure, however many partitions it spoils. A device's copy of the key is reloaded before it is
 * set aside, even if the retries all succeed elsewhere. */
static void blame(cuzk_engine *engine, const cuzk_partition *partition) {
    cuzk_engine_device *device = &engine->devices[partition->device];
    if (device->blamed_pass >= partition->pass) return;
    device->blamed_pass = partition->pass;
    if (device->strikes + 1 == RELOAD_AFTER)
        cuzk_keys_distrust_copy(engine, partition->job->circuit, partition->device, partition->key_generation);
    cuzk_device_failed(device, CUZK_ERR_DEVICE);
}

static void retry(cuzk_engine *engine, cuzk_partition *partition) {
    cuzk_job *job = partition->job;
    cuzk_engine_device *device = &engine->devices[partition->device];
    partition->failures++;
    partition->failed_devices |= CUZK_MASK(device->index);
    cuzk_error_set("partition %u did not verify on device %u (%s), though its witness is sound", partition->index,
                   device->index, device->backend->name);
    blame(engine, partition);

    if (partition->failures == GIVE_UP_AFTER) {
        cuzk_job_end(engine, job,
                     CUZK_FAIL(CUZK_ERR_DEVICE,
                               "%s, in %d tries and with the key reloaded: the device or the key file is at fault",
                               cuzk_error_message(), GIVE_UP_AFTER));
        return;
    }
    const bool reloads = partition->failures == RELOAD_AFTER;
    cuzk_log(CUZK_LOG_WARN, cuzk_job_id(job), "%s; %s", cuzk_error_message(),
             reloads ? "reloading the key" : "trying again");
    if (reloads) {
        cuzk_keys_distrust(engine, job->circuit, partition->key_generation);
        partition->failed_devices = 0;
    }
    engine->history.retries++;
}

/* Nothing but a proof checks that a derived file has the right points, so it is suspected before the device. */
static bool blame_derived_file(cuzk_engine *engine, const cuzk_partition *partition) {
    cuzk_error_set("a proof that was made with it did not verify");
    const bool blamed = cuzk_keys_fall_back(engine, partition->job->circuit, partition->key_generation);
    engine->history.retries += blamed;
    return blamed;
}

static void check_task(cuzk_engine *engine, void *subject) {
    cuzk_partition *partition = subject;
    cuzk_job *job = partition->job;
    cuzk_engine_device *device = &engine->devices[partition->device];
    bool accepted = false;
    const cuzk_status status = judge_unlocking(engine, &accepted, partition);
    cuzk_partition_finish(engine, partition, CUZK_STAGE_VERIFY);
    cuzk_partition_set_phase(engine, partition, status == CUZK_OK && accepted ? CUZK_PHASE_DONE : CUZK_PHASE_BUILT);
    if (status != CUZK_OK) {
        cuzk_job_end(engine, job, CUZK_FAIL_WITHIN(status, "partition %u", partition->index));
    } else if (!accepted) {
        if (!job->ended && !blame_derived_file(engine, partition)) retry(engine, partition);
    } else {
        device->partitions_proved += !job->warm_up_for;
        if (device->blamed_pass < partition->pass) cuzk_device_succeeded(device);
        if (cuzk_job_count(job, CUZK_PHASE_DONE) < job->partition_count) return;
        if (job->parent)
            cuzk_subjob_finish(engine, job);
        else
            cuzk_job_end(engine, job, CUZK_OK);
    }
}

void cuzk_checking_start(cuzk_engine *engine, cuzk_partition *partition) {
    cuzk_partition_begin(engine, partition, CUZK_PHASE_VERIFYING, CUZK_STAGE_VERIFY);
    cuzk_task_post(&engine->tasks, &partition->task, check_task, partition);
}
