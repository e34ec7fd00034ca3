/* test_streaming [cuda]: proofs from a key that lies partly or wholly in its file, and what may befall the file. */
#include "base/aside.h"
#include "base/file.h"
#include "device/needs.h"
#include "device/source.h"
#include "fixture.h"
#include "groth16/proof.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARAMS scratch_path("key.params")

enum { PARTITIONS = 2 };

static cuzk_status (*open_backend)(cuzk_device **device, const cuzk_device_options *options) = cuzk_cpu_open;
static cuzk_device *device;
static cuzk_circuit *circuit;
static cuzk_witness witnesses[PARTITIONS];
static cuzk_needs needs;
static cuzk_params_layout layout;
static uint8_t *good;
static cuzk_vk *vk;

static uint64_t total_of(cuzk_list_bytes bytes) {
    uint64_t total = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        total += bytes.of[list];
    return total;
}

/* Its bits outnumber its wides, and the two alternate in the file. Each list takes several chunks. */
static int make_key(void **state) {
    size_t length = 0;
    const bool on_cpu = open_backend == cuzk_cpu_open;
    assert_int_equal(fixture_begin(state) | scratch_make(state), 0);
    assert_ok(open_backend(&device, &(cuzk_device_options){.max_chunk = on_cpu ? 500 : 3000}));
    assert_ok(toy_circuit_new(&circuit, on_cpu ? (toy_size){4, 2, 0} : (toy_size){9, 20, 2}));
    for (size_t i = 0; i < PARTITIONS; i++)
        assert_ok(toy_witness_new(&witnesses[i], circuit, i));
    assert_ok(cuzk_setup_files(&pooled, cpu, circuit, 1, PARAMS, scratch_path("key.vk")));
    assert_ok(cuzk_vk_read(&pooled.workers, &vk, scratch_path("key.vk")));
    assert_ok(cuzk_file_read(&good, &length, PARAMS, CUZK_GIB));
    const cuzk_key_shape shape = cuzk_key_shape_of(circuit);
    needs = cuzk_needs_of(&shape, PARTITIONS, device->backend, false);
    layout = cuzk_params_layout_for(circuit);
    return scratch_remove(state);
}

static int free_key(void **state) {
    free(good);
    cuzk_vk_free(vk);
    for (size_t i = 0; i < PARTITIONS; i++)
        free(witnesses[i].wides);
    device->ops->close(device);
    cuzk_circuit_free(circuit);
    return fixture_end(state);
}

/* Its time is long past, so that any write changes it. */
static void put_file(void) {
    assert_ok(cuzk_file_replace(PARAMS, good, layout.end));
    assert_int_equal(utimensat(AT_FDCWD, PARAMS, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {1000000000, 0}}, 0), 0);
}

static cuzk_device_key *key_of(cuzk_image *image) {
    cuzk_device_key *key = NULL;
    assert_ok(device->ops->key_new(device, &key, image, CUZK_LANE_MAIN));
    cuzk_image_release(image);
    return key;
}

static cuzk_device_key *open_key(void) {
    cuzk_image *image = NULL;
    assert_ok(open_image(&image, device, circuit, PARAMS));
    return key_of(image);
}

static cuzk_list_bytes share(unsigned percent) {
    cuzk_list_bytes bytes;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        bytes.of[list] = percent == 100 ? UINT64_MAX : needs.lists.of[list] * percent / 100;
    return bytes;
}

/* In percent of each list. */
typedef struct {
    unsigned vram, ram_from, ram;
} room;

static void grant(cuzk_device_key *key, room given) {
    const cuzk_list_bytes vram = share(given.vram), from = share(given.ram_from), ram = share(given.ram);
    assert_ok(cuzk_key_resize(key, &vram));
    assert_ok(cuzk_image_resize(key->image, device, &pooled.workers, &from, &ram));
}

/* Any thread may call it. */
static cuzk_status prove(cuzk_device_key *key, const cuzk_run *run, size_t count) {
    blst_p1 quotients[PARTITIONS];
    cuzk_witness_sums sums[PARTITIONS];
    CUZK_TRY(key->device->ops->all_sums(key, run, quotients, sums, witnesses, count));
    for (size_t i = 0; i < count; i++) {
        uint8_t proof[CUZK_PROOF_BYTES];
        bool accepted = false;
        CUZK_TRY(cuzk_proof_finish(vk, proof, &sums[i], &quotients[i]));
        CUZK_TRY(cuzk_proof_verify(&alone.workers, vk, &accepted, proof, witnesses[i].wides + 1, vk->inputs - 1));
        if (!accepted) return CUZK_FAIL(CUZK_ERR_INTERNAL, "the proof is false");
    }
    return CUZK_OK;
}

