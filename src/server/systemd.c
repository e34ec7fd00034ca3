#include "server/systemd.h"

#include "base/log.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FIRST_PASSED_DESCRIPTOR = 3 };

typedef struct {
    cuzk_letter letter;
    const char *path;
    char line[4096]; /* systemd ignores a longer message */
} notice;

static void send_notice(void *context) {
    notice *it = context;
    const char *path = it->path;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const size_t length = strnlen(path, sizeof name.sun_path);
    memcpy(name.sun_path, path, length);
    if (path[0] == '@') name.sun_path[0] = '\0'; /* the abstract namespace */
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, it->line, strlen(it->line), MSG_NOSIGNAL, (const struct sockaddr *)&name,
                         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
        cuzk_log(CUZK_LOG_WARN, NULL, "cannot notify systemd at %s: %s", path, strerror(errno));
    if (fd >= 0) close(fd);
    free(it);
}

void cuzk_systemd_notify(cuzk_mailbox *thread, const char *format, ...) {
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path || !*path) return;
    notice *it = malloc(sizeof *it);
    if (!it) {
        cuzk_log(CUZK_LOG_WARN, NULL, "cannot notify systemd: out of memory");
        return;
    }
    it->path = path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(it->line, sizeof it->line, format, arguments);
    va_end(arguments);
    cuzk_utf8_mend(it->line); /* it may have been cut within a character */
    cuzk_mailbox_post(thread, &it->letter, send_notice, it);
}

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

cuzk_status cuzk_systemd_socket(int *fd) {
    const long count = number_in("LISTEN_PID") == getpid() ? number_in("LISTEN_FDS") : 0;
    *fd = count == 1 ? FIRST_PASSED_DESCRIPTOR : -1;
    if (count <= 1) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT,
                     "systemd passed %ld sockets, and one is wanted: in an override of cuzk.socket, write an empty "
                     "ListenStream= before your own",
                     count);
}
