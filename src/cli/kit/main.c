/* Finds the command, reads its options, runs it and turns the outcome into an exit status. */
#include "base/nearest.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "cli/kit/sibling.h"
#include "commit.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_YES, EXIT_NO, EXIT_ERROR };

static bool json, help, version;

/* A command that reports nothing gets all but the first. */
static const cuzk_option common_options[] = {
    {"json", 0, NULL, cuzk_read_flag, &json, "print the report as JSON"},
    {"log-level", 0, "LEVEL", cuzk_read_log_level, NULL, "off, error, warn, info or debug"},
    {"help", 'h', NULL, cuzk_read_flag, &help, "print this help"},
    {"version", 'V', NULL, cuzk_read_flag, &version, "print the version"},
    {0},
};

static const cuzk_option *common_options_of(const cuzk_command *command) {
    return common_options + !command->reports;
}

cuzk_option_tables cuzk_command_tables(const cuzk_command *command) {
    cuzk_option_tables tables = {{common_options_of(command)}};
    for (size_t i = 0; i < CUZK_MAX_OPTION_TABLES; i++)
        tables.at[i + 1] = command->options[i];
    return tables;
}

/* `second` may be null. */
static const cuzk_command *named(const char *first, const char *second) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", first, second ? " " : "", second ? second : "");
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0) return *command;
    return NULL;
}

static void remove_word(int *argc, char **argv, int index) {
    memmove((void *)(argv + index), (void *)(argv + index + 1), (size_t)(*argc - index) * sizeof *argv);
    --*argc;
}

/* Takes the command's words out of argv. Options may stand before the second, as they do for upstream's cuzk-bench. */
static const cuzk_command *take_command(int *argc, char **argv) {
    const char *first = argv[1];
    remove_word(argc, argv, 1);
    const cuzk_command *command = named(first, NULL);
    int second = 1;
    if (command) {
        const cuzk_option_tables tables = cuzk_command_tables(command);
        second = cuzk_options_skip(tables.at, *argc, argv);
    }
    const cuzk_command *longer = second < *argc ? named(first, argv[second]) : NULL;
    if (!longer) return command;
    remove_word(argc, argv, second);
    return longer;
}

static int misuse(const char *command_name) {
    cuzk_print_error(cuzk_error_message());
    fprintf(stderr, "Try 'cuzk %s%s--help'.\n", command_name, *command_name ? " " : "");
    return EXIT_ERROR;
}

/* Adds to the thread's error message, if a command is near the words typed. `second` may be null. */
static void suggest_command(const char *first, const char *second) {
    char both[128];
    snprintf(both, sizeof both, "%s %s", first, second ? second : "");
    cuzk_nearest one_word = {.typed = first}, two_words = {.typed = both};
    for (const cuzk_command *const *command = cuzk_commands; *command; command++)
        if ((*command)->summary)
            cuzk_nearest_consider(strchr((*command)->name, ' ') ? &two_words : &one_word, (*command)->name);
    const char *meant = two_words.word ? two_words.word : one_word.word;
    if (meant) cuzk_error_set("%s; did you mean 'cuzk %s'?", cuzk_error_message(), meant);
}

/* For a first word, such as "params", that is no command by itself. */
static int explain_group(const char *word, int argc, char **argv) {
    if (help || (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))) {
        cuzk_help_group(word);
        return EXIT_YES;
    }
    cuzk_error_set("'cuzk %s' must be followed by one of its commands", word);
    suggest_command(word, argv[1]);
    return misuse(word);
}

static cuzk_status check_operands(const cuzk_command *command, const cuzk_invocation *call) {
    if (call->operand_count < command->min_operands)
        return CUZK_FAIL(CUZK_ERR_INPUT, "too few arguments: the usage is 'cuzk %s %s'", command->name, command->usage);
    if (call->operand_count > command->max_operands)
        return CUZK_FAIL(CUZK_ERR_INPUT, "unexpected argument \"%s\"", call->operands[command->max_operands]);
    return CUZK_OK;
}

