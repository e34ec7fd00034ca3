/* test_derive [cuda]: keys that are derived over the curve, on that device or the CPU. */
#include "base/numbers.h"
#include "fixture.h"
#include "groth16/derive.h"
#include "groth16/derive/work_file.h"
#include "r1cs/offsets.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PARAMS scratch_path("key.params")
#define DERIVED scratch_path("key.derived")
#define WORK scratch_path("key.derived.work")
#define FROM_SECRETS scratch_path("secrets.derived")

enum { SEED = 7, POINT = 96 };
static const toy_size TINY = {1, 0, 0};

static cuzk_device *device;
static cuzk_circuit *stock, *derived;
static cuzk_params *params;
static cuzk_vk *vk;
static cuzk_witness sample;
static cuzk_derivation derivation;

static void prepare(toy_size size, bool with_offsets) {
    assert_ok(toy_circuit_new(&stock, size));
    assert_ok(with_offsets ? toy_circuit_derive(&pooled.workers, &derived, stock)
                           : cuzk_circuit_derive(&pooled.workers, &derived, stock, NULL));
    assert_ok(toy_witness_new(&sample, stock, 2));
    assert_ok(cuzk_setup_files(&pooled, cpu, stock, SEED, PARAMS, scratch_path("key.vk")));
    assert_ok(cuzk_setup_derived_file(&pooled, cpu, derived, SEED, FROM_SECRETS));
    assert_ok(cuzk_params_open(&params, PARAMS));
    assert_ok(cuzk_params_vk(&pooled.workers, &vk, params));
    derivation = (cuzk_derivation){.derived = derived, .params = params, .vk = vk, .sample = &sample, .path = DERIVED};
}

static void release(void) {
    free(sample.wides);
    cuzk_vk_free(vk);
    cuzk_params_close(params);
    cuzk_circuit_free(derived);
    cuzk_circuit_free(stock);
}

static void assert_finished(void) {
    assert_string_equal(digest_of(DERIVED).hex, digest_of(FROM_SECRETS).hex);
    assert_int_equal(scratch_count(""), 4);
}

static void the_curve_and_the_secrets_give_the_same_bytes(void **state) {
    (void)state;
    const toy_size sizes[] = {{0, 0, 0}, {5, 0, 0}, {2, 1, 0}, {1, 0, 1}, {9, 8, 1}};
    for (size_t i = 0; i < CUZK_COUNT_OF(sizes) - (device == cpu); i++) {
        for (int with_offsets = 0; with_offsets < 2; with_offsets++) {
            prepare(sizes[i], with_offsets);
            const cuzk_digest before = digest_of(PARAMS);
            assert_ok(cuzk_derive(&pooled, device, &derivation));
            assert_finished();
            assert_string_equal(digest_of(PARAMS).hex, before.hex);
            release();
            assert_int_equal(scratch_remove(NULL) | scratch_make(NULL), 0);
        }
    }
}

typedef struct {
    unsigned reports;
    uint64_t first, last, total;
} watcher;

static void watch(void *context, uint64_t done, uint64_t total) {
    watcher *own = context;
    if (!own->reports++) own->first = done;
    assert_in_range(done, own->last, total);
    own->last = done;
    own->total = total;
}

static cuzk_status stop_after_a_while(void *context) {
    const watcher *own = context;
    const bool enough = own->last - own->first > own->total / 20 && own->last < own->total;
    return enough ? CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped") : CUZK_OK;
}

static cuzk_status derive_a_little(watcher *seen) {
    *seen = (watcher){0};
    derivation.progress = (cuzk_progress){watch, seen};
    const cuzk_run run = {.workers = pooled.workers, .checkpoint = stop_after_a_while, .context = seen};
    const cuzk_status status = cuzk_derive(&run, device, &derivation);
    derivation.progress = (cuzk_progress){0};
    return status;
}

