/* The sums over a key, wherever its lists lie and however the work is interrupted. */
#include "device/known_key.h"
#include "device/random_circuit.h"
#include "support/toy_circuit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Like a PoRep, like a PoSt, one whose rows fill its domain, and one that the circuit builder made. */
enum { MOSTLY_BITS, ONLY_WIDES, FULL_DOMAIN, TOY, KEYS };
static known_key *keys[KEYS];

static known_key *new_random_key(const char *name, circuit_recipe recipe, size_t witness_count) {
    known_key *known = known_key_new(name, random_circuit_new(recipe), witness_count);
    known_key_invent_witnesses(known);
    known_key_find_sums(known);
    return known;
}

static known_key *new_toy_key(void) {
    cuzk_circuit *circuit;
    assert_ok(toy_circuit_new(&circuit, (toy_size){(unsigned)by_scale(1, 2, 19), (unsigned)by_scale(3, 8, 15), 1}));
    known_key *known = known_key_new("the toy circuit", circuit, CUZK_MAX_BATCH);
    for (size_t i = 0; i < CUZK_MAX_BATCH; i++)
        assert_ok(toy_witness_fill(&known->witnesses[i], circuit, i));
    known_key_find_sums(known);
    return known;
}

static const known_key *shared_key(size_t which) {
    const char *const names[] = {"a circuit of bits", "a circuit of wides", "a circuit that fills its domain"};
    const circuit_recipe recipes[] = {
        {(uint32_t)by_scale(900, 5000, 40000), 5, 98}, {(uint32_t)by_scale(200, 600, 9000), 13, 0}, {256, 3, 60}};
    if (!keys[which])
        keys[which] = which == TOY ? new_toy_key() : new_random_key(names[which], recipes[which], CUZK_MAX_BATCH);
    return keys[which];
}

int free_shared_keys(void **state) {
    (void)state;
    for (size_t i = 0; i < KEYS; i++)
        if (keys[i]) known_key_free(keys[i]);
    return 0;
}

static cuzk_device_key *load_resident(const known_key *known, cuzk_device *device, cuzk_lane lane) {
    return known_key_load(known, device, lane, 100, CUZK_WORKSPACE_BEST);
}

static void check_sums(const known_key *known, cuzk_device_key *key, size_t batch, const char *situation) {
    check_quotient_sum(known, key, &suite.run, 0, situation);
    check_witness_sums(known, key, &suite.run, 0, batch, situation);
}

static void check_on_new_device(const known_key *known, cuzk_device_options options, size_t batch) {
    cuzk_device *device = open_device(options);
    cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
    if (key) {
        check_sums(known, key, batch, "resident");
        device->ops->key_free(key);
    }
    device->ops->close(device);
}

void key_sums_take_every_batch_size(void **state) {
    (void)state;
    const size_t batches[] = {1, 2, 17, 10, 16, 20};
    cuzk_device *device = open_device((cuzk_device_options){0});
    for (size_t which = 0; which < KEYS; which++) {
        const known_key *known = shared_key(which);
        cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
        if (!key) continue;
        for (size_t witness = 0; witness < by_scale(2, QUOTIENT_WITNESSES, QUOTIENT_WITNESSES); witness++)
            check_quotient_sum(known, key, &suite.run, witness, "resident");
        const size_t tried = which == MOSTLY_BITS ? by_scale(3, 6, 6) : by_scale(1, 2, 6);
        for (size_t i = 0; i < tried; i++)
            check_witness_sums(known, key, &suite.run, 0, batches[i], "resident");
        check_witness_sums(known, key, &suite.run, 1, 1, "resident");
        check_witness_sums(known, key, &suite.run, 3, 1, "resident");

        cuzk_witness_sums sums[CUZK_MAX_BATCH];
        begin_case("an empty batch");
        expect(device->ops->witness_sums(key, &suite.run, sums, known->witnesses, 0) == CUZK_ERR_INPUT, "not refused");
        device->ops->key_free(key);
    }
    device->ops->close(device);
    end_test();
}

void key_sums_take_every_domain_size(void **state) {
    (void)state;
    cuzk_device *device = open_device((cuzk_device_options){0});
    for (unsigned log_size = 4; log_size <= by_scale(5, 11, 20); log_size += log_size < 13 ? 1 : 7) {
        char name[64];
        const uint32_t rows = (1U << log_size) - (log_size % 2 ? (1U << (log_size - 1)) - 1 : 1);
        snprintf(name, sizeof name, "a circuit of %u rows", rows);
        const size_t batch = log_size < 20 ? 2 : 10;
        known_key *known = new_random_key(name, (circuit_recipe){rows, log_size / 3, log_size < 20 ? 80 : 98}, batch);
        cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
        if (key) {
            check_sums(known, key, batch, "resident");
            if (log_size == 20 && known_key_move(key, 71)) check_all_sums(known, key, &suite.run, batch, "streamed");
            device->ops->key_free(key);
        }
        known_key_free(known);
    }
    device->ops->close(device);
    end_test();
}

