#include "base/file.h"
#include "support/check.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_holds(const char *path, const char *text) {
    uint8_t *bytes = NULL;
    size_t length = 0;
    assert_ok(cuzk_file_read(&bytes, &length, path, strlen(text)));
    assert_int_equal(length, strlen(text));
    assert_string_equal((const char *)bytes, text);
    free(bytes);
}

static void reading_keeps_to_the_limit(void **state) {
    (void)state;
    uint8_t *bytes = NULL;
    size_t length = 0;
    assert_fails(cuzk_file_read(&bytes, &length, scratch_path("a"), 9), CUZK_ERR_NOT_FOUND, scratch_path("a"));
    assert_fails(cuzk_file_read(&bytes, &length, scratch_path(""), 9), CUZK_ERR_IO, "Is a directory");
    assert_fails(cuzk_file_read(&bytes, &length, "/dev/zero", 100000), CUZK_ERR_INPUT, "limit of 100000 bytes");
    assert_ok(cuzk_file_create(scratch_path("a"), "four", 4));
    assert_fails(cuzk_file_read(&bytes, &length, scratch_path("a"), 3), CUZK_ERR_INPUT, "limit of 3 bytes");
    assert_holds(scratch_path("a"), "four");
    assert_ok(cuzk_file_create(scratch_path("empty"), "", 0));
    assert_holds(scratch_path("empty"), "");
}

static void pipes_are_read_and_written(void **state) {
    (void)state;
    char text[4097] = {0}, path[32];
    memset(text, 'x', sizeof text - 1);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[1]);
    assert_ok(cuzk_file_replace(path, text, strlen(text)));
    close(ends[1]);
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    assert_holds(path, text);
    close(ends[0]);
}

static void creating_never_overwrites(void **state) {
    (void)state;
    assert_ok(cuzk_file_create(scratch_path("a"), "old", 3));
    assert_fails(cuzk_file_create(scratch_path("a"), "new", 3), CUZK_ERR_INPUT, "already exists");
    assert_holds(scratch_path("a"), "old");
    assert_int_equal(symlink("nowhere", scratch_path("link")), 0);
    assert_fails(cuzk_file_create(scratch_path("link"), "new", 3), CUZK_ERR_INPUT, "already exists");
    assert_fails(cuzk_file_create(scratch_path("no/a"), "new", 3), CUZK_ERR_IO, scratch_path("no/a"));
    assert_int_equal(scratch_count(""), 2);
}

static void replacing_keeps_links_and_modes(void **state) {
    (void)state;
    assert_ok(cuzk_file_replace(scratch_path("a"), "a long text", 11));
    assert_int_equal(chmod(scratch_path("a"), 0600), 0);
    assert_int_equal(symlink("a", scratch_path("link")), 0);
    assert_ok(cuzk_file_replace(scratch_path("link"), "new", 3));
    assert_holds(scratch_path("a"), "new");
    struct stat facts;
    assert_int_equal(stat(scratch_path("a"), &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_int_equal(scratch_count(""), 2);
}

static void a_draft_appears_only_when_published(void **state) {
    (void)state;
    cuzk_draft *first = NULL, *second = NULL, *dropped = NULL;
    assert_ok(cuzk_draft_new(&first, scratch_path("a"), 4));
    assert_ok(cuzk_draft_new(&second, scratch_path("a"), 4));
    assert_ok(cuzk_draft_new(&dropped, scratch_path("b"), 4));
    assert_ok(cuzk_draft_write(first, "cd", 2, 2));
    assert_ok(cuzk_draft_write(first, "ab", 2, 0));
    assert_int_not_equal(access(scratch_path("a"), F_OK), 0);
    assert_ok(cuzk_draft_publish(first));
    assert_fails(cuzk_draft_publish(second), CUZK_ERR_INPUT, "already exists");
    cuzk_draft_free(first);
    cuzk_draft_free(second);
    cuzk_draft_free(dropped);
    assert_holds(scratch_path("a"), "abcd");
    assert_int_equal(scratch_count(""), 1);
}

static void directories_are_made_with_their_parents(void **state) {
    (void)state;
    assert_ok(cuzk_directory_make(scratch_path("a//b/c/")));
    assert_ok(cuzk_directory_make(scratch_path("a/b")));
    assert_ok(cuzk_file_create(scratch_path("a/b/c/file"), "x", 1));
    assert_fails(cuzk_directory_make(scratch_path("a/b/c/file/d")), CUZK_ERR_IO, "a/b/c/file");
    assert_fails(cuzk_directory_make(""), CUZK_ERR_IO, "cannot make the directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(reading_keeps_to_the_limit),          cmocka_unit_test(pipes_are_read_and_written),
        scratch_test(creating_never_overwrites),           scratch_test(replacing_keeps_links_and_modes),
        scratch_test(a_draft_appears_only_when_published), scratch_test(directories_are_made_with_their_parents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
