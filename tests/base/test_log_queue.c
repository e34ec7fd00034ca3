/* The log of a daemon. Queueing lasts for the process, so the tests share one descriptor and change what it leads to.
 */
#include "base/log.h"
#include "base/numbers.h"
#include "base/utf8.h"
#include "support/check.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <yajl/yajl_tree.h>

enum { THREADS = 4, LINES_EACH = 1000, PADDING = 1000 };

#define LOSS_NOTE "log lines dropped: "

static FILE *destination, *reader;
static char line[2 * CUZK_LOG_LINE_BYTES];

static void redirect(int file) {
    assert_true(dup2(file, fileno(destination)) >= 0);
}

static void log_to_new_pipe(int flags) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(fcntl(ends[1], F_SETFL, flags), 0);
    cuzk_log_flush();
    if (reader) fclose(reader);
    reader = fdopen(ends[0], "r");
    redirect(ends[1]);
    close(ends[1]);
    cuzk_log_configure(CUZK_LOG_DEBUG, CUZK_LOG_TEXT, NULL);
}

static const char *next_line(void) {
    assert_non_null(fgets(line, sizeof line, reader));
    assert_in_range(strlen(line), 1, CUZK_LOG_LINE_BYTES);
    assert_int_equal(line[strlen(line) - 1], '\n');
    return line;
}

/* The number that follows `words` in the current line, or -1. */
static long number_after(const char *words) {
    const char *found = strstr(line, words);
    return found ? strtol(found + strlen(words), NULL, 10) : -1;
}

static void wait_for_drops(uint64_t total) {
    while (cuzk_log_dropped_lines() < total)
        usleep(1000);
}

static void *chatter(void *name) {
    for (int i = 0; i < LINES_EACH; i++)
        cuzk_log(CUZK_LOG_INFO, NULL, "thread %d line %d %*s", *(int *)name, i, PADDING, "");
    return NULL;
}

static void flood_and_then_read(int pipe_flags) {
    log_to_new_pipe(pipe_flags);
    const uint64_t dropped_before = cuzk_log_dropped_lines();
    pthread_t threads[THREADS];
    int names[THREADS];
    for (int i = 0; i < THREADS; i++) {
        names[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, chatter, &names[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cuzk_log(CUZK_LOG_WARN, NULL, "severe %*s", PADDING, "");
    cuzk_log(CUZK_LOG_ERROR, NULL, "severe %*s", PADDING, "");
    const long dropped = (long)(cuzk_log_dropped_lines() - dropped_before);
    assert_true(dropped > 0);
    if (pipe_flags == 0) cuzk_log_flush(); /* it gives up */

    long kept = 0, told = 0, severe = 0, latest[THREADS] = {-1, -1, -1, -1};
    while (told < dropped || severe < 2) {
        if (strstr(next_line(), "severe")) {
            severe++;
        } else if (strstr(line, LOSS_NOTE)) {
            told += number_after(LOSS_NOTE);
        } else {
            const long thread = number_after("thread ");
            assert_in_range(thread, 0, THREADS - 1);
            assert_true(number_after("line ") > latest[thread]);
            latest[thread] = number_after("line ");
            kept++;
        }
    }
    assert_int_equal(told, dropped);
    assert_int_equal(kept + dropped, THREADS * LINES_EACH);
    cuzk_log(CUZK_LOG_DEBUG, NULL, "flowing again");
    assert_non_null(strstr(next_line(), "flowing again"));
}

static void an_unread_pipe_costs_chatter_and_holds_up_nobody(void **state) {
    (void)state;
    flood_and_then_read(0);
    flood_and_then_read(O_NONBLOCK);
}

static void lines_that_a_closed_pipe_refuses_are_counted(void **state) {
    (void)state;
    log_to_new_pipe(0);
    fclose(reader);
    reader = NULL;
    const uint64_t dropped_before = cuzk_log_dropped_lines();
    cuzk_log(CUZK_LOG_ERROR, NULL, "one");
    cuzk_log_verbatim(CUZK_LOG_INFO, "two\nthree\n", strlen("two\nthree\n"));
    wait_for_drops(dropped_before + 3);

    log_to_new_pipe(0);
    cuzk_log(CUZK_LOG_INFO, NULL, "back");
    assert_non_null(strstr(next_line(), "back"));
    assert_non_null(strstr(next_line(), "warn  " LOSS_NOTE "3;"));
}

/* The size limit stands for a full disk. It also raises SIGXFSZ, which would end the process. */
static void a_line_torn_by_a_full_file_is_not_joined_to_the_next(void **state) {
    (void)state;
    const int file = memfd_create("log", 0);
    if (file < 0) abort();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    cuzk_log_flush();
    redirect(file);
    const uint64_t dropped_before = cuzk_log_dropped_lines();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen("torn"), usual.rlim_max}), 0);
    cuzk_log_verbatim(CUZK_LOG_INFO, "torn apart\n", strlen("torn apart\n"));
    wait_for_drops(dropped_before + 1);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);

    cuzk_log_verbatim(CUZK_LOG_INFO, "whole\n", strlen("whole\n"));
    char text[256] = "";
    while (!strstr(text, LOSS_NOTE "1;")) {
        cuzk_log_flush();
        assert_true(pread(file, text, sizeof text - 1, 0) > 0);
    }
    assert_memory_equal(text, "torn\nwhole\n", strlen("torn\nwhole\n"));
    close(file);
}

