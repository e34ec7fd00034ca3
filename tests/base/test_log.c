#include "base/log.h"
#include "support/check.h"

#include <stdlib.h>
#include <string.h>

/* What an info and a debug line leave in the log, after the time. */
static void assert_logged(cuzk_log_format format, const char *job, const char *message, const char *expected) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    cuzk_log_configure(CUZK_LOG_INFO, format, stream);
    cuzk_log(CUZK_LOG_INFO, job, "%s", message);
    cuzk_log(CUZK_LOG_DEBUG, job, "hidden");
    cuzk_log_configure(CUZK_LOG_INFO, CUZK_LOG_TEXT, NULL);
    assert_int_equal(fclose(stream), 0);
    const size_t time_length =
        strlen(format == CUZK_LOG_JSON ? "{\"time\":\"" : "") + strlen("2026-01-01T00:00:00.000");
    assert_true(length > time_length);
    assert_string_equal(text + time_length, expected);
    free(text);
}

static void lines_name_their_job(void **state) {
    (void)state;
    assert_logged(CUZK_LOG_TEXT, NULL, "ready", "Z info  ready\n");
    assert_logged(CUZK_LOG_TEXT, "porep-1", "done", "Z info  job \"porep-1\": done\n");
    assert_logged(CUZK_LOG_JSON, NULL, "ready", "Z\",\"level\":\"info\",\"message\":\"ready\"}\n");
    assert_logged(CUZK_LOG_JSON, "a", "done", "Z\",\"level\":\"info\",\"job\":\"a\",\"message\":\"done\"}\n");
}

static void a_clients_string_stays_text(void **state) {
    (void)state;
    assert_logged(CUZK_LOG_TEXT, "a\"\nb%s", "\x1b[2J\xc2\x9b \xc3\xa9 \xff\xc0\x80",
                  "Z info  job \"a\\\"\\u000ab%s\": \\u001b[2J\\u009b \xc3\xa9 \\ufffd\\ufffd\\ufffd\n");
    assert_logged(CUZK_LOG_JSON, "\\", "\"}\r\xe2\x80",
                  "Z\",\"level\":\"info\",\"job\":\"\\\\\",\"message\":\"\\\"}\\u000d\\ufffd\\ufffd\"}\n");
}

static void a_command_loses_nothing_of_a_long_line(void **state) {
    (void)state;
    enum { LENGTH = 10 * CUZK_LOG_LINE_BYTES };
    static char message[LENGTH + 1], expected[LENGTH + 16];
    memset(message, 'x', LENGTH);
    snprintf(expected, sizeof expected, "Z info  %s\n", message);
    assert_logged(CUZK_LOG_TEXT, NULL, message, expected);
}

static void levels_read_as_people_and_rust_log_write_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        cuzk_log_level level;
    } cases[] = {{"off", CUZK_LOG_OFF},
                 {"WARNING", CUZK_LOG_WARN},
                 {" error\r\n", CUZK_LOG_ERROR},
                 {"trace", CUZK_LOG_DEBUG},
                 {"h2=trace", CUZK_LOG_INFO},
                 {"warn,h2=debug", CUZK_LOG_WARN},
                 {"cuzk_core=debug, cuzk_server=warn,error", CUZK_LOG_DEBUG}};
    cuzk_log_level level;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(cuzk_log_level_parse(&level, cases[i].text));
        assert_int_equal(level, cases[i].level);
    }
    assert_fails(cuzk_log_level_parse(&level, "loud"), CUZK_ERR_INPUT, "\"loud\" is no log level");
    assert_fails(cuzk_log_level_parse(&level, ""), CUZK_ERR_INPUT, "no log level");
    cuzk_log_format format;
    assert_ok(cuzk_log_format_parse(&format, "JSON"));
    assert_int_equal(format, CUZK_LOG_JSON);
    assert_fails(cuzk_log_format_parse(&format, "xml"), CUZK_ERR_INPUT, "text or json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_name_their_job),
        cmocka_unit_test(a_clients_string_stays_text),
        cmocka_unit_test(a_command_loses_nothing_of_a_long_line),
        cmocka_unit_test(levels_read_as_people_and_rust_log_write_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
