/* Shell completion, written from the table of commands. */
#include "cli/kit/command.h"
#include "cli/kit/sibling.h"
#include "filecoin/circuit_id.h"

#include <stdio.h>
#include <string.h>

static const char preamble[] =
    "# Written by 'cuzk completion bash'.\n"
    "_cuzk_commands=\n"
    "declare -gA _cuzk_options _cuzk_valued _cuzk_operands\n"
    "_cuzk_define() {\n"
    "    _cuzk_commands+=$1$'\\n' _cuzk_options[$1]=$2 _cuzk_valued[$1]=$3 _cuzk_operands[$1]=$4\n"
    "}\n";

/* Finds the command among the words so far, as main.c does. Where it offers nothing, bash completes file names. */
static const char completer[] =
    "_cuzk() {\n"
    "    local word current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command='' name words=''\n"
    "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        name=${command:+$command }$word\n"
    "        [[ $'\\n'$_cuzk_commands != *$'\\n'\"$name\"[$' \\n']* ]] || command=$name\n"
    "    done\n"
    "    name=${command:-serve}\n"
    "    if [[ $previous == --device ]]; then\n"
    "        words='auto cuda cpu'\n"
    "    elif [[ $previous == --log-level ]]; then\n"
    "        words='off error warn info debug'\n"
    "    elif [[ \" ${_cuzk_valued[$name]} \" == *\" $previous \"* ]]; then\n"
    "        :\n"
    "    elif [[ $current == -* ]]; then\n"
    "        words=${_cuzk_options[$name]}\n"
    "    else\n"
    "        words=${_cuzk_operands[$name]}\n"
    "        while read -r name; do\n"
    "            [[ $name == \"${command:+$command }\"* ]] || continue\n"
    "            name=${name#\"${command:+$command }\"}\n"
    "            [[ \" $words \" == *\" ${name%% *} \"* ]] || words+=\" ${name%% *}\"\n"
    "        done <<<\"$_cuzk_commands\"\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
    "}\n"
    "complete -o default -F _cuzk cuzk";

static void put_options(const cuzk_command *command, bool only_valued) {
    const cuzk_option_tables tables = cuzk_command_tables(command);
    for (const cuzk_option *const *table = tables.at; *table; table++) {
        for (const cuzk_option *option = *table; option->name; option++) {
            if (only_valued ? !option->value : !option->help) continue;
            printf(" --%s", option->name);
            if (only_valued && option->letter) printf(" -%c", option->letter);
        }
    }
}

static void put_command(const cuzk_command *command) {
    printf("_cuzk_define '%s' '", command->name);
    put_options(command, false);
    fputs("' '", stdout);
    put_options(command, true);
    fputs("' '", stdout);
    for (unsigned i = 0; i < CUZK_CIRCUITS && strstr(command->usage, "CIRCUIT"); i++)
        printf(" %s", cuzk_circuit_describe(cuzk_circuit_at(i))->name);
    puts("'");
}

static cuzk_status put_commands(cuzk_invocation *call) {
    (void)call;
    return cuzk_sibling_describe_all(put_command, cuzk_command_completion_part.name);
}

const cuzk_command cuzk_command_completion_part = {.name = "completion-part", .usage = "", .run = put_commands};

static cuzk_status run(cuzk_invocation *call) {
    if (strcmp(call->operands[0], "bash") != 0)
        return CUZK_FAIL(CUZK_ERR_INPUT, "there is no completion for \"%s\", only for bash", call->operands[0]);
    puts(preamble);
    CUZK_TRY(put_commands(call));
    putchar('\n');
    puts(completer);
    return CUZK_OK;
}

const cuzk_command cuzk_command_completion = {
    .name = "completion",
    .usage = "SHELL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print a script that completes commands and options",
    .details = "SHELL is bash. To use it at once: source <(cuzk completion bash)",
    .example = "cuzk completion bash",
    .run = run,
};
