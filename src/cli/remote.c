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
    CUZK_TRY(cuzk_client_new(client, address ? address : cuzk_remote_address(CUZK_DEFAULT_LISTEN)));
    cuzk_client_set_timeout(*client, given_timeout >= 0 ? given_timeout : timeout_seconds);
    return CUZK_OK;
}
