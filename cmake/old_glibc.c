/* Debian 12's static libevent and libstdc++ call arc4random, which glibc gained in 2.36. Defined here, it lets a
 * release run on 2.35. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

uint32_t arc4random(void);                      /* NOLINT(readability-redundant-declaration): 2.35 declares neither */
void arc4random_buf(void *buffer, size_t size); /* NOLINT(readability-redundant-declaration) */

void arc4random_buf(void *buffer, size_t size) {
    for (size_t filled = 0; filled < size;) {
        const ssize_t got = getrandom((char *)buffer + filled, size - filled, 0);
        if (got < 0 && errno != EINTR) abort(); /* as glibc's does: it has no way to fail */
        if (got > 0) filled += (size_t)got;
    }
}

uint32_t arc4random(void) {
    uint32_t value = 0;
    arc4random_buf(&value, sizeof value);
    return value;
}
