/* The options that commands share with the configuration file. Each sets one of its keys, and wins over the file. */
#ifndef CUZK_CLI_KIT_SETTINGS_H
#define CUZK_CLI_KIT_SETTINGS_H

#include "base/pool.h"
#include "cli/kit/option.h"
#include "config/config.h"

extern const cuzk_option cuzk_config_options[];   /* --config and --set */
extern const cuzk_option cuzk_socket_options[];   /* --listen, --status-listen and --lotus */
extern const cuzk_option cuzk_key_options[];      /* --params, --allow-dev-params and --dev-keys */
extern const cuzk_option cuzk_hardware_options[]; /* --device, --vram, --portable and --threads */
extern const cuzk_option cuzk_cpu_options[];      /* --threads, for a command that needs no device */

/* `key` is the name of the configuration's key. An option with no value sets it to true. */
cuzk_status cuzk_read_setting(void *key, const char *text);
cuzk_status cuzk_read_log_level(void *unused, const char *text);

/* Whether an option set this key. */
bool cuzk_setting_given(const char *key);

/* Whether --config was given. */
bool cuzk_settings_file_is_named(void);

/* For a command that leaves the work to a daemon: warns of each setting but `used`, which may be null. */
void cuzk_settings_warn_unused(const char *used);

/* The settings of this process, valid until it ends. The daemon's come from the default file and the environment too.
 */
cuzk_status cuzk_settings_for_daemon(cuzk_config **config);

/* The same, read afresh into the caller's memory. Any thread may call it. */
cuzk_status cuzk_settings_read_for_daemon(cuzk_config *config);

/* Another command reads only a file that is named, and its default device is auto. This starts the log. */
cuzk_status cuzk_settings_for_command(cuzk_config **config);

/* What a command computes with when it has no engine. */
typedef struct {
    cuzk_config *config;
    cuzk_workers workers;
    cuzk_devices devices;
} cuzk_host;

/* Reads the settings and starts the threads. Close it even if this fails. */
cuzk_status cuzk_host_open(cuzk_host *host);

/* The same, and opens one device. */
cuzk_status cuzk_host_open_with_device(cuzk_host *host);

/* Its two halves, for settings that have been read. */
cuzk_status cuzk_host_open_for(cuzk_host *host, cuzk_config *config);
cuzk_status cuzk_host_open_device(cuzk_host *host);

void cuzk_host_close(cuzk_host *host);

#endif
