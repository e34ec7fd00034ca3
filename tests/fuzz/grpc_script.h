/* An input of fuzz_grpc is a script: what one client sends, and what the server's owner does meanwhile. Mutations of
 * raw HTTP/2 would seldom get past nghttp2, so most steps are framed for the fuzzer. */
#ifndef CUZK_TESTS_FUZZ_GRPC_SCRIPT_H
#define CUZK_TESTS_FUZZ_GRPC_SCRIPT_H

#include <stdint.h>

typedef enum {
    STEP_CALL,    /* sound headers for the method `detail`; a payload is the grpc-timeout */
    STEP_HEADERS, /* the payload's lines are names and values in turn */
    STEP_FRAME,   /* of the type `detail` */
    STEP_BYTES,   /* with no frame around them */
    STEP_ANSWER,  /* the held calls get the payload as a message and a status, of the code `detail` */
    STEP_DRAIN,
    STEP_STOP,
    STEP_ACTIONS
} script_action;

typedef enum { METHOD_UNARY, METHOD_HELD, METHOD_STREAM, METHOD_UPLOAD, METHOD_UNKNOWN, METHODS } script_method;

/* Among a frame's flags, one that HTTP/2 does not use: the step reaches the server together with the next. */
enum { FLAG_CORK = 0x80 };

/* `length` bytes of payload follow. */
typedef struct {
    uint8_t action, detail, flags, stream, length;
} script_step;

#endif