void key_sums_take_any_options(void **state) {
    (void)state;
    for (size_t which = 0; which < by_scale(1, KEYS, KEYS); which++)
        check_on_new_device(shared_key(which), (cuzk_device_options){.portable = true}, by_scale(2, 3, 17));
    const size_t chunks[] = {100, 13, 63, 64, 65, 255, 256};
    for (size_t i = 0; i < by_scale(1, 4, CUZK_COUNT_OF(chunks)); i++)
        check_on_new_device(shared_key(FULL_DOMAIN), (cuzk_device_options){.max_chunk = chunks[i]}, 2);
    /* A GPU merges a short witness's equal scalars only under max_chunk. This one leaves the lists whole. */
    check_on_new_device(shared_key(ONLY_WIDES), (cuzk_device_options){.max_chunk = 1 << 18, .portable = true}, 4);
    const size_t long_chunks[] = {1000, 2048, 4097, 30000};
    for (size_t i = 0; i < by_scale(0, 1, CUZK_COUNT_OF(long_chunks)); i++) {
        const cuzk_device_options options = {.max_chunk = long_chunks[i], .portable = i % 2};
        check_on_new_device(shared_key(MOSTLY_BITS), options, 10);
        check_on_new_device(shared_key(ONLY_WIDES), options, 2);
    }
    end_test();
}

static uint64_t used_vram(cuzk_device *device) {
    uint64_t used = 0, unused;
    expect_ok(device->ops->memory(device, &used, &unused));
    return used;
}

static uint64_t total_of(cuzk_list_bytes bytes) {
    uint64_t total = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        total += bytes.of[list];
    return total;
}

static void check_moves(const known_key *known, cuzk_device_key *key, size_t batch) {
    cuzk_device *device = key->device;
    const uint64_t total = total_of(needs_on(device, known->circuit).lists), without_prefixes = used_vram(device);
    const unsigned percentages[] = {63, 100, 31, 0};
    for (size_t i = 0; i < CUZK_COUNT_OF(percentages); i++) {
        char situation[32];
        snprintf(situation, sizeof situation, "%u%% in VRAM", percentages[i]);
        begin_case("%s, %s", known->name, situation);
        if (!known_key_move(key, percentages[i])) return;
        const uint64_t in_vram = total_of(cuzk_key_held(key)), wanted = total * percentages[i] / 100;
        expect(in_vram <= wanted && in_vram + CUZK_LISTS * sizeof(blst_p2_affine) > wanted, "%zu bytes moved",
               (size_t)in_vram);
        expect(in_vram + total_of(cuzk_image_held(key->image)) == total, "RAM does not hold just the rest");
        if (device->backend != CUZK_BACKEND_CPU) expect(used_vram(device) == without_prefixes + in_vram, "miscounted");
        if (suite.scale == SCALE_GPU || percentages[i] == 31) check_all_sums(known, key, &suite.run, batch, situation);
    }
}

void keys_work_resident_and_streamed(void **state) {
    (void)state;
    for (size_t variant = 0; variant < by_scale(2, 2, 4); variant++) {
        const known_key *known = shared_key(variant % 2 ? ONLY_WIDES : MOSTLY_BITS);
        const size_t batch = variant % 2 ? 2 : by_scale(2, 2, CUZK_MAX_BATCH);
        cuzk_device *device = open_device((cuzk_device_options){.max_chunk = variant < 2 ? 0 : 3000});
        const cuzk_needs needs = needs_on(device, known->circuit);
        const uint64_t idle = used_vram(device), least = needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST];
        cuzk_device_key *key = known_key_load(known, device, CUZK_LANE_MAIN, 0, CUZK_WORKSPACE_LEAST);
        if (key) {
            expect(idle <= CUZK_IDLE_VRAM_BYTES, "an idle device holds %zu bytes", (size_t)idle);
            expect(used_vram(device) == idle + needs.key_vram_bytes + least, "it does not hold what it said it needs");
            check_sums(known, key, batch, "in the least room");
            check_moves(known, key, batch);
            device->ops->key_free(key);
            begin_case("freeing %s", known->name);
            expect_ok(device->ops->workspace_resize(device, CUZK_LANE_MAIN, 0));
            expect(used_vram(device) == idle, "it did not return the VRAM that it held");
        }
        device->ops->close(device);
    }
    end_test();
}

