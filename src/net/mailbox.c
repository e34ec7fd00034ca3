#include "net/mailbox.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct cuzk_mailbox {
    pthread_mutex_t lock;
    STAILQ_HEAD(, cuzk_letter) letters;
    struct event *wake_loop; /* null if the next three are used */
    pthread_t thread;
    pthread_cond_t wake_thread;
    bool closing;
};

static cuzk_letter *take(cuzk_mailbox *mailbox, bool wait) {
    pthread_mutex_lock(&mailbox->lock);
    while (wait && !mailbox->closing && STAILQ_EMPTY(&mailbox->letters))
        pthread_cond_wait(&mailbox->wake_thread, &mailbox->lock);
    cuzk_letter *letter = STAILQ_FIRST(&mailbox->letters);
    if (letter) STAILQ_REMOVE_HEAD(&mailbox->letters, link);
    pthread_mutex_unlock(&mailbox->lock);
    return letter;
}

void cuzk_mailbox_flush(cuzk_mailbox *mailbox) {
    for (cuzk_letter *letter; (letter = take(mailbox, false));)
        letter->run(letter->context);
}

static void on_wake(evutil_socket_t fd, short events, void *mailbox) {
    (void)fd, (void)events;
    cuzk_mailbox_flush(mailbox);
}

static void *run_thread(void *mailbox) {
    for (cuzk_letter *letter; (letter = take(mailbox, true));)
        letter->run(letter->context);
    return NULL;
}

cuzk_status cuzk_mailbox_new(cuzk_mailbox **out, struct event_base *base) {
    cuzk_mailbox *mailbox = malloc(sizeof *mailbox);
    *out = NULL;
    if (!mailbox) return CUZK_OUT_OF_MEMORY();
    *mailbox = (cuzk_mailbox){.lock = PTHREAD_MUTEX_INITIALIZER, .wake_thread = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&mailbox->letters);
    if (base) mailbox->wake_loop = event_new(base, -1, 0, on_wake, mailbox);
    if (base ? !mailbox->wake_loop : pthread_create(&mailbox->thread, NULL, run_thread, mailbox) != 0) {
        free(mailbox);
        return CUZK_FAIL(CUZK_ERR_MEMORY, "out of memory or threads");
    }
    *out = mailbox;
    return CUZK_OK;
}

void cuzk_mailbox_post(cuzk_mailbox *mailbox, cuzk_letter *letter, void (*run)(void *context), void *context) {
    pthread_mutex_lock(&mailbox->lock);
    letter->run = run;
    letter->context = context;
    STAILQ_INSERT_TAIL(&mailbox->letters, letter, link);
    if (mailbox->wake_loop)
        event_active(mailbox->wake_loop, 0, 0);
    else
        pthread_cond_signal(&mailbox->wake_thread);
    pthread_mutex_unlock(&mailbox->lock);
}

void cuzk_mailbox_free(cuzk_mailbox *mailbox) {
    if (!mailbox) return;
    if (mailbox->wake_loop) {
        cuzk_mailbox_flush(mailbox);
        event_free(mailbox->wake_loop);
    } else {
        pthread_mutex_lock(&mailbox->lock);
        mailbox->closing = true;
        pthread_cond_signal(&mailbox->wake_thread);
        pthread_mutex_unlock(&mailbox->lock);
        pthread_join(mailbox->thread, NULL);
    }
    free(mailbox);
}
