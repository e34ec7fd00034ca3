/* The one status type. A failing call also leaves a message for its thread, as errno does. */
#ifndef CUZK_BASE_STATUS_H
#define CUZK_BASE_STATUS_H

typedef enum {
    CUZK_OK = 0,
    CUZK_ERR_INPUT,       /* a request, an argument or a setting is wrong */
    CUZK_ERR_IO,          /* a file or a socket failed */
    CUZK_ERR_KEY,         /* a key is missing, damaged or not for this circuit */
    CUZK_ERR_MEMORY,      /* host or device memory, or a budget, is too small */
    CUZK_ERR_DEVICE,      /* a device call failed; the device can be used again */
    CUZK_ERR_DEVICE_LOST, /* the device is unusable until the process restarts */
    CUZK_ERR_CANCELLED,
    CUZK_ERR_TIMEOUT,
    CUZK_ERR_BUSY,        /* a queue is full */
    CUZK_ERR_UNAVAILABLE, /* shutting down, or the peer cannot be reached */
    CUZK_ERR_NOT_FOUND,
    CUZK_ERR_INTERNAL,
} cuzk_status;

/* The thread's latest message, valid until its next failure. Never null. */
const char *cuzk_error_message(void);

/* The arguments may include cuzk_error_message() itself. */
void cuzk_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cuzk_error_prefix(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Between these two, failures leave the thread's message as it was. */
char *cuzk_error_set_aside(void);
void cuzk_error_restore(char *message);

/* Sets the message and yields `status`: return CUZK_FAIL(CUZK_ERR_INPUT, "%s is empty", name); */
#define CUZK_FAIL(status, ...) (cuzk_error_set(__VA_ARGS__), (status))

/* Puts "context: " before the message of a call that failed with `status`, and yields that. */
#define CUZK_FAIL_WITHIN(status, ...) (cuzk_error_prefix(__VA_ARGS__), (status))

#define CUZK_OUT_OF_MEMORY() CUZK_FAIL(CUZK_ERR_MEMORY, "out of memory")

/* Returns a failure to the caller. For functions that own nothing; the others jump to their one label. */
#define CUZK_TRY(call)                                                                                                 \
    do {                                                                                                               \
        const cuzk_status tried_ = (call);                                                                             \
        if (tried_ != CUZK_OK) return tried_;                                                                          \
    } while (0)

#endif
