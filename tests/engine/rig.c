#include "engine/rig.h"

#include "base/log.h"
#include "groth16/proof.h"
#include "groth16/setup.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

test_rig rig;

static const cuzk_workers alone;

/* These two are slow to make, so a program's tests share them. */
static cuzk_device *cpu;
static cuzk_vk *vk;

int rig_set_up(void **state) {
    cuzk_log_configure(getenv("CUZK_TEST_LOG") ? CUZK_LOG_DEBUG : CUZK_LOG_OFF, CUZK_LOG_TEXT, NULL);
    if (!cpu) {
        assert_ok(cuzk_cpu_open(&cpu, &(cuzk_device_options){0}));
        assert_ok(cuzk_setup_vk(&(cuzk_run){0}, cpu, &vk, toy_shared_circuit(), RIG_SEED));
    }
    memset(&rig, 0, sizeof rig);
    memset(&toy, 0, sizeof toy);
    rig.cpu = cpu;
    rig.gpu_count = 1;
    rig.vram_bytes = 4 * CUZK_GIB;
    rig.settings = cuzk_engine_defaults();
    rig.settings.dev_keys = rig.settings.allow_dev_params = true;
    rig.settings.dev_seed = RIG_SEED;
    rig.settings.derived = false;
    rig.settings.threads = 2;
    rig.settings.workload = &toy_workload;
    return scratch_make(state);
}

static void note_event(void *context, cuzk_engine_event event) {
    (void)context;
    rig.events[event]++;
}

void rig_launch(void) {
    cuzk_devices devices = {.count = rig.gpu_count};
    for (unsigned i = 0; i < rig.gpu_count; i++) {
        if (!rig.gpus[i].cpu) fake_device_init(&rig.gpus[i], cpu, (int)i, rig.vram_bytes);
        devices.at[i] = &rig.gpus[i].base;
    }
    assert_ok(cuzk_engine_new(&rig.engine, &rig.settings, &devices, &(cuzk_engine_listener){note_event, NULL}));
}

void rig_start(void) {
    rig_launch();
    cuzk_engine_wait_ready(rig.engine);
}

void rig_stop(void) {
    toy.compiles.closed = false;
    for (fake_device *gpu = rig.gpus; gpu < rig.gpus + RIG_GPUS; gpu++)
        gpu->main_loads.closed = gpu->urgent_steps.closed = gpu->pins.closed = gpu->polls.closed = gpu->hangs = false;
    cuzk_engine_free(rig.engine);
    rig.engine = NULL;
    assert_int_equal(toy.claims, 0);
    int host_blocks = 0;
    for (unsigned i = 0; i < RIG_GPUS; i++) {
        assert_false(rig.gpus[i].misused);
        assert_int_equal(rig.gpus[i].keys, 0);
        assert_int_equal(rig.gpus[i].vram_used, 0);
        host_blocks += rig.gpus[i].host_blocks;
    }
    assert_int_equal(host_blocks, 0);
    memset(rig.gpus, 0, sizeof rig.gpus);
}

int rig_tear_down(void **state) {
    rig_stop();
    for (unsigned i = 0; i < rig.call_count; i++) {
        assert_in_range(rig.calls[i].answers, 0, 1);
        if (rig.calls[i].receipt.job_id[0]) assert_int_equal(rig.calls[i].releases, 1);
        cuzk_result_release(rig.calls[i].result);
    }
    free(rig.snapshot);
    return scratch_remove(state);
}

const cuzk_snapshot *look(void) {
    free(rig.snapshot);
    rig.snapshot = NULL;
    assert_ok(cuzk_engine_snapshot(rig.engine, &rig.snapshot));
    return rig.snapshot;
}

const cuzk_job_view *job_view(const call *asked) {
    const cuzk_snapshot *snapshot = look();
    size_t i = 0;
    while (i < snapshot->job_count && strcmp(snapshot->jobs[i].job_id, asked->receipt.job_id) != 0)
        i++;
    assert_true(i < snapshot->job_count);
    return &snapshot->jobs[i];
}

const cuzk_key_view *key_view(cuzk_circuit_id circuit) {
    static const cuzk_key_view absent = {.circuit = "", .tier = CUZK_TIER_COLD};
    const cuzk_snapshot *snapshot = look();
    for (unsigned i = 0; i < snapshot->key_count; i++)
        if (strcmp(snapshot->keys[i].circuit, cuzk_circuit_describe(circuit)->name) == 0) return &snapshot->keys[i];
    return &absent;
}

const cuzk_fault *fault_of(const char *subject) {
    const cuzk_health *health = &look()->health;
    for (unsigned i = 0; i < health->fault_count; i++)
        if (strcmp(health->faults[i].subject, subject) == 0) return &health->faults[i];
    return NULL;
}

