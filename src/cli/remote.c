#include "cli/remote.h"

static const char *given_address;
static double given_timeout = -1;

const cuzk_option cuzk_remote_options[] = {
    {"addr", 'a', "ADDRESS", cuzk_read_text, (void *)&given_address, "the daemon: HOST:PORT or unix:///PATH"},
    {"timeout", 0, "DURATION", cuzk_read_duration, &given_timeout, "how long to wait for each answer, such as 30m"},
    {0},
};

const char *cuzk_remote_address(const char *fallback) {
    return given_address ? given_address : fallback;
}

cuzk_status cuzk_remote_client(cuzk_client **client, const char *address, double timeout_seconds) {
    cuzk_address local = {0};
    if (!address) address = given_address;
    if (!address) {
        const cuzk_status status = cuzk_config_find_daemon(&local, CUZK_DEFAULT_LISTEN, NULL);
        if (status != CUZK_OK)
            return CUZK_FAIL_WITHIN(status, "without --addr, the configuration must name the daemon");
    }
    CUZK_TRY(cuzk_client_new(client, address ? address : cuzk_address_format(&local).text));
    cuzk_client_set_timeout(*client, given_timeout >= 0 ? given_timeout : timeout_seconds);
    return CUZK_OK;
}
