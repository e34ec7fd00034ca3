/* What goes wrong with .params files, and the memory of their digests. */
#include "base/file.h"
#include "base/numbers.h"
#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARAMS scratch_path("key.params")
#define CACHE scratch_path("cache/digests")

static const char *const SECTION_NAMES[CUZK_SECTIONS] = {"inputs", "H", "L", "A", "B in G1", "B in G2"};

/* One good key, which each test damages in its own copy. */
static cuzk_circuit *circuit;
static cuzk_params_layout layout;
static uint8_t *good;
static cuzk_digest good_digest;

static int make_good_key(void **state) {
    size_t length = 0;
    assert_int_equal(fixture_begin(state) | scratch_make(state), 0);
    assert_ok(toy_circuit_new(&circuit, (toy_size){3, 1, 0}));
    assert_ok(cuzk_setup_files(&pooled, cpu, circuit, 1, PARAMS, scratch_path("key.vk")));
    assert_ok(cuzk_file_read(&good, &length, PARAMS, CUZK_MIB));
    assert_ok(cuzk_digest_of_bytes(&good_digest, good, length));
    layout = cuzk_params_layout_for(circuit);
    assert_int_equal(layout.end, length);
    return scratch_remove(state);
}

static int free_good_key(void **state) {
    free(good);
    cuzk_circuit_free(circuit);
    return fixture_end(state);
}

static void put_file(const void *bytes, size_t length) {
    assert_ok(cuzk_file_replace(PARAMS, bytes, length));
}

static void put_flipped(uint64_t at, uint8_t mask) {
    good[at] ^= mask;
    put_file(good, layout.end);
    good[at] ^= mask;
}

static void set_time(long nanoseconds) {
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {1000000000, nanoseconds}};
    assert_int_equal(utimensat(AT_FDCWD, PARAMS, times, 0), 0);
}

static cuzk_status fill_from(const cuzk_params *params) {
    cuzk_image *image = NULL;
    CUZK_TRY(cuzk_params_image(&image, params, cpu, circuit));
    cuzk_device_key *key = resident_key(image);
    const cuzk_status status = cuzk_key_fill(key, &alone);
    cpu->ops->key_free(key);
    return status;
}

static cuzk_status load(const char *digest, const char *cache) {
    cuzk_params *params = NULL;
    CUZK_TRY(cuzk_params_open(&params, PARAMS));
    cuzk_status status = fill_from(params);
    if (status == CUZK_OK && digest) status = cuzk_params_check_digest(&alone.workers, params, digest, cache, NULL);
    cuzk_params_close(params);
    return status;
}

/* The error has the path and the cause, and the file is left as it was. */
static void assert_refused(const char *digest, const char *cause) {
    const cuzk_digest before = digest_of(PARAMS);
    assert_fails(load(digest, NULL), CUZK_ERR_KEY, cause);
    assert_non_null(strstr(cuzk_error_message(), PARAMS));
    assert_string_equal(digest_of(PARAMS).hex, before.hex);
}

static void files_that_are_no_keys_are_named(void **state) {
    (void)state;
    cuzk_vk *vk = NULL;
    assert_fails(load(NULL, NULL), CUZK_ERR_KEY, "key.params does not exist");
    assert_fails(cuzk_vk_read(&alone.workers, &vk, PARAMS), CUZK_ERR_KEY, "key.params does not exist");
    assert_int_equal(mkfifo(PARAMS, 0600), 0);
    assert_fails(load(NULL, NULL), CUZK_ERR_KEY, "key.params is not a file");
    assert_int_equal(remove(PARAMS), 0);

    put_file("", 0);
    assert_refused(NULL, "the file is empty");
    char page[4000];
    snprintf(page, sizeof page, "\xef\xbb\xbf<html>\r\n<h1>504 Gateway Time-out</h1>%3000s", "</html>");
    put_file(page, strlen(page));
    assert_refused(NULL, "error page");
    assert_fails(cuzk_vk_read(&alone.workers, &vk, PARAMS), CUZK_ERR_KEY, "key.params: the file holds text");
    put_file("not found\n", 10);
    assert_refused(NULL, "error page");
    put_file((uint8_t[2000]){0}, 2000);
    assert_refused(NULL, "is not a key");
}