void assert_unready(const char *subject, cuzk_fault_kind kind, const char *text) {
    const cuzk_fault *fault = NULL;
    wait_until((fault = fault_of(subject)) && strstr(fault->message, text) &&
               rig.snapshot->state == CUZK_ENGINE_UNREADY);
    assert_int_equal(fault->kind, kind);
}

void assert_recovers(void) {
    wait_until(look()->state == CUZK_ENGINE_READY);
    assert_int_equal(rig.snapshot->health.fault_count, 0);
}

cuzk_key_size size_of(cuzk_circuit_id id) {
    return cuzk_key_size_of(id, toy_shared_circuit(), CUZK_BACKEND_CUDA, false);
}

uint64_t list_bytes(void) {
    const cuzk_key_size size = size_of(WINDOW);
    return cuzk_list_total(&size.needs.lists);
}

uint64_t least_card(unsigned keys, bool with_winning) {
    const cuzk_needs needs = size_of(WINDOW).needs;
    const uint64_t workspace = needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST];
    const uint64_t for_winning = workspace + needs.key_vram_bytes + list_bytes();
    return CUZK_IDLE_VRAM_BYTES + workspace + keys * needs.key_vram_bytes + (with_winning ? for_winning : 0);
}

uint64_t card_for_lists(unsigned keys, bool with_winning, uint64_t bytes) {
    const cuzk_needs needs = size_of(WINDOW).needs;
    const uint64_t widening =
        needs.workspace_vram_bytes[CUZK_WORKSPACE_GOOD] - needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST];
    return least_card(keys, with_winning) + CUZK_VRAM_SLACK_BYTES + (1 + with_winning) * widening + bytes;
}

void budget_for(const cuzk_circuit_id *circuits, unsigned count, uint64_t more_bytes) {
    const cuzk_machine machine = {.backend = CUZK_BACKEND_CUDA, .device_count = rig.gpu_count};
    uint64_t bytes = rig.settings.max_queued_bytes = CUZK_MIB, for_steps[CUZK_LANES] = {0};
    for (unsigned i = 0; i < count; i++) {
        const cuzk_key_size size = size_of(circuits[i]);
        const cuzk_key_wish wish = {.size = &size, .from_seed = rig.settings.dev_keys};
        uint64_t *most = &for_steps[cuzk_lane_of(circuits[i].kind)];
        *most = cuzk_max(*most, cuzk_step_ram_bytes(&machine, &wish));
        bytes += size.circuit_bytes + cuzk_key_overhead_bytes(&machine, &size) + size.block_bytes;
    }
    rig.settings.budget_bytes = bytes + for_steps[CUZK_LANE_MAIN] + for_steps[CUZK_LANE_URGENT] + more_bytes;
}

uint64_t making_bytes(void) {
    cuzk_workers workers = {0};
    assert_ok(cuzk_pool_new(&workers.pool, rig.settings.threads));
    const uint64_t bytes = cuzk_setup_bytes(&workers, toy_shared_circuit());
    cuzk_pool_free(workers.pool);
    return bytes;
}

void assert_within_budget(void) {
    const cuzk_memory_view *memory = &look()->memory;
    assert_true(memory->peak_bytes <= memory->total_bytes);
    assert_int_equal(memory->used_bytes, memory->request_bytes + memory->witness_bytes + memory->key_bytes +
                                             memory->circuit_bytes + memory->workspace_bytes);
}

const char *key_path(cuzk_circuit_id circuit, const char *extension) {
    char name[256];
    snprintf(name, sizeof name, "keys/%s.%s", cuzk_circuit_describe(circuit)->key_stem, extension);
    return scratch_path(name);
}

void install_for(cuzk_circuit_id id, const cuzk_circuit *circuit, uint64_t seed) {
    mkdir(scratch_path("keys"), 0777);
    unlink(key_path(id, "params"));
    unlink(key_path(id, "vk"));
    assert_ok(cuzk_setup_files(&(cuzk_run){0}, cpu, circuit, seed, key_path(id, "params"), key_path(id, "vk")));
}

void install(cuzk_circuit_id id) {
    install_for(id, toy_shared_circuit(), RIG_SEED);
}

void install_srs(size_t proofs) {
    const cuzk_srs_path path = cuzk_srs_path_in(scratch_path("keys"));
    mkdir(scratch_path("keys"), 0777);
    unlink(path.text);
    assert_ok(cuzk_srs_generate_file(&alone, path.text, RIG_SEED, proofs));
}

void rig_start_two_with(cuzk_circuit_id circuit) {
    rig.gpu_count = 2;
    rig_start();
    assert_ok(cuzk_engine_load(rig.engine, circuit));
}

void rig_start_on_files(void) {
    rig.settings.dev_keys = false;
    rig.settings.params_dir = scratch_path("keys");
    rig_start();
}