static uint64_t disk_bytes_to_prove(cuzk_device_key *key, size_t count) {
    cuzk_traffic traffic = {0};
    assert_ok(prove(key, &(cuzk_run){.workers = pooled.workers, .traffic = &traffic}, count));
    assert_int_equal(traffic.bus_bytes > 0, device->backend != CUZK_BACKEND_CPU);
    return traffic.disk_bytes;
}

static uint64_t disk_bytes_to_fill(cuzk_device_key *key) {
    cuzk_traffic traffic = {0};
    assert_ok(cuzk_key_fill(key, &(cuzk_run){.traffic = &traffic}));
    assert_true(cuzk_key_is_filled(key));
    return traffic.disk_bytes;
}

static void a_key_proves_with_any_room_or_none(void **state) {
    (void)state;
    const room rooms[] = {{0, 0, 0}, {30, 0, 0}, {0, 40, 25}, {55, 20, 50}, {10, 60, 100}, {0, 0, 0}};
    put_file();
    cuzk_device_key *key = open_key();
    for (size_t i = 0; i < CUZK_COUNT_OF(rooms); i++) {
        grant(key, rooms[i]);
        assert_true(disk_bytes_to_prove(key, 1) > 0);
        assert_true(cuzk_key_is_filled(key));
        assert_false(cuzk_key_is_whole(key));
    }
    device->ops->key_free(key);
}

static void a_cold_proof_and_a_load_cost_one_read(void **state) {
    (void)state;
    const room rooms[] = {{100, 0, 0}, {0, 0, 100}, {45, 45, 100}};
    put_file();
    for (size_t i = 0; i < CUZK_COUNT_OF(rooms); i++) {
        cuzk_device_key *key = open_key();
        grant(key, rooms[i]);
        assert_int_equal(disk_bytes_to_prove(key, PARTITIONS), total_of(needs.lists));
        assert_true(cuzk_key_is_whole(key));
        assert_int_equal(total_of(cuzk_key_held(key)) + total_of(cuzk_image_held(key->image)), total_of(needs.lists));
        assert_int_equal(disk_bytes_to_fill(key), 0);
        assert_int_equal(disk_bytes_to_prove(key, 1), 0);
        device->ops->key_free(key);
    }
}

static void room_for_the_lists_that_are_read_again_keeps_a_proof_to_one_pass(void **state) {
    (void)state;
    cuzk_list_bytes ram = {0};
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        if (needs.reads[list] > 1) ram.of[list] = needs.lists.of[list];
    put_file();
    cuzk_device_key *key = open_key();
    assert_ok(cuzk_image_resize(key->image, device, &pooled.workers, &(cuzk_list_bytes){0}, &ram));
    assert_int_equal(disk_bytes_to_prove(key, PARTITIONS), total_of(needs.lists));
    assert_in_range(disk_bytes_to_prove(key, PARTITIONS), total_of(needs.lists) - total_of(ram),
                    total_of(needs.lists) - needs.lists.of[CUZK_LIST_H]);
    device->ops->key_free(key);
}

typedef struct {
    cuzk_traffic traffic;
    uint64_t after_bytes;
    cuzk_status (*act)(void); /* once, when that much has been read */
} ambush;

static cuzk_status lie_in_wait(void *context) {
    ambush *plan = context;
    cuzk_status (*const act)(void) = plan->act;
    if (!act || plan->traffic.disk_bytes <= plan->after_bytes) return CUZK_OK;
    plan->act = NULL;
    return act();
}

static cuzk_run run_into(ambush *plan) {
    return (cuzk_run){.workers = pooled.workers, .checkpoint = lie_in_wait, .context = plan, .traffic = &plan->traffic};
}

static cuzk_status stop(void) {
    return CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped");
}

static void filling_and_resizing_keep_what_was_read(void **state) {
    (void)state;
    const uint64_t total = total_of(needs.lists);
    put_file();
    cuzk_device_key *key = open_key();
    grant(key, (room){50, 50, 100});
    uint64_t read = 0;
    for (unsigned i = 0; i < 4; i++) {
        ambush plan = {.after_bytes = total / 6, .act = stop};
        const cuzk_run run = run_into(&plan);
        assert_fails(cuzk_key_fill(key, &run), CUZK_ERR_CANCELLED, "stopped");
        read += plan.traffic.disk_bytes;
        assert_int_equal(total_of(cuzk_key_held(key)) + total_of(cuzk_image_held(key->image)), read);
    }
    assert_int_equal(read + disk_bytes_to_fill(key), total);

    grant(key, (room){80, 50, 100});
    assert_int_equal(disk_bytes_to_fill(key), 0);
    grant(key, (room){40, 40, 100});
    assert_in_range(disk_bytes_to_fill(key), total / 11, total / 3);
    grant(key, (room){40, 0, 100});
    grant(key, (room){0, 0, 100});
    assert_true(cuzk_key_is_filled(key));
    assert_int_equal(disk_bytes_to_prove(key, 1), 0);
    device->ops->key_free(key);
}

