#include "base/status.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Messages are on the heap because some are long: a WindowPoSt failure names every bad sector. */
static pthread_key_t message_key;
static pthread_once_t message_key_once = PTHREAD_ONCE_INIT;

static void create_message_key(void) {
    pthread_key_create(&message_key, free);
}

static char *stored_message(void) {
    pthread_once(&message_key_once, create_message_key);
    return pthread_getspecific(message_key);
}

const char *cuzk_error_message(void) {
    const char *message = stored_message();
    return message ? message : "no message could be kept for this error";
}

void cuzk_error_set(const char *format, ...) {
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0) message = NULL;
    va_end(arguments);
    free(stored_message());
    pthread_setspecific(message_key, message);
}

void cuzk_error_prefix(const char *format, ...) {
    char *context = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&context, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    cuzk_error_set("%s: %s", context, cuzk_error_message());
    free(context);
}

char *cuzk_error_set_aside(void) {
    char *message = stored_message();
    pthread_setspecific(message_key, NULL);
    return message;
}

void cuzk_error_restore(char *message) {
    free(stored_message());
    pthread_setspecific(message_key, message);
}
