/* The daemon's settings. Take the defaults, read the file, apply flags, then read the environment: later ones win.
 * docs/configuration.md lists the keys. A configuration owns no memory, so it may be copied. */
#ifndef CUZK_CONFIG_CONFIG_H
#define CUZK_CONFIG_CONFIG_H

#include "base/address.h"
#include "base/log.h"
#include "config/lotus.h"
#include "device/devices.h"
#include "engine/settings.h"

#include <limits.h>

#define CUZK_DEFAULT_CONFIG_PATH "/data/zk/cuzk.toml"
#define CUZK_DEFAULT_LISTEN "unix:///run/curio/cuzk.sock"
#define CUZK_DEFAULT_PARAMS_DIR "/data/zk/params"

enum { CUZK_MAX_NETWORKS = 64, CUZK_MAX_NOTES = 64 };

/* Who may connect over TCP. Empty means anyone. */
typedef struct {
    cuzk_network at[CUZK_MAX_NETWORKS];
    unsigned count;
} cuzk_allow_list;

/* PEM files. An empty path is unset. */
typedef struct {
    char certificate[PATH_MAX], key[PATH_MAX], client_ca[PATH_MAX];
} cuzk_tls_files;

typedef struct {
    cuzk_address listen;
    cuzk_address status_listen; /* off if its host is empty */
    unsigned socket_mode;       /* 0 follows the umask */
    cuzk_allow_list allow;
    cuzk_tls_files tls;
    unsigned max_connections;
    uint64_t max_request_bytes;
    double idle_timeout_seconds, read_timeout_seconds, post_grace_seconds;
    char state_dir[PATH_MAX]; /* empty for none */
    uint64_t max_saved_bytes;

    char params_dir[PATH_MAX], cache_dir[PATH_MAX];
    cuzk_engine_settings engine; /* without its folders: see cuzk_config_engine */
    cuzk_device_settings devices;

    cuzk_lotus_config lotus;

    cuzk_log_level log_level;
    cuzk_log_format log_format;

    bool has_file;

    /* Settings that are unknown or have no effect. They wait here until the log has its format. */
    char notes[CUZK_MAX_NOTES][384];
    unsigned note_count; /* may pass CUZK_MAX_NOTES; the rest are only counted */
} cuzk_config;

/* The device is cuda. */
void cuzk_config_defaults(cuzk_config *config);

/* A null `path` is the default one, which alone may be absent. A bad value's message has the file, line and key. */
cuzk_status cuzk_config_read(cuzk_config *config, const char *path);

/* Where a client finds this machine's daemon: at the socket `usual` while that exists, since a flag may have put it
 * there, and else at the file's daemon.listen. */
cuzk_status cuzk_config_find_daemon(cuzk_address *address, const char *usual, const char *path);

/* Sets one key from a flag's text; a list has commas between its items. An unknown key is an error. The flags are
 * --listen: daemon.listen, --params: srs.param_cache, --allow-dev-params: srs.allow_dev_params ("true"),
 * --dev-keys: srs.dev_keys, --device: gpus.backend and --log-level: logging.level. */
cuzk_status cuzk_config_set(cuzk_config *config, const char *key, const char *value);

/* The first key whose values differ, of those that come after the key `after` unless that is null. Null if none. */
const char *cuzk_config_next_difference(const cuzk_config *a, const cuzk_config *b, const char *after);

/* RUST_LOG sets the log level, and systemd's CACHE_DIRECTORY and STATE_DIRECTORY are the defaults of srs.cache_dir and
 * daemon.state_dir. The Rust daemon's other variables get a note. */
void cuzk_config_read_environment(cuzk_config *config);

/* Configures the process's log, and writes the notes to it. The daemon does this itself. */
void cuzk_config_start_log(const cuzk_config *config);

/* The results point into `config`. */
cuzk_engine_settings cuzk_config_engine(const cuzk_config *config);
cuzk_srs_source cuzk_config_srs(const cuzk_config *config);

#endif
