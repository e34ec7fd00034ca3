#include "cli/kit/command.h"
#include "cli/remote.h"

static cuzk_status run(cuzk_invocation *call) {
    cuzk_client *client = NULL;
    Cuzk__V1__GetMetricsResponse *answer = NULL;
    CUZK_TRY(cuzk_remote_client(&client, NULL, CUZK_QUICK_CALL_SECONDS));
    const cuzk_status status = cuzk_client_metrics(client, &answer);
    if (status == CUZK_OK && cuzk_report_is_json(call->report))
        cuzk_report_text(call->report, "prometheus_text", answer->prometheus_text);
    else if (status == CUZK_OK)
        fputs(answer->prometheus_text, stdout);
    cuzk_client_release(answer);
    cuzk_client_free(client);
    return status;
}

const cuzk_command cuzk_command_metrics = {
    .name = "metrics",
    .usage = "",
    .summary = "Print a daemon's metrics in Prometheus's text format",
    .details = CUZK_REMOTE_DEFAULT_HELP,
    .example = "cuzk metrics --addr 127.0.0.1:9820",
    .reports = true,
    .options = {cuzk_remote_options},
    .run = run,
};
