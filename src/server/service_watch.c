/* The cause of unreadiness, for tools that have only the gRPC socket. The health protocol has no room for it. */
#include "server/service.h"

#include "base/utf8.h"
#include "cuzk/watch/v1/watch.pb-c.h"

static void get_readiness(void *context, cuzk_call *call, ProtobufCMessage *request) {
    (void)request;
    cuzk_health health;
    cuzk_engine_health(((cuzk_services *)context)->engine, &health);
    Cuzk__Watch__V1__Fault faults[CUZK_MAX_FAULTS], *fault_list[CUZK_MAX_FAULTS];
    for (unsigned i = 0; i < health.fault_count; i++) {
        fault_list[i] = &faults[i];
        cuzk__watch__v1__fault__init(&faults[i]);
        faults[i].cause = (char *)cuzk_fault_kind_name(health.faults[i].kind);
        faults[i].subject = health.faults[i].subject;
        faults[i].message = cuzk_utf8_mend(health.faults[i].message);
    }
    Cuzk__Watch__V1__GetReadinessResponse response = CUZK__WATCH__V1__GET_READINESS_RESPONSE__INIT;
    response.state = (char *)cuzk_engine_state_name(health.state);
    response.faults = fault_list;
    response.n_faults = health.fault_count;
    cuzk_call_reply(call, &response.base);
}

cuzk_status cuzk_serve_watch(cuzk_grpc_server *server, cuzk_services *services) {
    static const cuzk_grpc_method method = {"/" CUZK_WATCH_SERVICE "/GetReadiness",
                                            .request_type = &cuzk__watch__v1__get_readiness_request__descriptor,
                                            .handle = get_readiness};
    return cuzk_grpc_server_add(server, &method, 1, services);
}