void a_key_with_no_file_needs_room_for_every_point(void **state) {
    (void)state;
    const known_key *known = shared_key(FULL_DOMAIN);
    cuzk_device *device = open_device((cuzk_device_options){0});
    cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
    if (key) {
        begin_case("shrinking with no room in RAM");
        cuzk_list_bytes shorter = cuzk_key_held(key);
        shorter.of[CUZK_LIST_H] -= 1;
        expect_ok(cuzk_key_resize(key, &shorter));
        expect(!cuzk_key_is_whole(key), "it counts as whole");
        blst_p1 sum;
        const cuzk_status status = device->ops->quotient_sum(key, &suite.run, &sum, known->witnesses);
        expect(status == CUZK_ERR_INTERNAL && strstr(cuzk_error_message(), "neither VRAM nor RAM"), "status %d",
               status);
        device->ops->key_free(key);
    }
    device->ops->close(device);
    end_test();
}

void witnesses_may_lie_in_the_devices_host_memory(void **state) {
    (void)state;
    known_key copy = *shared_key(FULL_DOMAIN);
    const size_t bytes = cuzk_witness_bytes(copy.circuit);
    cuzk_device *device = open_device((cuzk_device_options){0});
    cuzk_device_key *key = load_resident(&copy, device, CUZK_LANE_URGENT);
    void *memory = NULL;
    cuzk_device *pinner = open_device((cuzk_device_options){0});
    const bool pinned = expect_ok(pinner->ops->host_alloc(pinner, &suite.run.workers, &memory, bytes));
    pinner->ops->close(pinner); /* another device uses the memory, and frees it */
    if (key && pinned) {
        copy.witnesses[0] = cuzk_witness_at(copy.circuit, memcpy(memory, copy.witnesses[0].wides, bytes));
        check_sums(&copy, key, 2, "in the device's host memory, on the urgent lane");
        device->ops->host_free(device, memory, bytes);
    }
    if (key) device->ops->key_free(key);
    device->ops->close(device);
    end_test();
}

/* Acts at one call, counted from 1: it runs the urgent key if there is one, and else cancels. */
typedef struct {
    size_t calls, chosen_call;
    pthread_t caller;
    cuzk_device_key *urgent_key;
} interruption;

static cuzk_status interrupt(void *context) {
    interruption *plan = context;
    expect(pthread_equal(pthread_self(), plan->caller), "a checkpoint came on another thread");
    if (++plan->calls != plan->chosen_call) return CUZK_OK;
    if (!plan->urgent_key) return CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped by the test");
    check_sums(shared_key(FULL_DOMAIN), plan->urgent_key, 1, "inside a checkpoint");
    return CUZK_OK;
}

typedef enum { QUOTIENT_SUM, WITNESS_SUMS, ALL_SUMS, GENERATOR, OPERATIONS } operation;
static const char *const operation_names[] = {"quotient_sum", "witness_sums", "all_sums", "multiply_generator"};

static cuzk_status run_unchecked(operation which, const known_key *known, cuzk_device_key *key, interruption *plan) {
    const cuzk_run run = {.workers = suite.run.workers, .checkpoint = interrupt, .context = plan};
    const cuzk_device_ops *ops = key->device->ops;
    cuzk_witness_sums sums[2];
    blst_p1 quotients[2];
    blst_p1_affine points[8];
    if (which == QUOTIENT_SUM) return ops->quotient_sum(key, &run, quotients, known->witnesses);
    if (which == WITNESS_SUMS) return ops->witness_sums(key, &run, sums, known->witnesses, CUZK_COUNT_OF(sums));
    if (which == ALL_SUMS) return ops->all_sums(key, &run, quotients, sums, known->witnesses, CUZK_COUNT_OF(sums));
    return ops->multiply_generator(key->device, &run, CUZK_G1, points, known->logarithms[CUZK_LIST_H], 8);
}

static size_t count_checkpoints(operation which, const known_key *known, cuzk_device_key *key) {
    interruption count = {.caller = pthread_self()};
    begin_case("%s with idle checkpoints", operation_names[which]);
    expect_ok(run_unchecked(which, known, key, &count));
    expect(count.calls >= (which == GENERATOR ? 1 : 4), "it has only %zu checkpoints", count.calls);
    return count.calls;
}