static void it_goes_on_from_wherever_it_was_stopped(void **state) {
    (void)state;
    prepare(TINY, true);
    watcher seen;
    unsigned stops = 0;
    for (uint64_t reached = 0; derive_a_little(&seen) != CUZK_OK; reached = seen.first, stops++) {
        assert_string_equal(cuzk_error_message(), "stopped");
        assert_true(seen.first > reached || !stops);
        assert_int_not_equal(access(DERIVED, F_OK), 0);
    }
    assert_in_range(stops, 10, 40);
    assert_int_equal(seen.last, seen.total);
    assert_finished();
    release();
}

static void flip(const char *path, long place) {
    uint8_t *bytes = NULL;
    size_t length;
    assert_ok(cuzk_file_read(&bytes, &length, path, CUZK_MIB));
    bytes[place] ^= 1;
    assert_ok(cuzk_file_replace(path, bytes, length));
    free(bytes);
}

/* Bytes 16 and 60 are of its version and of the stock key's digest. */
static void work_of_another_version_or_key_is_started_afresh(void **state) {
    (void)state;
    prepare(TINY, true);
    watcher seen;
    assert_fails(derive_a_little(&seen), CUZK_ERR_CANCELLED, "stopped");
    for (long place = 16; place <= 60; place += 44) {
        flip(WORK, place);
        assert_fails(derive_a_little(&seen), CUZK_ERR_CANCELLED, "stopped");
        assert_int_equal(seen.first, 0);
    }
    assert_int_equal(truncate(WORK, 5000), 0);
    assert_ok(cuzk_derive(&pooled, device, &derivation));
    assert_finished();
    release();
}

static void spoiled_work_gets_no_name(void **state) {
    (void)state;
    prepare(TINY, true);
    watcher seen = {0};
    while (seen.first <= seen.total / 2)
        assert_fails(derive_a_little(&seen), CUZK_ERR_CANCELLED, "stopped");
    flip(WORK, (long)cuzk_work_file_bytes(1));
    assert_fails(cuzk_derive(&pooled, device, &derivation), CUZK_ERR_KEY, "the work was discarded");
    assert_int_equal(scratch_count(""), 3);
    release();
}

static cuzk_status stop_once_computed(void *context) {
    const watcher *own = context;
    return own->reports && own->last == own->total ? CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped") : CUZK_OK;
}

static uint64_t length_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return (uint64_t)facts.st_size;
}

static void the_key_takes_the_room_of_finished_work(void **state) {
    (void)state;
    for (int with_offsets = 0; with_offsets < 2; with_offsets++) {
        prepare(TINY, with_offsets);
        watcher seen = {0};
        derivation.progress = (cuzk_progress){watch, &seen};
        const cuzk_run run = {.workers = pooled.workers, .checkpoint = stop_once_computed, .context = &seen};
        assert_fails(cuzk_derive(&run, device, &derivation), CUZK_ERR_CANCELLED, "stopped");
        assert_true(length_of(WORK) + length_of(FROM_SECRETS) <= cuzk_derive_disk_bytes(derived));
        assert_ok(derive_a_little(&seen));
        assert_int_equal(seen.first, seen.total);
        assert_finished();
        release();
        assert_int_equal(scratch_remove(NULL) | scratch_make(NULL), 0);
    }
}

static bool disk_is_full;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __real_fstatvfs(int fd, struct statvfs *disk);
int __wrap_fstatvfs(int fd, struct statvfs *disk);

