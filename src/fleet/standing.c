#include "fleet/standing.h"

#include "base/clock.h"
#include "fleet/text.h"
#include "fleet/web.h"

#include <math.h>
#include <pthread.h>

enum { LONGEST_WAIT_SECONDS = 60 };

/* The least time between two requests to an endpoint. The service answers a sooner one with 429, and no Retry-After.
 * It gives no figure for searches and lists, so they take that for showing an instance. */
static const double least_seconds[CUZK_VAST_ENDPOINTS] = {[CUZK_VAST_SEARCH] = 2,
                                                          [CUZK_VAST_LIST] = 2,
                                                          [CUZK_VAST_SHOW] = 2,
                                                          [CUZK_VAST_CREATE] = 4.5,
                                                          [CUZK_VAST_DESTROY] = 3};

static struct {
    pthread_mutex_t lock;
    double next_turn[CUZK_VAST_ENDPOINTS];
    unsigned unanswered;
    double silent_since; /* while there are unanswered requests */
    char failure[CUZK_TEXT_BYTES];
} standing = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void put_off(cuzk_vast_endpoint endpoint, double seconds) {
    standing.next_turn[endpoint] = fmax(standing.next_turn[endpoint], cuzk_now() + seconds);
}

/* Takes the turn if it has come. Else gives the seconds until it does. */
static double take_turn(const cuzk_fleet *fleet, cuzk_vast_endpoint endpoint) {
    pthread_mutex_lock(&standing.lock);
    const double wait = standing.next_turn[endpoint] - cuzk_now();
    if (wait <= 0) {
        put_off(endpoint, fleet->pace * least_seconds[endpoint]);
        if (standing.unanswered++ == 0) standing.silent_since = cuzk_now();
    }
    pthread_mutex_unlock(&standing.lock);
    return wait;
}

cuzk_status cuzk_standing_begin_request(const cuzk_fleet *fleet, cuzk_vast_endpoint endpoint) {
    for (double wait; (wait = take_turn(fleet, endpoint)) > 0;)
        if (wait > LONGEST_WAIT_SECONDS || !cuzk_web_pause(wait))
            return CUZK_FAIL(CUZK_ERR_BUSY, "it limits our requests, and asks us to wait %.0f s", wait);
    return CUZK_OK;
}

/* The interval starts anew, since the service may have seen the request at any moment until now. */
void cuzk_standing_end_request(const cuzk_fleet *fleet, cuzk_vast_endpoint endpoint, const char *failure) {
    pthread_mutex_lock(&standing.lock);
    put_off(endpoint, fleet->pace * least_seconds[endpoint]);
    standing.unanswered--;
    standing.silent_since = cuzk_now();
    CUZK_PRINT(standing.failure, "%s", failure ? failure : "");
    pthread_mutex_unlock(&standing.lock);
}

void cuzk_standing_retry_after(double seconds) {
    pthread_mutex_lock(&standing.lock);
    for (cuzk_vast_endpoint endpoint = 0; endpoint < CUZK_VAST_ENDPOINTS; endpoint++)
        put_off(endpoint, seconds);
    pthread_mutex_unlock(&standing.lock);
}

void cuzk_standing_trouble(char trouble[CUZK_TEXT_BYTES]) {
    pthread_mutex_lock(&standing.lock);
    const bool hangs = standing.unanswered && cuzk_now() - standing.silent_since > CUZK_PATIENCE_SECONDS;
    cuzk_print_into(trouble, CUZK_TEXT_BYTES, "%s", hangs ? "it does not answer" : standing.failure);
    pthread_mutex_unlock(&standing.lock);
}