static void a_cut_is_placed(void **state) {
    (void)state;
    put_file(good, 500);
    assert_refused(NULL, "cut short in its header");
    for (cuzk_section section = 0; section < CUZK_SECTIONS; section++) {
        char cause[64];
        snprintf(cause, sizeof cause, "cut short in section %s:", SECTION_NAMES[section]);
        const uint64_t start = layout.offset[section];
        const uint64_t end = section + 1 < CUZK_SECTIONS ? layout.offset[section + 1] - 4 : layout.end;
        const uint64_t cuts[] = {start, end - 1, start - 4, start - 1};
        for (size_t i = 0; i < (section == CUZK_SECTION_INPUTS ? 2 : 4); i++) {
            put_file(good, cuts[i]);
            assert_refused(NULL, cause);
        }
    }
}

static void a_transcript_may_follow(void **state) {
    (void)state;
    put_file(good, layout.end);
    assert_int_equal(truncate(PARAMS, (off_t)layout.end + 1000), 0);
    assert_ok(load(NULL, NULL));
    assert_ok(load(digest_of(PARAMS).hex, NULL));
    assert_refused(good_digest.hex, "its digest is");
}

static void a_flipped_byte_is_placed(void **state) {
    (void)state;
    for (cuzk_section section = CUZK_SECTION_H; section < CUZK_SECTIONS; section++) {
        const uint32_t last = layout.count[section] - 1;
        const uint64_t at = layout.offset[section] + last * (section == CUZK_SECTION_B_G2 ? 192 : 96);
        char cause[128];
        snprintf(cause, sizeof cause, "point %u of section %s, at byte %zu, is not on the curve", last,
                 SECTION_NAMES[section], (size_t)at);
        put_flipped(at + 20, 4);
        /* A proof needs no B in G1, so only the digest and a scan see it. */
        if (section == CUZK_SECTION_B_G1) assert_ok(load(NULL, NULL));
        assert_refused(good_digest.hex, section == CUZK_SECTION_B_G1 ? good_digest.hex : cause);
        cuzk_params *params = NULL;
        assert_ok(cuzk_params_open(&params, PARAMS));
        assert_fails(cuzk_params_scan(&pooled.workers, params), CUZK_ERR_KEY, cause);
        cuzk_params_close(params);

        put_flipped(layout.offset[section] - 4, 0x80);
        assert_refused(NULL, section == CUZK_SECTION_B_G2 ? "points in G1 but" : "cut short");
    }
}

static void keys_of_other_circuits_and_setups_are_refused(void **state) {
    (void)state;
    cuzk_circuit *other = NULL;
    cuzk_vk *vk = NULL;
    cuzk_params *params = NULL;
    assert_ok(toy_circuit_new(&other, (toy_size){3, 0, 0}));
    assert_ok(cuzk_setup_files(&pooled, cpu, other, 2, PARAMS, scratch_path("key.vk")));
    assert_refused(NULL, "the key is for another circuit: section H");
    assert_fails(cuzk_vk_read(&alone.workers, &vk, PARAMS), CUZK_ERR_KEY, "too long");
    assert_ok(cuzk_vk_read(&alone.workers, &vk, scratch_path("key.vk")));
    put_file(good, layout.end);
    assert_ok(cuzk_params_open(&params, PARAMS));
    assert_fails(cuzk_params_match(params, other, NULL), CUZK_ERR_KEY, "another circuit");
    assert_fails(cuzk_params_match(params, circuit, vk), CUZK_ERR_KEY, "does not start with its .vk");
    cuzk_params_close(params);
    cuzk_vk_free(vk);
    cuzk_circuit_free(other);
}

static void a_file_that_changes_while_open_is_refused(void **state) {
    (void)state;
    cuzk_params *params = NULL;
    put_file(good, layout.end);
    assert_ok(cuzk_params_open(&params, PARAMS));
    set_time(0);
    assert_fails(fill_from(params), CUZK_ERR_KEY, "changed while");
    assert_fails(cuzk_params_check_digest(&alone.workers, params, good_digest.hex, CACHE, NULL), CUZK_ERR_KEY,
                 "changed while");
    assert_int_not_equal(access(CACHE, F_OK), 0);
    assert_int_equal(truncate(PARAMS, (off_t)layout.offset[CUZK_SECTION_H]), 0);
    assert_fails(fill_from(params), CUZK_ERR_KEY, "ends early");
    cuzk_params_close(params);
}

typedef struct {
    uint64_t done, total;
    bool fell;
    atomic_uint reports;
} watcher;

static void watch(void *context, uint64_t done, uint64_t total) {
    watcher *seen = context;
    seen->fell |= done < seen->done;
    seen->done = done;
    seen->total = total;
    seen->reports++;
}

static bool has_reported(void *context) {
    return ((watcher *)context)->reports > 0;
}

