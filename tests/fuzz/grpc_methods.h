/* A method of each form that the gRPC server offers. They abort if the server breaks a promise to them. */
#ifndef CUZK_TESTS_FUZZ_GRPC_METHODS_H
#define CUZK_TESTS_FUZZ_GRPC_METHODS_H

#include "grpc/server.h"
#include "grpc_script.h"

const char *method_path(script_method method);
void methods_add(cuzk_grpc_server *server);
void methods_answer_held(cuzk_grpc_code code, char *text);

/* Once the server is gone, no call may be held and no upload admitted. */
void methods_require_idle(void);

#endif