/* `field` is a start of `whole`, and a note with the length of the rest. */
static void assert_cut_from(const char *field, const char *whole) {
    const char *note = strstr(field, " [cut: ");
    assert_non_null(note);
    const size_t kept = (size_t)(note - field);
    char expected[64];
    snprintf(expected, sizeof expected, " [cut: %zu more bytes]", strlen(whole) - kept);
    assert_string_equal(note, expected);
    assert_true(kept > 100);
    assert_memory_equal(field, whole, kept);
    uint32_t code;
    assert_int_not_equal(cuzk_utf8_read((const unsigned char *)whole + kept, &code), 0);
}

static void a_long_line_is_cut_between_characters_and_says_so(void **state) {
    (void)state;
    static const char *const characters[] = {"x", "\"", "\n", "\xe8\xa8\xbc", "\xf0\x9f\xa6\x80"};
    static char text[5 * CUZK_LOG_LINE_BYTES];
    log_to_new_pipe(0);
    for (size_t i = 0; i < CUZK_COUNT_OF(characters); i++) {
        for (size_t shift = 0; shift < 6; shift++) {
            char *end = (char *)memset(text, '-', shift) + shift;
            for (int count = 0; count < CUZK_LOG_LINE_BYTES; count++)
                end = stpcpy(end, characters[i]);
            cuzk_log_configure(CUZK_LOG_INFO, CUZK_LOG_TEXT, NULL);
            cuzk_log(CUZK_LOG_ERROR, NULL, "%s", text);
            assert_non_null(strstr(next_line(), " more bytes]\n"));

            cuzk_log_configure(CUZK_LOG_INFO, CUZK_LOG_JSON, NULL);
            cuzk_log(CUZK_LOG_ERROR, text, "%s", text);
            yajl_val event = yajl_tree_parse(next_line(), NULL, 0);
            assert_non_null(event);
            assert_cut_from(yajl_tree_get(event, (const char *[]){"job", NULL}, yajl_t_string)->u.string, text);
            assert_cut_from(yajl_tree_get(event, (const char *[]){"message", NULL}, yajl_t_string)->u.string, text);
            yajl_tree_free(event);
        }
    }
}

static int start_queueing(void **state) {
    (void)state;
    destination = fopen("/dev/null", "w");
    cuzk_log_configure(CUZK_LOG_DEBUG, CUZK_LOG_TEXT, destination);
    assert_ok(cuzk_log_never_block());
    assert_ok(cuzk_log_never_block());
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unread_pipe_costs_chatter_and_holds_up_nobody),
        cmocka_unit_test(lines_that_a_closed_pipe_refuses_are_counted),
        cmocka_unit_test(a_line_torn_by_a_full_file_is_not_joined_to_the_next),
        cmocka_unit_test(a_long_line_is_cut_between_characters_and_says_so),
    };
    return cmocka_run_group_tests(tests, start_queueing, NULL);
}
