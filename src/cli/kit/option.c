#include "cli/kit/option.h"

#include "base/nearest.h"
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_LONG_CODE = 256 };

typedef struct {
    const cuzk_option *options[MAX_OPTIONS];
    struct option names[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
} getopt_tables;

cuzk_status cuzk_read_flag(void *target, const char *text) {
    (void)text;
    *(bool *)target = true;
    return CUZK_OK;
}

cuzk_status cuzk_read_text(void *target, const char *text) {
    if (!*text) return CUZK_FAIL(CUZK_ERR_INPUT, "the value is empty");
    *(const char **)target = text;
    return CUZK_OK;
}

static cuzk_status store(cuzk_number *number, uint64_t value, const char *text) {
    if (value < number->min) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is below %" PRIu64, text, number->min);
    if (number->max && value > number->max) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is above %" PRIu64, text, number->max);
    number->value = value;
    number->given = true;
    return CUZK_OK;
}

cuzk_status cuzk_read_number(void *target, const char *text) {
    char *end = NULL;
    errno = 0;
    const uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end) return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is not a whole number", text);
    if (errno) return CUZK_FAIL(CUZK_ERR_INPUT, "%s does not fit 64 bits", text);
    return store(target, value, text);
}

cuzk_status cuzk_read_size(void *target, const char *text) {
    uint64_t bytes = 0;
    CUZK_TRY(cuzk_parse_size(&bytes, text));
    return store(target, bytes, text);
}

cuzk_status cuzk_read_duration(void *target, const char *text) {
    return cuzk_parse_duration(target, text);
}

/* Also resets getopt. */
static void prepare(getopt_tables *out, const cuzk_option *const *tables, bool stop_at_operand) {
    *out = (getopt_tables){0};
    char *letter = out->letters;
    if (stop_at_operand) *letter++ = '+';
    *letter++ = ':';
    int count = 0;
    for (; *tables; tables++) {
        for (const cuzk_option *option = *tables; option->name && count < MAX_OPTIONS; option++, count++) {
            out->options[count] = option;
            out->names[count] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                                FIRST_LONG_CODE + count};
            if (option->letter) *letter++ = option->letter;
            if (option->letter && option->value) *letter++ = ':';
        }
    }
    optind = 0;
    opterr = 0;
}

static const cuzk_option *find(const getopt_tables *tables, int code) {
    if (code >= FIRST_LONG_CODE) return tables->options[code - FIRST_LONG_CODE];
    for (size_t i = 0; code && i < MAX_OPTIONS && tables->options[i]; i++)
        if (tables->options[i]->letter == code) return tables->options[i];
    return NULL;
}

static cuzk_status explain(const getopt_tables *tables, const char *word) {
    const cuzk_option *option = find(tables, optopt);
    if (option) return CUZK_FAIL(CUZK_ERR_INPUT, "--%s %s value", option->name, option->value ? "needs a" : "takes no");
    if (optopt) return CUZK_FAIL(CUZK_ERR_INPUT, "unknown option -%c", optopt);
    char name[64];
    const char *typed = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    cuzk_nearest nearest = {.typed = name};
    for (size_t i = 0; i < MAX_OPTIONS && tables->options[i]; i++)
        cuzk_nearest_consider(&nearest, tables->options[i]->name);
    if (nearest.word) return CUZK_FAIL(CUZK_ERR_INPUT, "unknown option %s; did you mean --%s?", word, nearest.word);
    return CUZK_FAIL(CUZK_ERR_INPUT, "unknown or ambiguous option %s", word);
}

cuzk_status cuzk_options_read(const cuzk_option *const *tables, int *first_operand, int argc, char **argv) {
    getopt_tables prepared;
    prepare(&prepared, tables, false);
    for (int code; (code = getopt_long(argc, argv, prepared.letters, prepared.names, NULL)) != -1;) {
        const cuzk_option *option = find(&prepared, code);
        if (!option) return explain(&prepared, argv[optind - 1]);
        const cuzk_status status = option->read(option->target, optarg);
        if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "--%s", option->name);
    }
    *first_operand = optind;
    return CUZK_OK;
}

int cuzk_options_skip(const cuzk_option *const *tables, int argc, char **argv) {
    getopt_tables prepared;
    prepare(&prepared, tables, true);
    while (getopt_long(argc, argv, prepared.letters, prepared.names, NULL) != -1) {
    }
    return optind;
}
