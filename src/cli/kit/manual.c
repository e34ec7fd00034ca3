/* The man page, written from the table of commands. */
#include "cli/kit/command.h"
#include "cli/kit/sibling.h"
#include "config/config.h"

#include <stdio.h>
#include <string.h>

/* Text as roff shows it unchanged, so that it can be pasted into a shell. */
static void put(const char *text) {
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n')) fputs("\\&", stdout);
        if (*at == '-')
            fputs("\\-", stdout);
        else if (*at == '\\')
            fputs("\\e", stdout);
        else if (*at == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*at);
    }
}

static void put_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    put(text);
    fputs(after, stdout);
}

static void put_entry(const char *term, const char *meaning) {
    put_between(".TP\n\\fB", term, "\\fR\n");
    put_between("", meaning, "\n");
}

static void put_option(const cuzk_option *option) {
    puts(".TP");
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    put_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value) put_between(" \\fI", option->value, "\\fR");
    put_between("\n", option->help, "\n");
}

static void put_command(const cuzk_command *command) {
    put_between(".SS \"cuzk ", command->name, *command->usage ? " " : "");
    put_between("", command->usage, "\"\n");
    put_between("", command->summary, ".\n");
    if (command->details) put_between("", command->details, "\n");
    const cuzk_option_tables tables = cuzk_command_tables(command);
    for (const cuzk_option *const *table = tables.at + 1; *table; table++)
        for (const cuzk_option *option = *table; option->name; option++)
            if (option->help) put_option(option);
    if (command->reports) put_option(tables.at[0]);
    put_between(".PP\nExample:\n.IP\n.EX\n", command->example, "\n.EE\n");
}

static cuzk_status put_commands(cuzk_invocation *call) {
    (void)call;
    return cuzk_sibling_describe_all(put_command, cuzk_command_manual_part.name);
}

const cuzk_command cuzk_command_manual_part = {.name = "manual-part", .usage = "", .run = put_commands};

static cuzk_status run(cuzk_invocation *call) {
    puts(".TH CUZK 1 \"\" \"cuzk " CUZK_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\ncuzk \\- a Groth16 proving daemon for Filecoin\n"
         ".SH SYNOPSIS\n\\fBcuzk\\fR [\\fICOMMAND\\fR] [\\fIOPTIONS\\fR]");
    put_between(".SH DESCRIPTION\n", CUZK_PURPOSE_HELP "\nWith no command, it is the daemon.\n" CUZK_CIRCUIT_HELP,
                "\n");
    puts(".SH OPTIONS\nEvery command takes these.");
    for (const cuzk_option *option = cuzk_command_tables(cuzk_commands[0]).at[0]; option->name; option++)
        put_option(option);
    puts(".SH COMMANDS");
    CUZK_TRY(put_commands(call));
    put_between(".SH EXIT STATUS\n", CUZK_EXIT_HELP, "\n.SH ENVIRONMENT\n");
    put_entry("CUDA_VISIBLE_DEVICES", "The cards that may be used.");
    put_entry("IPFS_GATEWAY", "The URL to which 'cuzk params fetch' appends a content id.");
    put_entry("RUST_LOG", "The daemon's log level. It wins over the option and the configuration.");
    puts(".SH FILES");
    put_entry(CUZK_DEFAULT_CONFIG_PATH,
              "The configuration. A commented sample is share/cuzk/cuzk.toml under the prefix.");
    put_entry(CUZK_DEFAULT_PARAMS_DIR, "The keys, unless srs.param_cache names another folder.");
    put_entry(CUZK_DEFAULT_LISTEN, "Where Curio connects, unless daemon.listen names another address.");
    puts(".SH SEE ALSO\nThe pages in share/doc/cuzk under the prefix.");
    return CUZK_OK;
}

const cuzk_command cuzk_command_manual = {
    .name = "manual",
    .usage = "",
    .summary = "Print the man page",
    .example = "cuzk manual",
    .details = "It is in roff: read it with 'cuzk manual | man -l -'.",
    .run = run,
};
