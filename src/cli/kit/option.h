/* Command-line options as tables, which both getopt_long and the help read. A process runs one command, so each option
 * stores its value in a static variable of the file that declares it. */
#ifndef CUZK_CLI_KIT_OPTION_H
#define CUZK_CLI_KIT_OPTION_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A table ends with an entry that has no name. */
typedef struct {
    const char *name;
    char letter;       /* 0 for none */
    const char *value; /* what the help calls it; null if the option takes none */
    cuzk_status (*read)(void *target, const char *text);
    void *target;
    const char *help; /* null for another spelling, which the help leaves out */
} cuzk_option;

/* A number or a size, which starts as its default. `max` of 0 means no bound. */
typedef struct {
    uint64_t value, min, max;
    bool given;
} cuzk_number;

/* Readers, by what `target` points to. */
cuzk_status cuzk_read_flag(void *target, const char *text);     /* bool */
cuzk_status cuzk_read_text(void *target, const char *text);     /* const char *, never empty */
cuzk_status cuzk_read_number(void *target, const char *text);   /* cuzk_number */
cuzk_status cuzk_read_size(void *target, const char *text);     /* cuzk_number */
cuzk_status cuzk_read_duration(void *target, const char *text); /* double */

/* `tables` ends with null. Reads every option, and moves the operands to the end of `argv`, from `*first_operand`. */
cuzk_status cuzk_options_read(const cuzk_option *const *tables, int *first_operand, int argc, char **argv);

/* The index of the first operand, or `argc` if there is none. It reads no values and moves nothing. */
int cuzk_options_skip(const cuzk_option *const *tables, int argc, char **argv);

#endif
