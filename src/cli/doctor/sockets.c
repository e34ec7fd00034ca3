/* Whether a daemon is at the configured address, or could be. No file is made or removed. */
#include "cli/doctor/doctor.h"
#include "cli/remote.h"

#include <errno.h>
#include <event2/util.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ANSWER_SECONDS = 10 };

static void ask_daemon(cuzk_doctor *doctor) {
    const cuzk_address_text address = cuzk_address_format(&doctor->config->listen);
    cuzk_client *client = NULL;
    cuzk_status status = cuzk_remote_client(&client, address.text, ANSWER_SECONDS);
    if (status == CUZK_OK) status = cuzk_client_status(client, &doctor->daemon);
    if (status == CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_FINE, "socket", NULL, "a daemon answers at %s", address.text);
        cuzk_doctor_check_readiness(doctor, client);
    }
    cuzk_client_free(client);
    if (status == CUZK_OK) return;
    doctor->can_prove = false;
    if (doctor->config->tls.certificate[0])
        cuzk_doctor_say(doctor, CUZK_WARNING, "socket", "stop the daemon for a full examination",
                        "%s is in use, and this command speaks no TLS to ask by whom", address.text);
    else
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "socket",
                        "stop what listens there, or change daemon.listen; if it is cuzk, see its daemon.allow",
                        "%s is in use, but no daemon answers: %s", address.text, cuzk_error_message());
}

static void check_folder(cuzk_doctor *doctor, const char *address) {
    cuzk_address scratch = doctor->config->listen;
    const char *folder = cuzk_doctor_closed_folder(dirname(scratch.path));
    if (!folder)
        cuzk_doctor_say(doctor, CUZK_FINE, "socket", NULL, "no daemon is running; one can listen on %s", address);
    else if (strcmp(address, CUZK_DEFAULT_LISTEN) == 0)
        cuzk_doctor_say(doctor, CUZK_WARNING, "socket", "start it with systemd, whose unit makes the folder",
                        "no daemon is running, and this user cannot make %s: %s: %m", address, folder);
    else
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "socket", "give the folder to the daemon's user, or change daemon.listen",
                        "this user cannot make %s: %s: %m", address, folder);
}

static void check_unix(cuzk_doctor *doctor) {
    const cuzk_address_text address = cuzk_address_format(&doctor->config->listen);
    const struct sockaddr_un name = cuzk_address_unix(&doctor->config->listen);
    struct stat file;
    if (lstat(name.sun_path, &file) == 0 && !S_ISSOCK(file.st_mode)) {
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "socket", "move that file, or change daemon.listen", "%s is not a socket",
                        name.sun_path);
        return;
    }
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int error = probe >= 0 && connect(probe, (const struct sockaddr *)&name, sizeof name) == 0 ? 0 : errno;
    if (probe >= 0) close(probe);
    if (error == 0 || error == EAGAIN) {
        ask_daemon(doctor);
    } else if (error == ENOENT || error == ECONNREFUSED) {
        check_folder(doctor, address.text);
    } else {
        doctor->can_prove = false;
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "socket",
                        error == EACCES ? "put this user and Curio's in the socket's group, or set daemon.socket_mode"
                                        : "change daemon.listen",
                        "this user cannot connect to %s: %s", address.text, strerror(error));
    }
}

/* Binds as the daemon would, and lets go. Gives an errno, or EINVAL for a name that does not resolve. */
static int try_port(const cuzk_address *address, bool *is_public) {
    struct addrinfo *candidates = NULL;
    if (cuzk_address_resolve(&candidates, address) != CUZK_OK) return EINVAL;
    int error = EINVAL;
    for (const struct addrinfo *each = candidates; each && error && error != EADDRINUSE; each = each->ai_next) {
        const int fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        const bool bound =
            fd >= 0 && evutil_make_listen_socket_reuseable(fd) == 0 && bind(fd, each->ai_addr, each->ai_addrlen) == 0;
        error = bound ? 0 : errno;
        *is_public = cuzk_address_is_public(each->ai_addr);
        if (fd >= 0) close(fd);
    }
    freeaddrinfo(candidates);
    cuzk_error_set("%s", strerror(error));
    return error;
}

static void check_tcp(cuzk_doctor *doctor) {
    const cuzk_config *config = doctor->config;
    const cuzk_address_text address = cuzk_address_format(&config->listen);
    bool is_public = false;
    const int error = try_port(&config->listen, &is_public);
    if (error == EADDRINUSE)
        ask_daemon(doctor);
    else if (error)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "socket", "set daemon.listen to an address of this machine",
                        "cannot listen on %s: %s", address.text, cuzk_error_message());
    else
        cuzk_doctor_say(doctor, CUZK_FINE, "socket", NULL, "no daemon is running; one can listen on %s", address.text);
    if (is_public && !config->allow.count && !config->tls.client_ca[0])
        cuzk_doctor_say(doctor, CUZK_WARNING, "socket", "list Curio's networks in daemon.allow",
                        "anyone who can reach %s can run and cancel jobs", address.text);
}

void cuzk_doctor_check_sockets(cuzk_doctor *doctor) {
    const cuzk_config *config = doctor->config;
    (config->listen.is_unix ? check_unix : check_tcp)(doctor);

    bool is_public = false;
    if (!doctor->daemon && config->status_listen.host[0] && try_port(&config->status_listen, &is_public) != 0)
        cuzk_doctor_say(doctor, CUZK_WARNING, "socket", "change daemon.status_listen",
                        "there would be no status page at %s: %s", cuzk_address_format(&config->status_listen).text,
                        cuzk_error_message());
}
