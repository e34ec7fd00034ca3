#include "cli/kit/command.h"
#include "cli/remote.h"

static cuzk_status run(cuzk_invocation *call) {
    cuzk_client *client = NULL;
    Cuzk__V1__CancelProofResponse *answer = NULL;
    CUZK_TRY(cuzk_remote_client(&client, NULL, CUZK_QUICK_CALL_SECONDS));
    const cuzk_status status = cuzk_client_cancel(client, &answer, call->operands[0]);
    if (status == CUZK_OK) cuzk_report_flag(call->report, "was_running", answer->was_running);
    cuzk_client_release(answer);
    cuzk_client_free(client);
    return status;
}

const cuzk_command cuzk_command_cancel = {
    .name = "cancel",
    .usage = "JOB_ID",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Stop one of a daemon's jobs",
    .details = CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk cancel porep-1000-42 --addr 127.0.0.1:9820",
    .reports = true,
    .options = {cuzk_remote_options},
    .run = run,
};
