/* Everything at once, from several threads: mixed kinds, bursts, cancels, callers leaving, evictions and faults.
 * CUZK_SOAK_ROUNDS makes it longer. */
#include "engine/rig.h"
#include "support/scratch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CLIENTS = 3, BURSTS = 8, BURST_SIZE = 5 };

typedef struct {
    bool refused, left, cancelled;
} fate;

static fate fates[RIG_CALLS];
static atomic_int key_calls_open;

static unsigned below(unsigned *seed, unsigned bound) {
    return (unsigned)rand_r(seed) % bound;
}

static cuzk_circuit_id any_circuit(unsigned *seed) {
    const cuzk_circuit_id circuits[] = {SMALL_POREP, SMALL_POREP, SNAP, SNAP, WINDOW, WINDOW, WINNING, WINNING, POREP};
    return circuits[below(seed, CUZK_COUNT_OF(circuits))];
}

static unsigned any_quirks(unsigned *seed, cuzk_circuit_id circuit) {
    const unsigned fault = below(seed, 10) ? 0 : 1u << below(seed, 4);
    if (circuit.kind != CUZK_KIND_POREP || below(seed, 4)) return fault;
    return fault | QUIRK_MANY_PARTITIONS | (circuit.size == CUZK_SIZE_2K && below(seed, 2) ? QUIRK_AGGREGATE : 0);
}

static void count_key_answer(void *context, const cuzk_key_outcome *outcome) {
    (void)context, (void)outcome;
    key_calls_open--;
}

static void disturb(unsigned *seed, const call *target) {
    fate *target_fate = &fates[target - rig.calls];
    fake_device *gpu = &rig.gpus[below(seed, rig.gpu_count)];
    const unsigned choice = below(seed, 16);
    if (choice < 2) {
        target_fate->cancelled = cuzk_engine_cancel(rig.engine, target->id) >= CUZK_CANCEL_QUEUED;
    } else if (choice < 4) {
        target_fate->left = cuzk_engine_leave(rig.engine, target->receipt.ticket);
    } else if (choice < 8) {
        key_calls_open++;
        if ((choice == 4 ? cuzk_engine_preload : cuzk_engine_evict)(rig.engine, any_circuit(seed), count_key_answer,
                                                                    NULL) != CUZK_OK)
            abort();
    } else if (choice == 8) {
        gpu->flips = 1;
    } else if (choice == 9) {
        gpu->errors[below(seed, CALLS)] = 1;
    } else if (choice == 10 && below(seed, 3) == 0) {
        gpu->rotten_keys = 1;
    }
}

static void *run_client(void *argument) {
    unsigned *seed = argument;
    for (unsigned burst = 0; burst < BURSTS; burst++) {
        call *calls[BURST_SIZE];
        for (unsigned i = 0; i < BURST_SIZE; i++) {
            const cuzk_circuit_id circuit = any_circuit(seed);
            calls[i] = draft(circuit, any_quirks(seed, circuit));
            calls[i]->request.priority = below(seed, 4) ? 0 : (int)below(seed, 5);
            fates[calls[i] - rig.calls].refused = send_call(calls[i], true) == CUZK_ERR_BUSY;
        }
        for (unsigned i = 0; i < BURST_SIZE; i++) {
            usleep(below(seed, 10000));
            disturb(seed, calls[i]);
        }
        const call *awaited = calls[below(seed, BURST_SIZE)];
        const fate *awaited_fate = &fates[awaited - rig.calls];
        for (const double limit = cuzk_now() + 240; cuzk_now() < limit; usleep(1000))
            if (awaited->result || awaited_fate->refused || awaited_fate->left) break;
    }
    return NULL;
}