int __wrap_fstatvfs(int fd, struct statvfs *disk) {
    const int result = __real_fstatvfs(fd, disk);
    if (disk_is_full) disk->f_bavail = 0;
    return result;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static cuzk_status derive_beside(void *context) {
    (void)context;
    assert_fails(cuzk_derive(&alone, cpu, &derivation), CUZK_ERR_BUSY, "another process is deriving");
    return CUZK_FAIL(CUZK_ERR_CANCELLED, "stopped");
}

static void it_refuses_before_any_work(void **state) {
    (void)state;
    prepare(TINY, true);
    assert_fails(cuzk_derive(&(cuzk_run){.checkpoint = derive_beside}, device, &derivation), CUZK_ERR_CANCELLED,
                 "stopped");
    watcher seen;
    struct rlimit usual;
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, usual.rlim_max}), 0);
    const cuzk_status status = derive_a_little(&seen);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, CUZK_ERR_IO, "too large");
    assert_int_equal(seen.reports, 0);
    disk_is_full = true;
    assert_fails(derive_a_little(&seen), CUZK_ERR_IO, "of disk, of which");
    disk_is_full = false;
    assert_int_equal(seen.reports, 0);
    derivation.path = FROM_SECRETS;
    assert_fails(derive_a_little(&seen), CUZK_ERR_INPUT, "already exists");
    assert_int_equal(seen.reports, 0);
    assert_int_equal(scratch_count(""), 3);
    release();
}

static void assert_refused(const char *text) {
    assert_fails(cuzk_derive_check(&pooled, device, &derivation, DERIVED), CUZK_ERR_KEY, text);
    assert_non_null(strstr(cuzk_error_message(), DERIVED));
}

static void a_files_faults_are_named(void **state) {
    (void)state;
    prepare(TINY, true);
    uint8_t *bytes = NULL;
    size_t length;
    assert_ok(cuzk_file_read(&bytes, &length, FROM_SECRETS, CUZK_MIB));
    const struct {
        size_t place;
        const char *text;
    } faults[] = {{3, "not a derived key"},
                  {18, "from a later cuzk"},
                  {19, "has no version"},
                  {40, "another key"},
                  {70, "other offsets"},
                  {POINT + 9, "the point at byte 96 "},
                  {length - 1, "the point at byte"}};
    for (size_t i = 0; i < CUZK_COUNT_OF(faults); i++) {
        assert_ok(cuzk_file_replace(DERIVED, bytes, length));
        flip(DERIVED, (long)faults[i].place);
        assert_refused(faults[i].text);
    }
    assert_ok(cuzk_file_replace(DERIVED, bytes, length - POINT));
    assert_refused("cut short");
    assert_ok(cuzk_file_replace(DERIVED, bytes, 0));
    assert_refused("");
    memmove(bytes + POINT, bytes + 2 * (size_t)POINT, length - 2 * (size_t)POINT);
    assert_ok(cuzk_file_replace(DERIVED, bytes, length));
    assert_refused("did not verify");
    free(bytes);
    release();
}

/* A file that was derived once must serve for ever. */
static void version_1_keeps_its_bytes(void **state) {
    (void)state;
    prepare((toy_size){2, 1, 0}, true);
    assert_string_equal(digest_of(FROM_SECRETS).hex, "ce69a4e0ef9c8c17d3bb9df6f80cf9ac");
    assert_ok(cuzk_derive_check(&pooled, device, &derivation, FROM_SECRETS));
    release();
}

static int begin(void **state) {
    fixture_begin(state);
    if (!device) device = cpu;
    return 0;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "cuda") == 0 && cuzk_cuda_open(&device, &(cuzk_device_options){0}) != CUZK_OK) {
        printf("skipped: there is no GPU: %s\n", cuzk_error_message());
        return TEST_SKIPPED;
    }
    cuzk_device *gpu = device;
    const struct CMUnitTest tests[] = {
        scratch_test(the_curve_and_the_secrets_give_the_same_bytes),
        scratch_test(it_goes_on_from_wherever_it_was_stopped),
        scratch_test(work_of_another_version_or_key_is_started_afresh),
        scratch_test(spoiled_work_gets_no_name),
        scratch_test(the_key_takes_the_room_of_finished_work),
        scratch_test(it_refuses_before_any_work),
        scratch_test(a_files_faults_are_named),
        scratch_test(version_1_keeps_its_bytes),
    };
    const int failed = cmocka_run_group_tests(tests, begin, fixture_end);
    if (gpu) gpu->ops->close(gpu);
    return failed != 0;
}
