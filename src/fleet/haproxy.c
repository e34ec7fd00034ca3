#include "fleet/haproxy.h"

#include "base/file.h"
#include "fleet/identity.h"

#include <ctype.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RELOAD_TENTHS_OF_A_SECOND = 600 };

/* A name that has to be changed gets a colon and a number, so no two become the same. */
static void write_name(FILE *out, const char *name, size_t number) {
    bool changed = false;
    for (; *name; name++) {
        const bool fits = isalnum((unsigned char)*name) || strchr("._-", *name);
        fputc(fits ? *name : '_', out);
        changed |= !fits;
    }
    if (changed) fprintf(out, ":%zu", number);
}

static void write_path(FILE *out, const char *keyword, const cuzk_fleet *fleet, const char *name) {
    const cuzk_state_path path = cuzk_state_file(fleet->state_dir, name);
    fprintf(out, " %s ", keyword);
    for (const char *each = path.text; *each; each++)
        fprintf(out, isalnum((unsigned char)*each) || strchr("/._-", *each) ? "%c" : "\\x%02x", (unsigned char)*each);
}

static void write_backend(FILE *out, const cuzk_fleet *fleet, const cuzk_sightings *sightings) {
    fputs("# Written by cuzk fleet serve, which will overwrite any change.\n"
          "backend cuzk\n"
          "    mode http\n"
          "    balance leastconn\n"
          "    retries 3\n"
          "    option redispatch 1\n"
          "    timeout connect 5s\n"
          "    timeout server 2h\n"
          "    option abortonclose\n"
          "    option srvtcpka\n"
          "    srvtcpka-idle 30s\n"
          "    srvtcpka-intvl 10s\n"
          "    srvtcpka-cnt 3\n"
          "    default-server init-addr libc,none\n",
          out);
    for (size_t i = 0; i < sightings->count; i++) {
        const cuzk_target *target = &sightings->at[i].target;
        const cuzk_address *prover = &target->host.prover;
        if (!target->is_approved || !cuzk_host_is_healthy(sightings->at[i].now.state)) continue;
        fputs("    server ", out);
        write_name(out, target->host.name, i + 1);
        if (prover->is_unix)
            fprintf(out, " unix@%s proto h2", prover->path);
        else
            fprintf(out, " %s:%u proto h2", prover->host, prover->port);
        if (target->is_rented) {
            fprintf(out, " ssl alpn h2 verify required verifyhost %s", target->host.name);
            write_path(out, "ca-file", fleet, CUZK_AUTHORITY_FILE);
            write_path(out, "crt", fleet, CUZK_CLIENT_FILE);
        }
        fputc('\n', out);
    }
}

static cuzk_status reload(const cuzk_words *command) {
    const char *words[CUZK_MAX_WORDS + 1] = {0};
    for (unsigned i = 0; i < command->count; i++)
        words[i] = command->at[i];
    if (!words[0]) return CUZK_OK;
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ);
    if (error) return CUZK_FAIL(CUZK_ERR_IO, "haproxy.reload: cannot run %s: %s", words[0], strerror(error));
    int outcome = -1;
    for (unsigned waits = 0; waitpid(child, &outcome, WNOHANG) == 0; waits++)
        if (!cuzk_web_pause(0.1) || waits > RELOAD_TENTHS_OF_A_SECOND) kill(child, SIGKILL);
    return outcome == 0 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_IO, "haproxy.reload: %s failed", words[0]);
}

cuzk_status cuzk_haproxy_publish(char **published, const cuzk_fleet *fleet, const cuzk_sightings *sightings) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out) write_backend(out, fleet, sightings);
    cuzk_status status = out && fclose(out) == 0 ? CUZK_OK : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK && (!*published || strcmp(*published, text) != 0)) {
        free(*published);
        *published = NULL;
        status = cuzk_file_replace(fleet->backend_file, text, length);
        if (status == CUZK_OK && chmod(fleet->backend_file, 0644) != 0)
            status = CUZK_FAIL(CUZK_ERR_IO, "%s: %m", fleet->backend_file);
        if (status == CUZK_OK) status = reload(&fleet->reload);
        if (status == CUZK_OK) *published = strdup(text);
    }
    free(text);
    return status;
}