static void hashing_reports_progress_and_can_be_stopped(void **state) {
    (void)state;
    cuzk_params *params = NULL;
    watcher seen = {0};
    put_file(good, layout.end);
    assert_ok(cuzk_params_open(&params, PARAMS));
    const cuzk_workers stopping = {.cancelled = has_reported, .context = &seen};
    assert_ok(cuzk_params_check_digest(&stopping, params, good_digest.hex, NULL, &(cuzk_progress){watch, &seen}));
    assert_false(seen.fell);
    assert_int_equal(seen.done, layout.end);
    assert_int_equal(seen.total, layout.end);
    assert_fails(cuzk_params_check_digest(&stopping, params, good_digest.hex, NULL, NULL), CUZK_ERR_CANCELLED,
                 "cancelled");
    cuzk_params_close(params);
}

static bool is_hashed(const char *path, const char *cache) {
    watcher seen = {0};
    cuzk_digest digest;
    assert_ok(cuzk_digest_of_file(&alone.workers, &digest, path, cache, &(cuzk_progress){watch, &seen}));
    assert_string_equal(digest.hex, digest_of(path).hex);
    return seen.reports > 0;
}

static void a_digest_is_remembered_until_the_file_changes(void **state) {
    (void)state;
    put_file(good, layout.end);
    set_time(0);
    assert_ok(load(good_digest.hex, CACHE));
    assert_false(is_hashed(PARAMS, CACHE));
    assert_int_equal(symlink(PARAMS, scratch_path("link")), 0);
    assert_false(is_hashed(scratch_path("link"), CACHE));

    /* Damage that only hashing sees goes unseen while the size and time stay, which shows that a load did not hash. */
    put_flipped(layout.offset[CUZK_SECTION_B_G1] + 20, 1);
    set_time(0);
    assert_ok(load(good_digest.hex, CACHE));
    set_time(1000);
    assert_fails(load(good_digest.hex, CACHE), CUZK_ERR_KEY, "its digest is");
    assert_fails(load(good_digest.hex, CACHE), CUZK_ERR_KEY, "as remembered");

    put_file(good, layout.end - 1);
    set_time(1000);
    assert_true(is_hashed(PARAMS, CACHE));
    assert_false(is_hashed(PARAMS, CACHE));
    assert_int_equal(scratch_count("cache/digests"), 1);
}

static void a_bad_cache_only_costs_hashing(void **state) {
    (void)state;
    put_file(good, layout.end);
    const char *unwritable = scratch_path("key.params/cache");
    assert_ok(load(good_digest.hex, unwritable));
    assert_true(is_hashed(PARAMS, unwritable));

    assert_true(is_hashed(PARAMS, CACHE));
    glob_t records;
    uint8_t *text = NULL;
    size_t length = 0;
    assert_int_equal(glob(scratch_path("cache/digests/*.digest"), 0, NULL, &records), 0);
    assert_ok(cuzk_file_read(&text, &length, records.gl_pathv[0], CUZK_MIB));
    assert_memory_equal(text, "cuzk-digest 1\n", 14);
    assert_ok(cuzk_file_replace(records.gl_pathv[0], text, length - 5));
    assert_true(is_hashed(PARAMS, CACHE));
    const size_t version = 12, in_digest = length - 5, places[] = {version, in_digest};
    for (size_t i = 0; i < CUZK_COUNT_OF(places); i++) {
        text[places[i]] ^= 0x80;
        assert_ok(cuzk_file_replace(records.gl_pathv[0], text, length));
        text[places[i]] ^= 0x80;
        assert_true(is_hashed(PARAMS, CACHE));
    }
    assert_false(is_hashed(PARAMS, CACHE));
    free(text);
    globfree(&records);
}

static void the_digest_is_the_start_of_blake2b_512(void **state) {
    (void)state;
    put_file("abc", 3);
    assert_string_equal(digest_of(PARAMS).hex, "ba80a53f981c4d0d6a2797b69f12f6e9"); /* RFC 7693, appendix A */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(files_that_are_no_keys_are_named),
        scratch_test(a_cut_is_placed),
        scratch_test(a_transcript_may_follow),
        scratch_test(a_flipped_byte_is_placed),
        scratch_test(keys_of_other_circuits_and_setups_are_refused),
        scratch_test(a_file_that_changes_while_open_is_refused),
        scratch_test(hashing_reports_progress_and_can_be_stopped),
        scratch_test(a_digest_is_remembered_until_the_file_changes),
        scratch_test(a_bad_cache_only_costs_hashing),
        scratch_test(the_digest_is_the_start_of_blake2b_512),
    };
    return cmocka_run_group_tests(tests, make_good_key, free_good_key);
}
