#include "damocles/processor.h"
#include "cli/kit/command.h"
#include "cli/remote.h"

static double patience_seconds = 600;
static cuzk_number max_task = {.value = 256 << 20, .min = 1};

static const cuzk_option options[] = {
    {"wait", 0, "DURATION", cuzk_read_duration, &patience_seconds,
     "how long a task waits for a daemon that is away or full [10m]"},
    {"max-task", 0, "SIZE", cuzk_read_size, &max_task, "the longest line to take [256MiB]"},
    {0},
};

static cuzk_status new_client(cuzk_client **client) {
    return cuzk_remote_client(client, NULL, CUZK_NO_DEADLINE);
}

static cuzk_status run(cuzk_invocation *call) {
    return cuzk_processor_run(
        &(cuzk_processor_settings){call->operands[0], new_client, patience_seconds, max_task.value});
}

const cuzk_command cuzk_command_processor = {
    .name = "processor",
    .usage = "STAGE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Pass damocles' tasks to a daemon, as its external processor",
    .details = "STAGE is c2 or snap_prove. damocles starts this, and speaks to it on standard input and "
               "output.\n" CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk processor c2 --addr 127.0.0.1:9820",
    .options = {options, cuzk_remote_options},
    .run = run,
};