static cuzk_status prove_aside(void *key) {
    return prove(key, &pooled, 1);
}

static void two_devices_and_a_fill_share_one_copy(void **state) {
    (void)state;
    cuzk_device *second = NULL;
    cuzk_device_key *keys[2];
    cuzk_aside proofs[2];
    const cuzk_list_bytes more = share(70);
    put_file();
    keys[0] = open_key();
    grant(keys[0], (room){20, 20, 100});
    assert_ok(open_backend(&second, &(cuzk_device_options){0}));
    assert_ok(second->ops->key_new(second, &keys[1], keys[0]->image, CUZK_LANE_MAIN));
    assert_ok(cuzk_key_resize(keys[1], &more));
    for (size_t i = 0; i < 2; i++)
        assert_ok(cuzk_aside_start(&proofs[i], prove_aside, keys[i]));
    const cuzk_status filled = cuzk_key_fill(keys[0], &alone);
    assert_ok(cuzk_aside_join(&proofs[1], cuzk_aside_join(&proofs[0], filled)));
    for (size_t i = 0; i < 2; i++)
        disk_bytes_to_fill(keys[i]);
    device->ops->key_free(keys[0]);
    assert_int_equal(disk_bytes_to_prove(keys[1], 1), 0);
    second->ops->key_free(keys[1]);
    second->ops->close(second);
}

static cuzk_status cut(void) {
    return truncate(PARAMS, (off_t)layout.offset[CUZK_SECTION_L]) == 0 ? CUZK_OK : CUZK_ERR_IO;
}

static cuzk_status rewrite(void) {
    const int file = open(PARAMS, O_WRONLY);
    const bool written = write(file, good, layout.end) == (ssize_t)layout.end;
    return close(file) == 0 && written ? CUZK_OK : CUZK_ERR_IO;
}

static cuzk_status delete_file(void) {
    return unlink(PARAMS) == 0 ? CUZK_OK : CUZK_ERR_IO;
}

static cuzk_status replace(void) {
    return cuzk_file_replace(PARAMS, "another", 7);
}

static cuzk_status prove_despite(cuzk_status (*act)(void)) {
    put_file();
    cuzk_device_key *key = open_key();
    ambush plan = {.act = act};
    const cuzk_run run = run_into(&plan);
    const cuzk_status status = prove(key, &run, 1);
    assert_null(plan.act);
    device->ops->key_free(key);
    return status;
}

static void a_file_that_changes_fails_and_one_that_loses_its_name_does_not(void **state) {
    (void)state;
    assert_fails(prove_despite(cut), CUZK_ERR_KEY, PARAMS);
    assert_fails(prove_despite(rewrite), CUZK_ERR_KEY, "key.params changed while it was being read");
    assert_ok(prove_despite(delete_file));
    assert_ok(prove_despite(replace));
}

/* Reads that reach `hang_from` wait while the test holds this for writing. */
static pthread_rwlock_t server = PTHREAD_RWLOCK_INITIALIZER;
static uint64_t hang_from;
static cuzk_key_source sound_source;
static atomic_bool source_freed, reached_hang;

static cuzk_status read_from_server(const cuzk_key_source *source, void *bytes, size_t length, uint64_t offset) {
    if (offset >= hang_from) {
        reached_hang = true;
        pthread_rwlock_rdlock(&server);
        pthread_rwlock_unlock(&server);
    }
    return sound_source.read(source, bytes, length, offset);
}

static void note_freeing(cuzk_key_source *source) {
    sound_source.free(source);
    source_freed = true;
}

static cuzk_device_key *open_key_on_server(void) {
    cuzk_params *params = NULL;
    cuzk_key_source *source = NULL;
    cuzk_image *image = NULL;
    assert_ok(cuzk_params_open(&params, PARAMS));
    assert_ok(cuzk_params_source(&source, params, circuit));
    cuzk_params_close(params);
    sound_source.read = source->read;
    sound_source.free = source->free;
    source->read = read_from_server;
    source->free = note_freeing;
    source_freed = reached_hang = false;
    assert_ok(cuzk_image_new(&image, device, circuit, source));
    return key_of(image);
}

typedef struct {
    cuzk_traffic traffic;
    unsigned waits;
    bool mends; /* else it gives up */
} waiter;

