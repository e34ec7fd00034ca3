#include "server/systemd.h"

#include "base/log.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void cuzk_systemd_notify(const char *lines) {
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path || !*path) return;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const size_t length = strnlen(path, sizeof name.sun_path);
    memcpy(name.sun_path, path, length);
    if (path[0] == '@') name.sun_path[0] = '\0'; /* the abstract namespace */
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, lines, strlen(lines), MSG_NOSIGNAL, (const struct sockaddr *)&name,
                         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
        cuzk_log(CUZK_LOG_WARN, NULL, "cannot notify systemd at %s: %s", path, strerror(errno));
    if (fd >= 0) close(fd);
}