call *draft(cuzk_circuit_id circuit, unsigned quirks) {
    const unsigned number = rig.call_count++;
    if (number >= RIG_CALLS) abort();
    call *asked = &rig.calls[number];
    snprintf(asked->id, sizeof asked->id, "job-%u", number);
    asked->request = (cuzk_request){.request_id = asked->id,
                                    .proof_kind = circuit.kind,
                                    .registered_proof = circuit.size,
                                    .sector_number = number + 1,
                                    .miner_id = quirks};
    return asked;
}

void take_answer(void *context, const cuzk_result *result) {
    call *asked = context;
    asked->answers++;
    asked->place = ++rig.answers;
    asked->result = cuzk_result_keep(result);
}

static void note_release(void *context) {
    ((call *)context)->releases++;
}

cuzk_status send_call(call *asked, bool waits) {
    const cuzk_submission submission = {.request = asked->request,
                                        .release = note_release,
                                        .release_context = asked,
                                        .done = waits ? take_answer : NULL,
                                        .done_context = asked};
    return cuzk_engine_submit(rig.engine, &asked->receipt, &submission);
}

call *submit(cuzk_circuit_id circuit, unsigned quirks) {
    call *asked = draft(circuit, quirks);
    assert_ok(send_call(asked, true));
    return asked;
}

const cuzk_result *answer_to(const call *asked) {
    wait_until(asked->result);
    return asked->result;
}

static void assert_partitions_verify(const cuzk_result *result, const cuzk_claim *claim) {
    const unsigned partitions = toy_workload.partitions(claim);
    assert_int_equal(result->proof_bytes, partitions * CUZK_PROOF_BYTES);
    for (unsigned i = 0; i < partitions; i++) {
        size_t count;
        const cuzk_fr *inputs = toy_workload.inputs(claim, i, &count);
        bool accepted = false;
        assert_ok(cuzk_proof_verify(&alone, vk, &accepted, result->proof + i * CUZK_PROOF_BYTES, inputs, count));
        assert_true(accepted);
    }
}

static void assert_aggregate_verifies(const cuzk_result *result, const cuzk_claim *claim) {
    const cuzk_snarkpack_statement statement = toy_statement(claim, vk);
    cuzk_srs *srs = NULL;
    bool accepted = false;
    assert_ok(cuzk_srs_generate(&alone, &srs, RIG_SEED, 2));
    assert_ok(cuzk_snarkpack_verify(&alone, &accepted, srs, &statement, result->proof, result->proof_bytes));
    assert_true(accepted);
    cuzk_srs_free(srs);
}

void assert_proved(const call *asked) {
    const cuzk_result *result = answer_to(asked);
    assert_string_equal(result->message, "");
    assert_int_equal(result->status, CUZK_OK);
    cuzk_request request = asked->request;
    request.miner_id &= QUIRKS_OF_FORM;
    cuzk_claim *claim = NULL;
    assert_ok(toy_workload.decode(&alone, &claim, &request));
    if (toy_workload.wants_aggregate(claim))
        assert_aggregate_verifies(result, claim);
    else
        assert_partitions_verify(result, claim);
    toy_workload.free(claim);
}

void assert_failed(const call *asked, cuzk_status status, const char *text) {
    const cuzk_result *result = answer_to(asked);
    assert_fails(CUZK_FAIL(result->status, "%s", result->message), status, text);
    assert_int_equal(result->proof_bytes, 0);
    assert_null(result->proof);
}

void assert_idle(void) {
    const cuzk_snapshot *now = look();
    assert_int_equal(now->queue_depth + now->running_jobs + now->stalled_jobs, 0);
    assert_int_equal(now->synthesis_active + now->witnesses_held + now->awaiting_device, 0);
    assert_int_equal(now->on_device + now->verifying, 0);
    assert_int_equal(now->memory.request_bytes + now->memory.witness_in_use_bytes, 0);
    for (unsigned i = 0; i < now->device_count; i++)
        assert_int_equal(now->devices[i].proving + now->devices[i].queued_partitions, 0);
    for (unsigned i = 0; i < now->key_count; i++)
        assert_int_equal(now->keys[i].users, 0);
}

typedef struct {
    cuzk_key_outcome outcome;
    atomic_bool answered;
} key_answer;

static void take_outcome(void *context, const cuzk_key_outcome *outcome) {
    static char message[1024];
    key_answer *answer = context;
    snprintf(message, sizeof message, "%s", outcome->message);
    answer->outcome = *outcome;
    answer->outcome.message = message;
    answer->answered = true;
}

cuzk_key_outcome key_call(cuzk_status (*function)(cuzk_engine *, cuzk_circuit_id, cuzk_key_done_fn, void *),
                          cuzk_circuit_id circuit) {
    key_answer answer = {0};
    assert_ok(function(rig.engine, circuit, take_outcome, &answer));
    wait_until(answer.answered);
    return answer.outcome;
}
