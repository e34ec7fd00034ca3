#include "server/service.h"

#include "base/numbers.h"
#include "base/utf8.h"
#include "grpc/reflection/v1/reflection.pb-c.h"

#include <string.h>

typedef Grpc__Reflection__V1__ServerReflectionRequest reflection_request;
typedef Grpc__Reflection__V1__ServerReflectionResponse reflection_response;
#define ASKS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__MESSAGE_REQUEST_##name
#define ANSWERS(name) GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__MESSAGE_RESPONSE_##name

/* The build embeds a FileDescriptorSet for each file. */
extern const unsigned char cuzk_descriptor_proving[], cuzk_descriptor_watch[], cuzk_descriptor_health[],
    cuzk_descriptor_reflection[], cuzk_descriptor_reflection_alpha[];
extern const size_t cuzk_descriptor_proving_length, cuzk_descriptor_watch_length, cuzk_descriptor_health_length,
    cuzk_descriptor_reflection_length, cuzk_descriptor_reflection_alpha_length;

/* A file has a package and one service to itself, and imports nothing. */
typedef struct {
    const char *name, *service;
    const unsigned char *set;
    const size_t *set_length;
} proto_file;

static const proto_file files[] = {
    {"cuzk/v1/proving.proto", CUZK_PROVING_SERVICE, cuzk_descriptor_proving, &cuzk_descriptor_proving_length},
    {"cuzk/watch/v1/watch.proto", CUZK_WATCH_SERVICE, cuzk_descriptor_watch, &cuzk_descriptor_watch_length},
    {"grpc/health/v1/health.proto", "grpc.health.v1.Health", cuzk_descriptor_health, &cuzk_descriptor_health_length},
    {"grpc/reflection/v1/reflection.proto", "grpc.reflection.v1.ServerReflection", cuzk_descriptor_reflection,
     &cuzk_descriptor_reflection_length},
    {"grpc/reflection/v1alpha/reflection.proto", "grpc.reflection.v1alpha.ServerReflection",
     cuzk_descriptor_reflection_alpha, &cuzk_descriptor_reflection_alpha_length},
};
enum { FILES = CUZK_COUNT_OF(files) };

static const proto_file *file_named(const char *name) {
    for (const proto_file *file = files; file < files + FILES; file++)
        if (strcmp(file->name, name) == 0) return file;
    return NULL;
}

static const proto_file *file_with_package_of(const char *symbol) {
    for (const proto_file *file = files; file < files + FILES; file++) {
        const size_t package_and_dot = (size_t)(strrchr(file->service, '.') - file->service) + 1;
        if (strncmp(file->service, symbol, package_and_dot) == 0) return file;
    }
    return NULL;
}

static void send_error(cuzk_call *call, reflection_response response, cuzk_grpc_code code, const char *message) {
    Grpc__Reflection__V1__ErrorResponse error = GRPC__REFLECTION__V1__ERROR_RESPONSE__INIT;
    error.error_code = (int32_t)code;
    error.error_message = (char *)message;
    response.message_response_case = ANSWERS(ERROR_RESPONSE);
    response.error_response = &error;
    cuzk_call_send(call, &response.base);
}

/* A FileDescriptorSet and a FileDescriptorResponse are the same on the wire. */
static void send_file(cuzk_call *call, reflection_response response, const proto_file *file) {
    if (!file) {
        send_error(call, response, CUZK_GRPC_NOT_FOUND, "no such file or symbol");
        return;
    }
    response.message_response_case = ANSWERS(FILE_DESCRIPTOR_RESPONSE);
    response.file_descriptor_response =
        grpc__reflection__v1__file_descriptor_response__unpack(NULL, *file->set_length, file->set);
    if (response.file_descriptor_response)
        cuzk_call_send(call, &response.base);
    else
        cuzk_call_fail(call, CUZK_OUT_OF_MEMORY());
    grpc__reflection__v1__file_descriptor_response__free_unpacked(response.file_descriptor_response, NULL);
}

static void send_services(cuzk_call *call, reflection_response response) {
    Grpc__Reflection__V1__ServiceResponse services[FILES], *pointers[FILES];
    for (unsigned i = 0; i < FILES; i++) {
        grpc__reflection__v1__service_response__init(pointers[i] = &services[i]);
        services[i].name = (char *)files[i].service;
    }
    Grpc__Reflection__V1__ListServiceResponse list = GRPC__REFLECTION__V1__LIST_SERVICE_RESPONSE__INIT;
    list.service = pointers;
    list.n_service = FILES;
    response.message_response_case = ANSWERS(LIST_SERVICES_RESPONSE);
    response.list_services_response = &list;
    cuzk_call_send(call, &response.base);
}

static void send_no_extensions(cuzk_call *call, reflection_response response, char *type) {
    if (!file_with_package_of(type)) {
        send_error(call, response, CUZK_GRPC_NOT_FOUND, "no such type");
        return;
    }
    Grpc__Reflection__V1__ExtensionNumberResponse numbers = GRPC__REFLECTION__V1__EXTENSION_NUMBER_RESPONSE__INIT;
    numbers.base_type_name = type;
    response.message_response_case = ANSWERS(ALL_EXTENSION_NUMBERS_RESPONSE);
    response.all_extension_numbers_response = &numbers;
    cuzk_call_send(call, &response.base);
}

/* Each answer repeats its request, so the request's strings are mended. */
static void reflect(void *context, cuzk_call *call, ProtobufCMessage *message) {
    (void)context;
    reflection_request *request = (reflection_request *)message;
    reflection_response response = GRPC__REFLECTION__V1__SERVER_REFLECTION_RESPONSE__INIT;
    response.valid_host = cuzk_utf8_mend(request->host);
    response.original_request = request;
    switch (request->message_request_case) {
    case ASKS(FILE_BY_FILENAME):
        send_file(call, response, file_named(cuzk_utf8_mend(request->file_by_filename)));
        break;
    case ASKS(FILE_CONTAINING_SYMBOL):
        send_file(call, response, file_with_package_of(cuzk_utf8_mend(request->file_containing_symbol)));
        break;
    case ASKS(FILE_CONTAINING_EXTENSION):
        cuzk_utf8_mend(request->file_containing_extension->containing_type);
        send_error(call, response, CUZK_GRPC_NOT_FOUND, "there are no extensions");
        break;
    case ASKS(ALL_EXTENSION_NUMBERS_OF_TYPE):
        send_no_extensions(call, response, cuzk_utf8_mend(request->all_extension_numbers_of_type));
        break;
    case ASKS(LIST_SERVICES):
        cuzk_utf8_mend(request->list_services);
        send_services(call, response);
        break;
    default:
        send_error(call, response, CUZK_GRPC_INVALID_ARGUMENT, "the request asks for nothing");
    }
}

cuzk_status cuzk_serve_reflection(cuzk_grpc_server *server) {
    static const cuzk_grpc_method methods[] = {
        {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", .handle = reflect, .streams_requests = true,
         .lasts = true, .request_type = &grpc__reflection__v1__server_reflection_request__descriptor},
        {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", .handle = reflect, .streams_requests = true,
         .lasts = true, .request_type = &grpc__reflection__v1__server_reflection_request__descriptor},
    };
    return cuzk_grpc_server_add(server, methods, CUZK_COUNT_OF(methods), NULL);
}
