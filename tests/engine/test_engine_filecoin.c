/* Real requests on the real CPU device, and the opening of devices. */
#include "base/limits.h"
#include "engine/rig.h"
#include "filecoin/request_file.h"
#include "filecoin/sample.h"
#include "groth16/proof.h"
#include "support/scratch.h"

static void assert_valid(const cuzk_result *result, const cuzk_request *request) {
    const cuzk_workers alone = {0};
    cuzk_claim *claim = NULL;
    cuzk_vk *vk = NULL;
    assert_ok(cuzk_claim_decode(&alone, &claim, request));
    assert_ok(cuzk_engine_save_vk(rig.engine, cuzk_claim_circuit(claim), scratch_path("key.vk")));
    assert_ok(cuzk_vk_read(&alone, &vk, scratch_path("key.vk")));
    assert_int_equal(unlink(scratch_path("key.vk")), 0);
    size_t count;
    const cuzk_fr *inputs = cuzk_claim_inputs(claim, 0, &count);
    bool accepted = false;
    assert_int_equal(result->proof_bytes, CUZK_PROOF_BYTES);
    assert_ok(cuzk_proof_verify(&alone, vk, &accepted, result->proof, inputs, count));
    assert_true(accepted);
    cuzk_vk_free(vk);
    cuzk_claim_free(claim);
}

static void window_posts_are_proved_and_a_damaged_one_is_named(void **state) {
    (void)state;
    rig.settings.workload = NULL;
    assert_ok(cuzk_engine_new(&rig.engine, &rig.settings, &(cuzk_devices){{rig.cpu}, 1}, NULL));
    cuzk_owned_request owned;
    const cuzk_result *result = NULL;
    assert_ok(cuzk_request_file_read(&owned, "tests/data/requests/wpost-2k-short.json", NULL));
    assert_ok(cuzk_engine_prove(rig.engine, &result, &owned.request));
    assert_string_equal(result->circuit, "wpost-2k");
    assert_valid(result, &owned.request);
    cuzk_result_release(result);

    enum { A_SIBLING = 200 };
    ((uint8_t *)owned.request.vanilla_proofs[0].data)[A_SIBLING] ^= 1;
    assert_fails(cuzk_engine_prove(rig.engine, &result, &owned.request), CUZK_ERR_INPUT, "sector");
    assert_true(result->stage_seconds[CUZK_STAGE_QUOTIENT] == 0);
    cuzk_result_release(result);
    owned.request.randomness.length = 31;
    assert_fails(cuzk_engine_prove(rig.engine, &result, &owned.request), CUZK_ERR_INPUT, "randomness");
    cuzk_result_release(result);
    cuzk_owned_request_free(&owned);
    assert_idle();
}

static void a_burst_stays_within_the_budget(void **state) {
    (void)state;
    enum { JOBS = 6 };
    rig.settings.workload = NULL;
    rig.settings.budget_bytes = 160 * CUZK_MIB;
    assert_ok(cuzk_engine_new(&rig.engine, &rig.settings, &(cuzk_devices){{rig.cpu}, 1}, NULL));
    cuzk_owned_request samples[JOBS];
    for (unsigned i = 0; i < JOBS; i++) {
        const cuzk_circuit_id circuit = {CUZK_KIND_WINDOW_POST, CUZK_SIZE_2K};
        assert_ok(cuzk_sample_make(&(cuzk_workers){0}, &samples[i], circuit, i, 0));
        call *job = draft(circuit, 0);
        job->request = samples[i].request;
        job->request.request_id = "one-deadline";
        assert_ok(send_call(job, true));
    }
    for (unsigned i = 0; i < JOBS; i++) {
        assert_valid(answer_to(&rig.calls[i]), &samples[i].request);
        cuzk_owned_request_free(&samples[i]);
    }
    assert_in_range(look()->memory.peak_bytes, 1, rig.settings.budget_bytes);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    assert_in_range(cuzk_peak_rss_bytes(), 1, rig.settings.budget_bytes);
#endif
}

static void a_winning_sample_decodes_for_the_warm_up(void **state) {
    (void)state;
    const cuzk_workload *workload = cuzk_filecoin_workload();
    cuzk_claim *claim = NULL;
    assert_ok(workload->sample(&(cuzk_workers){0}, &claim, WINNING));
    assert_int_equal(cuzk_circuit_index(workload->circuit(claim)), cuzk_circuit_index(WINNING));
    workload->free(claim);
}

static void devices_are_opened_as_chosen(void **state) {
    (void)state;
    cuzk_device_settings settings = {0};
    cuzk_devices devices;
    assert_fails(cuzk_device_choice_parse(&settings.choice, "gpu"), CUZK_ERR_INPUT, "auto, cuda or cpu");
    assert_ok(cuzk_device_choice_parse(&settings.choice, "CPU"));
    assert_ok(cuzk_devices_open(&devices, &settings));
    assert_true(devices.count == 1 && devices.at[0]->backend == CUZK_BACKEND_CPU);
    cuzk_devices_close(&devices);

    int cards = 0;
    const bool has_gpu = cuzk_cuda_count(&cards) == CUZK_OK && cards > 0;
    settings = (cuzk_device_settings){.choice = CUZK_CHOOSE_CUDA, .ordinals = {cards}, .ordinal_count = 1};
    const cuzk_status status = cuzk_devices_open(&devices, &settings);
    assert_int_not_equal(status, CUZK_OK);
    assert_fails(status, status, has_gpu ? "there is no GPU" : "--device cpu");
    assert_ok(cuzk_devices_open(&devices, &(cuzk_device_settings){.choice = CUZK_CHOOSE_AUTO}));
    assert_int_equal(devices.at[0]->backend, has_gpu ? CUZK_BACKEND_CUDA : CUZK_BACKEND_CPU);
    cuzk_devices_close(&devices);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(window_posts_are_proved_and_a_damaged_one_is_named),
        rig_test(a_burst_stays_within_the_budget),
        rig_test(a_winning_sample_decodes_for_the_warm_up),
        rig_test(devices_are_opened_as_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
