#include "base/aside.h"

#include <stdlib.h>
#include <string.h>

static void *run_aside(void *argument) {
    cuzk_aside *aside = argument;
    aside->status = aside->call(aside->context);
    if (aside->status != CUZK_OK) aside->message = strdup(cuzk_error_message());
    return NULL;
}

cuzk_status cuzk_aside_start(cuzk_aside *aside, cuzk_status (*call)(void *context), void *context) {
    *aside = (cuzk_aside){.call = call, .context = context};
    const int error = pthread_create(&aside->thread, NULL, run_aside, aside);
    return error ? CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start a thread: %s", strerror(error)) : CUZK_OK;
}

cuzk_status cuzk_aside_join(cuzk_aside *aside, cuzk_status own) {
    pthread_join(aside->thread, NULL);
    if (own == CUZK_OK && aside->status != CUZK_OK)
        own = CUZK_FAIL(aside->status, "%s", aside->message ? aside->message : "out of memory");
    free(aside->message);
    return own;
}
