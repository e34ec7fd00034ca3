#include "cli/kit/command.h"

#include <stdio.h>
#include <string.h>

void cuzk_help_overview(void) {
    puts(CUZK_PURPOSE_HELP "\n\nUsage: cuzk [COMMAND] [OPTIONS]\n\n"
                           "Commands:");
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if ((*command)->summary) printf("  %-14s %s\n", (*command)->name, (*command)->summary);
    puts("\n" CUZK_CIRCUIT_HELP "\n" CUZK_EXIT_HELP "\n"
         "'cuzk COMMAND --help' describes a command. With no command, cuzk is the daemon:\n");
}

static bool is_in_group(const cuzk_command *command, const char *word) {
    return strncmp(command->name, word, strlen(word)) == 0 && command->name[strlen(word)] == ' ';
}

bool cuzk_help_is_group(const char *word) {
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if (is_in_group(*command, word)) return true;
    return false;
}

void cuzk_help_group(const char *word) {
    printf("Usage: cuzk %s COMMAND [OPTIONS]\n\nCommands:\n", word);
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if (is_in_group(*command, word)) printf("  %-14s %s\n", (*command)->name, (*command)->summary);
    puts("\nExamples:");
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if (is_in_group(*command, word)) printf("  %s\n", (*command)->example);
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