/* A job may fail only for something that was done to it. */
static void assert_answered_rightly(const call *asked) {
    const fate *its = &fates[asked - rig.calls];
    if (its->refused || its->left) {
        assert_null(asked->result);
        assert_int_equal(asked->releases, 1);
        return;
    }
    const cuzk_result *result = answer_to(asked);
    const uint64_t quirks = asked->request.miner_id & ~(uint64_t)QUIRKS_OF_FORM;
    if (its->cancelled)
        assert_failed(asked, CUZK_ERR_CANCELLED, "on request");
    else if (result->status == CUZK_ERR_DEVICE)
        assert_failed(asked, CUZK_ERR_DEVICE, strstr(result->message, "injected") ? "injected" : "did not verify");
    else if (quirks)
        assert_failed(asked, quirks <= QUIRK_BAD_OPENING ? CUZK_ERR_INPUT : CUZK_ERR_INTERNAL, "");
    else
        assert_proved(asked);
}

static void configure(unsigned round) {
    rig.gpu_count = 1 + round % 3;
    const cuzk_circuit_id circuits[] = {WINNING, POREP, SNAP, WINDOW, SMALL_POREP};
    const bool tight = round / 2 % 2;
    rig.settings.dev_keys = round % 2;
    rig.settings.params_dir = scratch_path("keys");
    for (unsigned i = 0; !rig.settings.dev_keys && i < CUZK_COUNT_OF(circuits); i++)
        install(circuits[i]);
    if (!rig.settings.dev_keys) install_srs(4);
    const uint64_t for_making = rig.settings.dev_keys ? 2 * making_bytes() + 2 * list_bytes() : 0;
    rig.vram_bytes = tight ? least_card(1, true) : card_for_lists(3, true, list_bytes());

    budget_for(circuits, tight ? 2 : 4, list_bytes() + for_making);
    rig.settings.max_queued_jobs = 24;
    rig.settings.eviction_min_idle_seconds = round % 3 ? 300 : 0.02;
    rig.settings.max_batch_size = 1 + (round % 3 == 1);
    rig.settings.max_batch_wait_seconds = 0.05;
    rig.settings.max_gpu_queue_depth = round % 4 == 2 ? 3 : 0;
    rig.settings.pipeline = round % 5 != 4;
    rig.settings.set_aside_seconds = 0.1;
    rig.settings.preload[cuzk_circuit_index(WINNING)] = true;
}

static void every_request_is_answered_and_nothing_is_left(void **state) {
    (void)state;
    static unsigned round;
    configure(round++);
    memset(fates, 0, sizeof fates);
    rig_launch();
    pthread_t clients[CLIENTS];
    unsigned seeds[CLIENTS];
    for (unsigned i = 0; i < CLIENTS; i++) {
        seeds[i] = round * CLIENTS + i;
        assert_int_equal(pthread_create(&clients[i], NULL, run_client, &seeds[i]), 0);
    }
    wait_until(look() && rig.call_count == CLIENTS * BURSTS * BURST_SIZE);
    for (unsigned i = 0; i < CLIENTS; i++)
        pthread_join(clients[i], NULL);
    wait_until(!key_calls_open && !look()->queue_depth && !rig.snapshot->running_jobs);

    unsigned accepted = 0;
    for (unsigned i = 0; i < rig.call_count; i++) {
        assert_answered_rightly(&rig.calls[i]);
        accepted += !fates[i].refused;
    }
    assert_idle();
    const cuzk_snapshot *end = look();
    assert_int_equal(end->total_completed + end->total_failed + end->total_cancelled, accepted);
    assert_true(end->total_completed > 0);
    assert_in_range(end->memory.peak_bytes, 1, end->memory.total_bytes);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        wait_until(key_call(cuzk_engine_evict, cuzk_circuit_at(i)).status == CUZK_OK);
    wait_until(look()->memory.used_bytes == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {rig_test(every_request_is_answered_and_nothing_is_left)};
    const char *rounds = getenv("CUZK_SOAK_ROUNDS");
    int failed = 0;
    for (long left = rounds ? strtol(rounds, NULL, 10) : 4; left > 0 && !failed; left--)
        failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed;
}
