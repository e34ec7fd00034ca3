#include "cli/command.h"

#include <stdio.h>

void cuzk_help_overview(void) {
    puts("cuzk proves Filecoin's PoRep, SnapDeals, WindowPoSt and WinningPoSt for Curio.\n\n"
         "Usage: cuzk [COMMAND] [OPTIONS]\n\n"
         "Commands:");
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        printf("  %-14s %s\n", (*command)->name, (*command)->summary);
    puts("\nA CIRCUIT is porep, snap, wpost or winning, a hyphen, and 2k, 8m, 512m, 32g or 64g.\n"
         "The exit status is 0 for success or valid, 1 for invalid and 2 for an error.\n"
         "'cuzk COMMAND --help' describes a command. With no command, cuzk is the daemon:\n");
}

static void print_options(const cuzk_option *options) {
    for (const cuzk_option *option = options; option->name; option++) {
        if (!option->help) continue;
        char spelling[64];
        snprintf(spelling, sizeof spelling, "--%s %s", option->name, option->value ? option->value : "");
        if (option->letter)
            printf("  -%c, ", option->letter);
        else
            fputs("      ", stdout);
        printf("%-22s %s\n", spelling, option->help);
    }
}

void cuzk_help_command(const cuzk_command *command, const cuzk_option *common) {
    printf("Usage: cuzk %s %s%s[OPTIONS]\n\n%s.\n", command->name, command->usage, *command->usage ? " " : "",
           command->summary);
    if (command->details) puts(command->details);
    puts("\nOptions:");
    for (size_t i = 0; i < CUZK_MAX_OPTION_TABLES && command->options[i]; i++)
        print_options(command->options[i]);
    print_options(common);
    printf("\nExample:\n  %s\n", command->example);
}
