#include "server/service.h"

#include "base/numbers.h"
#include "grpc/health/v1/health.pb-c.h"

#include <stdlib.h>
#include <string.h>

#define HEALTH(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

typedef struct cuzk_health_watch {
    cuzk_call *call;
    Grpc__Health__V1__HealthCheckResponse told;
    LIST_ENTRY(cuzk_health_watch) link;
} cuzk_health_watch;

/* For a probe that restarts the daemon, which must not do so while it warms up, is unready or drains. */
static const char liveness[] = "liveness";

static Grpc__Health__V1__HealthCheckResponse health_of(const cuzk_services *services, const char *service) {
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = HEALTH(SERVICE_UNKNOWN);
    if (strcmp(service, liveness) == 0) response.status = HEALTH(SERVING);
    if (!*service || strcmp(service, CUZK_PROVING_SERVICE) == 0)
        response.status =
            cuzk_engine_current_state(services->engine) == CUZK_ENGINE_READY ? HEALTH(SERVING) : HEALTH(NOT_SERVING);
    return response;
}

static void check(void *services, cuzk_call *call, ProtobufCMessage *message) {
    const char *service = ((Grpc__Health__V1__HealthCheckRequest *)message)->service;
    const Grpc__Health__V1__HealthCheckResponse response = health_of(services, service);
    if (response.status == HEALTH(SERVICE_UNKNOWN))
        cuzk_call_fail(call, CUZK_FAIL(CUZK_ERR_NOT_FOUND, "there is no service %s", service));
    else
        cuzk_call_reply(call, &response.base);
}

static void end_watch(void *context) {
    cuzk_health_watch *watcher = context;
    LIST_REMOVE(watcher, link);
    free(watcher);
}

static void watch(void *context, cuzk_call *call, ProtobufCMessage *message) {
    cuzk_services *services = context;
    const char *service = ((Grpc__Health__V1__HealthCheckRequest *)message)->service;
    const Grpc__Health__V1__HealthCheckResponse response = health_of(services, service);
    cuzk_call_send(call, &response.base);
    if (response.status == HEALTH(SERVICE_UNKNOWN) || strcmp(service, liveness) == 0) return; /* it never changes */
    cuzk_health_watch *watcher = malloc(sizeof *watcher);
    if (!watcher) {
        cuzk_call_fail(call, CUZK_OUT_OF_MEMORY());
        return;
    }
    *watcher = (cuzk_health_watch){.call = call, .told = response};
    LIST_INSERT_HEAD(&services->watches, watcher, link);
    cuzk_call_hold(call, end_watch, watcher);
}

void cuzk_health_update(cuzk_services *services) {
    const Grpc__Health__V1__HealthCheckResponse response = health_of(services, "");
    cuzk_health_watch *watcher;
    LIST_FOREACH(watcher, &services->watches, link) {
        if (watcher->told.status != response.status) cuzk_call_send(watcher->call, &response.base);
        watcher->told = response;
    }
}

cuzk_status cuzk_serve_health(cuzk_grpc_server *server, cuzk_services *services) {
    static const cuzk_grpc_method methods[] = {
        {"/grpc.health.v1.Health/Check", .request_type = &grpc__health__v1__health_check_request__descriptor,
         .handle = check},
        {"/grpc.health.v1.Health/Watch", .request_type = &grpc__health__v1__health_check_request__descriptor,
         .handle = watch, .lasts = true},
    };
    return cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), services);
}
