#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "server/daemon.h"

static cuzk_status run(cuzk_invocation *call) {
    (void)call;
    cuzk_config *config = NULL;
    CUZK_TRY(cuzk_settings_for_daemon(&config));
    CUZK_TRY(cuzk_log_never_block());
    const cuzk_daemon_hooks hooks = {.open_devices = cuzk_devices_open, .read_config = cuzk_settings_read_for_daemon};
    return cuzk_daemon_run(config, &hooks);
}

const cuzk_command cuzk_command_serve = {
    .name = "serve",
    .usage = "",
    .summary = "Run the daemon that Curio sends its proofs to",
    .details = "It reads " CUZK_DEFAULT_CONFIG_PATH " if that exists, and keys from " CUZK_DEFAULT_PARAMS_DIR ".\n"
               "The first SIGTERM or SIGINT finishes the sealing jobs in hand while it goes on serving PoSt, and the\n"
               "second cancels all jobs. SIGHUP reloads the log's settings, the allow-list and the TLS files.",
    .example = "cuzk serve --listen 127.0.0.1:9820 --params /var/tmp/filecoin-proof-parameters",
    .options = {cuzk_socket_options, cuzk_config_options, cuzk_key_options, cuzk_hardware_options},
    .run = run,
};