/* A loaded machine may keep any read waiting, so it acts only once one really hangs. */
static cuzk_status lose_patience(void *context) {
    waiter *own = context;
    if (!own->traffic.awaited_file || !reached_hang || ++own->waits != 3) return CUZK_OK;
    if (!own->mends) return CUZK_FAIL(CUZK_ERR_TIMEOUT, "%s hangs", own->traffic.awaited_file);
    pthread_rwlock_unlock(&server);
    return CUZK_OK;
}

static cuzk_status prove_while_hung(cuzk_device_key *key, bool mends) {
    waiter own = {.mends = mends};
    hang_from = layout.offset[CUZK_SECTION_A];
    grant(key, (room){0, 0, 100});
    pthread_rwlock_wrlock(&server);
    return prove(key, &(cuzk_run){pooled.workers, lose_patience, &own, &own.traffic}, 1);
}

static void a_hung_file_holds_up_only_those_who_wait_for_it(void **state) {
    (void)state;
    put_file();
    cuzk_device_key *key = open_key_on_server();
    assert_ok(prove_while_hung(key, true));
    assert_false(cuzk_image_is_hung(key->image));
    device->ops->key_free(key);
    assert_true(source_freed);

    key = open_key_on_server();
    assert_fails(prove_while_hung(key, false), CUZK_ERR_TIMEOUT, "key.params hangs");
    assert_true(cuzk_image_is_hung(key->image));
    device->ops->key_free(key);
    cuzk_device_key *other = open_key();
    assert_ok(prove(other, &pooled, 1));
    device->ops->key_free(other);
    assert_false(source_freed);
    pthread_rwlock_unlock(&server);
    while (!source_freed)
        usleep(1000);
}

static void a_damaged_point_is_named_wherever_it_was_going(void **state) {
    (void)state;
    static const struct {
        size_t byte;
        uint8_t flipped;
        const char *cause;
    } faults[] = {{0, 0x80, "has the flags"},
                  {0, 0x40, "is marked as the identity"},
                  {48, 0x20, "has a coordinate outside"},
                  {95, 1, "is not on the curve"}};
    static const cuzk_section sections[] = {CUZK_SECTION_H, CUZK_SECTION_L, CUZK_SECTION_A, CUZK_SECTION_B_G2};
    static const room rooms[] = {{100, 0, 0}, {0, 0, 100}, {0, 0, 0}};
    for (size_t i = 0; i < CUZK_COUNT_OF(sections) * CUZK_COUNT_OF(rooms); i++) {
        const cuzk_section section = sections[i / CUZK_COUNT_OF(rooms)];
        const size_t fault = i % CUZK_COUNT_OF(faults), index = (layout.count[section] - 1) * (i % 5) / 4;
        const size_t at = layout.offset[section] + index * (section == CUZK_SECTION_B_G2 ? 192 : 96);
        good[at + faults[fault].byte] ^= faults[fault].flipped;
        put_file();
        good[at + faults[fault].byte] ^= faults[fault].flipped;
        char cause[128];
        snprintf(cause, sizeof cause, ", at byte %zu, %s", at, faults[fault].cause);
        cuzk_device_key *key = open_key();
        grant(key, rooms[i % CUZK_COUNT_OF(rooms)]);
        const cuzk_status filled = cuzk_key_fill(key, &alone);
        assert_fails(filled == CUZK_OK ? prove(key, &pooled, 1) : filled, CUZK_ERR_KEY, cause);
        assert_non_null(strstr(cuzk_error_message(), PARAMS));
        device->ops->key_free(key);
    }
}

int main(int argc, char **argv) {
    int cards = 0;
    if (argc > 1 && strcmp(argv[1], "cuda") == 0) open_backend = cuzk_cuda_open;
    if (open_backend == cuzk_cuda_open && cuzk_cuda_count(&cards) != CUZK_OK) {
        printf("skipped: there is no GPU: %s\n", cuzk_error_message());
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        scratch_test(a_key_proves_with_any_room_or_none),
        scratch_test(a_cold_proof_and_a_load_cost_one_read),
        scratch_test(room_for_the_lists_that_are_read_again_keeps_a_proof_to_one_pass),
        scratch_test(filling_and_resizing_keep_what_was_read),
        scratch_test(two_devices_and_a_fill_share_one_copy),
        scratch_test(a_file_that_changes_fails_and_one_that_loses_its_name_does_not),
        scratch_test(a_hung_file_holds_up_only_those_who_wait_for_it),
        scratch_test(a_damaged_point_is_named_wherever_it_was_going),
    };
    return cmocka_run_group_tests(tests, make_key, free_key);
}
