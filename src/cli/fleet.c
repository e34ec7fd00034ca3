#include "cli/kit/command.h"

const cuzk_command cuzk_command_fleet = {
    .name = "fleet",
    .usage = "COMMAND FILE",
    .summary = "Watch many provers on one page, and rent more on Vast.ai",
    .details = "The commands are status, serve, offers, rent, list, logs, destroy, ban, unban and worker.\n"
               "FILE is a fleet file. 'cuzk fleet COMMAND --help' describes a command.",
    .example = "cuzk fleet status fleet.toml",
    .program = "cuzk-fleet",
};