/* Threads may divide the work differently each time, so a late call need not come. */
static void check_cancelling(operation which, const known_key *known, cuzk_device_key *key) {
    const size_t calls = count_checkpoints(which, known, key), chosen[] = {calls / 2 + 1, 1, 3, calls};
    for (size_t i = 0; i < by_scale(1, CUZK_COUNT_OF(chosen), CUZK_COUNT_OF(chosen)); i++) {
        interruption plan = {.chosen_call = chosen[i], .caller = pthread_self()};
        begin_case("%s cancelled at checkpoint %zu of %zu", operation_names[which], chosen[i], calls);
        const cuzk_status status = run_unchecked(which, known, key, &plan);
        if (plan.calls < chosen[i] && chosen[i] > 1) continue;
        expect(status == CUZK_ERR_CANCELLED && strstr(cuzk_error_message(), "stopped by the test"), "status %d: %s",
               status, cuzk_error_message());
        expect(plan.calls == chosen[i], "it went on to checkpoint %zu", plan.calls);
    }
}

static cuzk_device *open_with_short_slices(void) {
    return open_device((cuzk_device_options){.max_chunk = by_scale(400, 2000, 9000)});
}

void a_checkpoint_cancels_and_the_device_goes_on(void **state) {
    (void)state;
    const known_key *known = shared_key(MOSTLY_BITS);
    cuzk_device *device = open_with_short_slices();
    cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
    for (size_t streamed = 0; key && streamed < by_scale(1, 1, 2); streamed++) {
        if (streamed) known_key_move(key, 0);
        for (operation which = 0; which < OPERATIONS; which++)
            check_cancelling(which, known, key);
        check_sums(known, key, 2, streamed ? "streamed, after cancelling" : "after cancelling");
    }
    if (key) device->ops->key_free(key);
    device->ops->close(device);
    end_test();
}

static void check_preempting(const known_key *known, cuzk_device_key *key, cuzk_device_key *urgent_key) {
    for (operation which = QUOTIENT_SUM; which <= WITNESS_SUMS; which++) {
        const size_t chosen[] = {count_checkpoints(which, known, key) / 2, 2};
        for (size_t i = 0; i < by_scale(1, 2, 2); i++) {
            interruption plan = {.chosen_call = chosen[i], .caller = pthread_self(), .urgent_key = urgent_key};
            const cuzk_run run = {.workers = suite.run.workers, .checkpoint = interrupt, .context = &plan};
            if (which == QUOTIENT_SUM)
                check_quotient_sum(known, key, &run, 0, "pre-empted");
            else
                check_witness_sums(known, key, &run, 0, 2, "pre-empted");
            expect(plan.calls >= chosen[i], "checkpoint %zu never came", chosen[i]);
        }
    }
}

typedef struct {
    const known_key *known;
    cuzk_device_key *key;
    cuzk_status status;
    blst_p1 sum;
} lane_job;

static void *run_lane(void *context) {
    lane_job *job = context;
    job->status = job->key->device->ops->quotient_sum(job->key, &suite.run, &job->sum, job->known->witnesses);
    return NULL;
}

static void check_lanes_at_once(const known_key *known, cuzk_device_key *key, cuzk_device_key *urgent_key) {
    lane_job job = {.known = known, .key = key};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_lane, &job), 0);
    check_sums(shared_key(FULL_DOMAIN), urgent_key, 2, "beside the main lane");
    pthread_join(thread, NULL);
    begin_case("quotient_sum beside the urgent lane");
    if (expect_ok(job.status)) expect_multiple("H", CUZK_G1, &job.sum, known->quotient_sums[0]);
}

void the_urgent_lane_runs_inside_and_beside_the_main_lane(void **state) {
    (void)state;
    const known_key *known = shared_key(MOSTLY_BITS), *urgent = shared_key(FULL_DOMAIN);
    cuzk_device *device = open_with_short_slices();
    cuzk_device_key *key = load_resident(known, device, CUZK_LANE_MAIN);
    cuzk_device_key *urgent_key = load_resident(urgent, device, CUZK_LANE_URGENT);
    for (size_t streamed = 0; key && urgent_key && streamed < by_scale(1, 1, 2); streamed++) {
        if (streamed) known_key_move(key, 0);
        check_preempting(known, key, urgent_key);
        check_lanes_at_once(known, key, urgent_key);
    }
    if (key) device->ops->key_free(key);
    if (urgent_key) device->ops->key_free(urgent_key);
    device->ops->close(device);
    end_test();
}
