/* Our own client against a daemon in this process. */
#include "support/check.h"

#include "base/numbers.h"
#include "filecoin/request_file.h"
#include "grpc/client.h"
#include "server/daemon.h"
#include "support/scratch.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define STATUS(name) CUZK__V1__AWAIT_PROOF_RESPONSE__STATUS__##name

static cuzk_config config;
static pthread_t daemon_thread;
static cuzk_status daemon_status;
static cuzk_client *client;

static void *run_daemon(void *unused) {
    (void)unused;
    daemon_status = cuzk_daemon_run(&config, &(cuzk_daemon_hooks){.open_devices = cuzk_devices_open});
    return NULL;
}

static cuzk_status ask_status(void) {
    Cuzk__V1__GetStatusResponse *response;
    const cuzk_status status = cuzk_client_status(client, &response);
    cuzk_client_release(response);
    return status;
}

static void start_daemon(void) {
    assert_int_equal(pthread_create(&daemon_thread, NULL, run_daemon, NULL), 0);
    for (unsigned tries = 0; tries < 6000 && ask_status() != CUZK_OK; tries++)
        usleep(10000);
    assert_ok(ask_status());
}

static void stop_daemon(void) {
    kill(getpid(), SIGTERM);
    pthread_join(daemon_thread, NULL);
    assert_int_equal(daemon_status, CUZK_OK);
}

static int set_up(void **state) {
    scratch_make(state);
    unsetenv("NOTIFY_SOCKET");
    cuzk_config_defaults(&config);
    assert_ok(cuzk_config_set(&config, "daemon.listen", scratch_path("cuzk.sock")));
    assert_ok(cuzk_config_set(&config, "gpus.backend", "cpu"));
    assert_ok(cuzk_config_set(&config, "srs.dev_keys", "1"));
    assert_ok(cuzk_client_new(&client, scratch_path("cuzk.sock")));
    return 0;
}

static int tear_down(void **state) {
    cuzk_client_free(client);
    return scratch_remove(state);
}

static void check_jobs(const cuzk_request *request) {
    Cuzk__V1__AwaitProofResponse *result;
    assert_ok(cuzk_client_prove(client, &result, request));
    assert_int_equal(result->status, STATUS(COMPLETED));
    assert_int_equal(result->proof.len, 192);
    cuzk_client_release(result);

    cuzk_request damaged = *request;
    damaged.request_id = "damaged";
    damaged.randomness.length = 31;
    Cuzk__V1__SubmitProofResponse *receipt;
    assert_ok(cuzk_client_submit(client, &receipt, &damaged));
    assert_ok(cuzk_client_await(client, &result, receipt->job_id, 0));
    assert_int_equal(result->status, STATUS(FAILED));
    assert_non_null(strstr(result->error_message, "randomness"));
    cuzk_client_release(result);

    Cuzk__V1__CancelProofResponse *cancelled;
    assert_ok(cuzk_client_cancel(client, &cancelled, receipt->job_id));
    assert_false(cancelled->was_running);
    cuzk_client_release(cancelled);
    cuzk_client_release(receipt);
}

static void all_eight_calls_work(void **state) {
    (void)state;
    start_daemon();
    Cuzk__V1__PreloadSrsResponse *loaded;
    assert_ok(cuzk_client_preload(client, &loaded, "wpost-2k"));
    assert_false(loaded->already_loaded);
    cuzk_client_release(loaded);

    cuzk_owned_request file;
    assert_ok(cuzk_request_file_read(&file, "tests/data/requests/wpost-2k.json", NULL));
    check_jobs(&file.request);
    cuzk_owned_request_free(&file);

    Cuzk__V1__GetMetricsResponse *metrics;
    assert_ok(cuzk_client_metrics(client, &metrics));
    assert_non_null(strstr(metrics->prometheus_text, "\ncuzk_proofs_completed_total 1\n"));
    cuzk_client_release(metrics);

    Cuzk__V1__EvictSrsResponse *evicted;
    assert_ok(cuzk_client_evict(client, &evicted, "wpost-2k"));
    assert_true(evicted->was_loaded && evicted->freed_bytes > 0);
    cuzk_client_release(evicted);
    assert_fails(cuzk_client_evict(client, &evicted, "100% é+"), CUZK_ERR_INPUT, "100% é+");
    stop_daemon();
}

static void a_refusal_arrives_in_mid_upload(void **state) {
    (void)state;
    assert_ok(cuzk_config_set(&config, "scheduler.max_queued_bytes", "8MiB"));
    start_daemon();
    uint8_t *payload = calloc(32, CUZK_MIB);
    const cuzk_request request = {.request_id = "", .proof_kind = 1, .vanilla_proof = {payload, 32 * CUZK_MIB}};
    Cuzk__V1__AwaitProofResponse *result;
    assert_fails(cuzk_client_prove(client, &result, &request), CUZK_ERR_BUSY, "MiB");
    free(payload);
    assert_ok(ask_status());
    stop_daemon();
}

static void a_client_outlives_a_restart(void **state) {
    (void)state;
    assert_fails(ask_status(), CUZK_ERR_UNAVAILABLE, "cannot connect to unix:///");
    for (unsigned run = 0; run < 2; run++) {
        start_daemon();
        stop_daemon();
    }
    assert_fails(ask_status(), CUZK_ERR_UNAVAILABLE, "cannot connect");
}

static void a_silent_server_times_out(void **state) {
    (void)state;
    const struct sockaddr_un name = cuzk_address_unix(&config.listen);
    const int silent = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_true(silent >= 0 && bind(silent, (const struct sockaddr *)&name, sizeof name) == 0 &&
                listen(silent, 1) == 0);
    cuzk_client_set_timeout(client, 0.05);
    assert_fails(ask_status(), CUZK_ERR_TIMEOUT, "no answer");
    close(silent);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(all_eight_calls_work, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_refusal_arrives_in_mid_upload, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_client_outlives_a_restart, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_silent_server_times_out, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
