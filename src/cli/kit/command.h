/* What a subcommand is. To add one, write a file that defines its cuzk_command, and list it in commands.c. */
#ifndef CUZK_CLI_KIT_COMMAND_H
#define CUZK_CLI_KIT_COMMAND_H

#include "cli/kit/option.h"
#include "cli/kit/report.h"

typedef struct {
    char **operands;
    size_t operand_count;
    cuzk_report *report; /* standard output, as text or JSON */
    bool answer_is_no;   /* set by a command whose verdict is "invalid": the exit status is then 1 */
} cuzk_invocation;

enum { CUZK_MAX_OPTION_TABLES = 8, CUZK_MANY_OPERANDS = 1 << 20 };

typedef struct {
    const char *name;  /* one word, or two such as "bench msm" */
    const char *usage; /* what follows the name */
    unsigned min_operands, max_operands;
    const char *summary; /* one line; null hides the command */
    const char *details; /* may be null */
    const char *example;
    bool reports; /* it takes --json */
    const cuzk_option *options[CUZK_MAX_OPTION_TABLES];
    cuzk_status (*run)(cuzk_invocation *call); /* a failure is printed, and the exit status is 2 */
    const char *program;                       /* in place of `run`: a sibling that gets the whole command line */
} cuzk_command;

/* Ends with null. The first is the one that runs when none is named. */
extern const cuzk_command *const cuzk_commands[];

/* A sibling lists these, through which it writes its own part of the man page and of the completion script. */
extern const cuzk_command cuzk_command_manual_part, cuzk_command_completion_part;

/* First the options that every command takes, which start with --json if it reports, and then its own. */
typedef struct {
    const cuzk_option *at[CUZK_MAX_OPTION_TABLES + 2];
} cuzk_option_tables;

cuzk_option_tables cuzk_command_tables(const cuzk_command *command);

#define CUZK_PURPOSE_HELP "cuzk proves Filecoin's PoRep, SnapDeals, WindowPoSt and WinningPoSt for Curio."
#define CUZK_CIRCUIT_HELP "A CIRCUIT is porep, snap, wpost or winning, a hyphen, and 2k, 8m, 512m, 32g or 64g."
#define CUZK_SRS_HELP "In place of a CIRCUIT, inner-product is the SRS, which only aggregates need."
#define CUZK_EXIT_HELP "The exit status is 0 for success or valid, 1 for invalid and 2 for an error."

void cuzk_help_overview(void);

/* A group is the commands whose first word is `word`. */
bool cuzk_help_is_group(const char *word);
void cuzk_help_group(const char *word);

/* `common` holds the options that every command takes. */
void cuzk_help_command(const cuzk_command *command, const cuzk_option *common);

#endif
