/* The daemon on fake GPUs that take orders. Usage: faulty-daemon CONFIG [ORDER]
 * Each line of standard input is an order for every device, and is echoed once it holds. With the ORDER
 * hold-opening, the devices open only after the first line. With CUZK_TOY set every circuit is the toy one, and
 * CUZK_STALL_SECONDS is how long a silent device gets. */
#include "engine/fake_device.h"
#include "engine/toy_workload.h"
#include "server/daemon.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static fake_device fakes[CUZK_MAX_DEVICES];
static cuzk_device_ops fake_ops;
static const char *first_order = "release";

static bool obey(fake_device *fake, const char *order) {
    if (strcmp(order, "hold") == 0) { /* stop in any proof but WinningPoSt, though still at checkpoints */
        fake->main_steps.closed = true;
    } else if (strcmp(order, "hold-loads") == 0) {
        fake->main_loads.closed = true;
    } else if (strcmp(order, "hang") == 0) { /* like hold, but with no checkpoint */
        fake->hangs = true;
        fake->main_steps.closed = true;
    } else if (strcmp(order, "hold-decodes") == 0) { /* of toy requests with that quirk */
        toy.decodes.closed = true;
    } else if (strcmp(order, "release") == 0) {
        toy.decodes.closed = false;
        fake->main_steps.closed = false;
        fake->main_loads.closed = false;
    } else if (strcmp(order, "fail") == 0) { /* the next quotient gives an error */
        fake->errors[CALL_QUOTIENT] = 1;
    } else if (strcmp(order, "lose") == 0) { /* likewise, but a sticky one */
        fake->error = CUZK_ERR_DEVICE_LOST;
        fake->errors[CALL_QUOTIENT] = 1;
    } else if (strcmp(order, "flip") == 0) { /* the next quotient is wrong */
        fake->flips = 1;
    } else if (strcmp(order, "flip-always") == 0) {
        fake->flips = INT_MAX;
    } else if (strcmp(order, "crowd") == 0) { /* another process takes the VRAM */
        fake->foreign_bytes = fake->base.vram_bytes - CUZK_MIB;
    } else if (strcmp(order, "vacate") == 0) {
        fake->foreign_bytes = 0;
    } else {
        return false;
    }
    return true;
}

/* Reads the descriptor itself: a thread that waits inside stdio can hold up the exit. */
static void *take_orders(void *unused) {
    char line[64];
    for (ssize_t length; (length = read(STDIN_FILENO, line, sizeof line)) > 0;) {
        line[length - 1] = '\0';
        bool known = true;
        for (unsigned i = 0; i < CUZK_MAX_DEVICES; i++)
            known = obey(&fakes[i], line);
        dprintf(STDOUT_FILENO, "%s\n", known ? line : "unknown");
    }
    return unused;
}

static void close_fake(cuzk_device *device) {
    const fake_device *fake = (fake_device *)device;
    fake->cpu->ops->close(fake->cpu);
}

static cuzk_status open_fakes(cuzk_devices *devices, const cuzk_device_settings *settings) {
    char line[64];
    if (strcmp(first_order, "hold-opening") == 0 && read(STDIN_FILENO, line, sizeof line) > 0)
        dprintf(STDOUT_FILENO, "release\n");
    for (unsigned i = 0; i < cuzk_max(settings->ordinal_count, 1); i++) {
        cuzk_device *cpu;
        CUZK_TRY(cuzk_cpu_open(&cpu, &(cuzk_device_options){0}));
        fake_device_init(&fakes[i], cpu, settings->ordinals[i], 4 * CUZK_GIB);
        fake_ops = *fakes[i].base.ops;
        fake_ops.close = close_fake;
        fakes[i].base.ops = &fake_ops;
        obey(&fakes[i], first_order);
        devices->at[devices->count++] = &fakes[i].base;
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_orders, NULL) != 0) return CUZK_OUT_OF_MEMORY();
    pthread_detach(thread);
    return CUZK_OK;
}

int main(int count, char **arguments) {
    static cuzk_config config;
    cuzk_config_defaults(&config);
    if (count > 2) first_order = arguments[2];
    cuzk_status status = count > 1 ? cuzk_config_read(&config, arguments[1]) : CUZK_FAIL(CUZK_ERR_INPUT, "no CONFIG");
    const char *stall_seconds = getenv("CUZK_STALL_SECONDS");
    if (stall_seconds) config.engine.stall_seconds = strtod(stall_seconds, NULL);
    if (getenv("CUZK_TOY")) config.engine.workload = &toy_workload;
    if (status == CUZK_OK) status = cuzk_log_never_block();
    if (status == CUZK_OK) status = cuzk_daemon_run(&config, &(cuzk_daemon_hooks){.open_devices = open_fakes});
    cuzk_log_flush();
    for (unsigned i = 0; i < CUZK_MAX_DEVICES; i++)
        if (fakes[i].misused || fakes[i].keys || fakes[i].host_blocks)
            status = CUZK_FAIL(CUZK_ERR_INTERNAL, "device %u was misused, or not all was given back to it", i);
    if (status != CUZK_OK) fprintf(stderr, "error: %s\n", cuzk_error_message());
    return status == CUZK_OK ? 0 : 2;
}