static int run(const cuzk_command *command, cuzk_invocation *call) {
    cuzk_status status = cuzk_report_new(&call->report, json);
    if (status == CUZK_OK) status = command->run(call);
    cuzk_bar_stop();
    const char *error = status == CUZK_OK ? NULL : cuzk_error_message();
    cuzk_report_finish(call->report, error);
    if (!error) return call->answer_is_no ? EXIT_NO : EXIT_YES;
    cuzk_print_error(error);
    return EXIT_ERROR;
}

static int hand_over(const char *program, char **argv) {
    cuzk_path path;
    if (cuzk_sibling_find(&path, program) == CUZK_OK) {
        execv(path.text, argv);
        cuzk_error_set("cannot run %s: %m", path.text);
    }
    cuzk_print_error(cuzk_error_message());
    return EXIT_ERROR;
}

static int dispatch(int argc, char **argv) {
    const cuzk_command *whole = argc > 1 ? named(argv[argc > 2 && strcmp(argv[1], "help") == 0 ? 2 : 1], NULL) : NULL;
    if (whole && whole->program) return hand_over(whole->program, argv);
    if (argc > 1 && strcmp(argv[1], "help") == 0) {
        help = true;
        remove_word(&argc, argv, 1);
    }
    const char *word = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;
    const cuzk_command *command = word ? take_command(&argc, argv) : cuzk_commands[0];
    if (word && !command && cuzk_help_is_group(word)) return explain_group(word, argc, argv);
    if (!command) {
        cuzk_error_set("unknown command \"%s\"", word);
        suggest_command(word, argv[1]);
        return misuse("");
    }
    const cuzk_option_tables tables = cuzk_command_tables(command);
    int first = 0;
    if (cuzk_options_read(tables.at, &first, argc, argv) != CUZK_OK) return misuse(word ? command->name : "");
    if (help && command->summary) {
        if (!word) cuzk_help_overview();
        cuzk_help_command(command, common_options_of(command));
        return EXIT_YES;
    }
    if (version) {
        puts("cuzk " CUZK_VERSION " (commit " CUZK_COMMIT "; back ends: " CUZK_BACK_ENDS ")");
        return EXIT_YES;
    }
    cuzk_invocation call = {.operands = argv + first, .operand_count = (size_t)(argc - first)};
    if (check_operands(command, &call) != CUZK_OK) return misuse(word ? command->name : "");
    return run(command, &call);
}

/* Upstream's cuzk-bench takes its options before the command, and its `single` and `batch` are under `bench` here. */
static int dispatch_as_cuzk_bench(int argc, char **argv) {
    static const cuzk_option leading[] = {
        {.name = "addr", .letter = 'a', .value = "ADDRESS"}, {.name = "log-level", .value = "LEVEL"}, {0}};
    const int at = cuzk_options_skip((const cuzk_option *[]){leading, NULL}, argc, argv);
    char **words = (char **)calloc((size_t)argc + 3, sizeof *words);
    if (!words) return EXIT_ERROR;
    int count = 0;
    words[count++] = argv[0];
    if (at == argc || named("bench", argv[at])) words[count++] = "bench";
    if (at < argc) words[count++] = argv[at];
    for (int i = 1; i < argc; i++)
        if (i != at) words[count++] = argv[i];
    const int exit_status = dispatch(count, words);
    free((void *)words);
    return exit_status;
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* a closed pipe or socket is an error like any other */
    signal(SIGXFSZ, SIG_IGN); /* and so is a file that outgrows ulimit -f */
    cuzk_bar_prepare();
    const bool is_cuzk_bench = strcmp(program_invocation_short_name, "cuzk-bench") == 0;
    const int exit_status = (is_cuzk_bench ? dispatch_as_cuzk_bench : dispatch)(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return exit_status;
    if (errno != EPIPE) cuzk_print_error("standard output could not be written");
    return EXIT_ERROR;
}
