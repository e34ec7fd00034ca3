/* The driver, the cards, memory and the process's limits. */
#include "base/file.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/bench/upload.h"
#include "cli/doctor/doctor.h"
#include "engine/policy/budget.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { OTHER_DESCRIPTORS = 128 };

static void read_driver_version(cuzk_doctor_facts *facts) {
    uint8_t *version = NULL;
    size_t length = 0;
    if (cuzk_file_read(&version, &length, "/sys/module/nvidia/version", CUZK_MIB) != CUZK_OK) return;
    const char *text = (const char *)version;
    snprintf(facts->driver, sizeof facts->driver, "%.*s", (int)strcspn(text, "\n"), text);
    free(version);
}

static bool check_driver(cuzk_doctor *doctor) {
    const cuzk_device_choice choice = doctor->config->devices.choice;
    if (choice == CUZK_CHOOSE_CPU) {
        cuzk_doctor_say(doctor, CUZK_FINE, "driver", NULL, "none is needed, since gpus.backend is cpu");
        return false;
    }
    int cards = 0;
    cuzk_status status = cuzk_cuda_count(&cards);
    if (status == CUZK_OK && !cards) status = CUZK_FAIL(CUZK_ERR_DEVICE, "no card is visible");
    if (status == CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_FINE, "driver", NULL, "NVIDIA's driver %s works, and shows %d GPU%s",
                        *doctor->facts.driver ? doctor->facts.driver : "of an unknown version", cards,
                        cards == 1 ? "" : "s");
        return true;
    }
    if (choice == CUZK_CHOOSE_CUDA) doctor->can_prove = false;
    cuzk_doctor_say(doctor, choice == CUZK_CHOOSE_CUDA ? CUZK_PROBLEM : CUZK_WARNING, "driver",
                    "use a cuzk built with CUDA, and a driver that nvidia-smi shows for that CUDA (580 or later for "
                    "13); see to CUDA_VISIBLE_DEVICES, and in a container to --gpus. Or pass --device cpu",
                    "%s; the daemon would %s", cuzk_error_message(),
                    choice == CUZK_CHOOSE_CUDA ? "not start" : "prove on the CPU");
    return false;
}

/* Null once there is no more room, which only a strange daemon's answer can cause. */
static cuzk_card_facts *note_card(cuzk_doctor_facts *facts, int ordinal, const char *name, uint64_t vram_bytes,
                                  uint64_t free_bytes) {
    if (facts->card_count == CUZK_MAX_DEVICES) return NULL;
    cuzk_card_facts *card = &facts->cards[facts->card_count++];
    *card = (cuzk_card_facts){.ordinal = ordinal, .vram_bytes = vram_bytes, .free_vram_bytes = free_bytes};
    snprintf(card->name, sizeof card->name, "%s", name);
    return card;
}

/* The best of a few copies, since other work can only slow one. */
static void time_bus(cuzk_doctor *doctor, const cuzk_workers *workers, cuzk_card_facts *facts, cuzk_device *card) {
    cuzk_upload_rates rates;
    if (cuzk_upload_measure(workers, &rates, card) != CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_WARNING, "gpu", "stop the other programs that nvidia-smi lists on it",
                        "GPU %d: its bus could not be timed: %s", card->ordinal, cuzk_error_message());
        return;
    }
    for (unsigned i = 0; i < CUZK_UPLOAD_REPEATS; i++)
        facts->bus_gigabytes_per_second = fmax(facts->bus_gigabytes_per_second, rates.gigabytes_per_second[i]);
}

static void check_card(cuzk_doctor *doctor, const cuzk_workers *workers, cuzk_device *card) {
    uint64_t used = 0, free_bytes = 0;
    if (card->ops->memory(card, &used, &free_bytes) != CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "gpu", "look for Xid errors in dmesg, or leave it out of gpus.devices",
                        "GPU %d: %s", card->ordinal, cuzk_error_message());
        return;
    }
    const bool crowded = free_bytes < card->vram_bytes / 2;
    cuzk_doctor_say(doctor, crowded ? CUZK_WARNING : CUZK_FINE, "gpu",
                    crowded ? "stop the other programs that nvidia-smi lists on it" : NULL,
                    "GPU %d: %s, %s free of %s, %s", card->ordinal, card->name, cuzk_format_size(free_bytes).text,
                    cuzk_format_size(card->vram_bytes).text, card->uuid);
    cuzk_card_facts *facts = note_card(&doctor->facts, card->ordinal, card->name, card->vram_bytes, free_bytes);
    if (facts && doctor->times_the_bus) time_bus(doctor, workers, facts, card);
}

static void check_daemons_device(cuzk_doctor *doctor, const Cuzk__V1__GPUStatus *gpu) {
    if (gpu->vram_total_bytes) {
        note_card(&doctor->facts, (int)gpu->ordinal, gpu->name, gpu->vram_total_bytes, gpu->vram_free_bytes);
        cuzk_doctor_say(doctor, CUZK_FINE, "gpu", NULL, "the daemon uses GPU %u: %s, %s", gpu->ordinal, gpu->name,
                        cuzk_format_size(gpu->vram_total_bytes).text);
    } else if (doctor->config->devices.choice == CUZK_CHOOSE_CPU) {
        cuzk_doctor_say(doctor, CUZK_FINE, "gpu", NULL, "the daemon uses the CPU, as gpus.backend says");
    } else {
        cuzk_doctor_say(doctor, CUZK_WARNING, "gpu", "its log says why, at the start", "the daemon uses the CPU");
    }
}

/* A running daemon has planned for all of each card, so its cards are not opened. */
void cuzk_doctor_check_devices(cuzk_doctor *doctor, const cuzk_workers *workers) {
    read_driver_version(&doctor->facts);
    if (doctor->daemon) {
        for (size_t i = 0; i < doctor->daemon->n_gpus; i++)
            check_daemons_device(doctor, doctor->daemon->gpus[i]);
        doctor->knows_devices = true;
        doctor->hardware.card_count = doctor->facts.card_count;
        for (unsigned i = 0; i < doctor->facts.card_count; i++)
            doctor->hardware.vram_bytes[i] = doctor->facts.cards[i].vram_bytes;
        return;
    }
    cuzk_devices devices;
    const bool has_cards = check_driver(doctor);
    doctor->knows_devices = !has_cards && doctor->config->devices.choice != CUZK_CHOOSE_CUDA;
    if (!has_cards || !doctor->can_prove) return;
    if (cuzk_devices_open(&devices, &doctor->config->devices) != CUZK_OK) {
        doctor->can_prove = false;
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "gpu", "list the cards that work in gpus.devices", "%s",
                        cuzk_error_message());
        return;
    }
    for (unsigned i = 0; i < devices.count; i++)
        check_card(doctor, workers, devices.at[i]);
    cuzk_hardware_set_devices(&doctor->hardware, &devices);
    doctor->knows_devices = true;
    cuzk_devices_close(&devices);
}

static void check_memory(cuzk_doctor *doctor, const cuzk_limits *limits) {
    const cuzk_engine_settings *settings = &doctor->config->engine;
    cuzk_budget budget;
    if (cuzk_budget_init(&budget, settings, limits) != CUZK_OK) {
        doctor->can_prove = false;
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "memory",
                        "lower scheduler.max_queued_bytes, or raise memory.total_budget", "%s", cuzk_error_message());
        return;
    }
    doctor->facts.budget_bytes = budget.total_bytes;
    const bool too_much = settings->budget_bytes >= limits->memory_bytes;
    cuzk_doctor_say(doctor, too_much ? CUZK_WARNING : CUZK_FINE, "memory",
                    too_much ? "lower memory.total_budget, which leaves nothing for the system" : NULL,
                    "%s of RAM, of which this process may use %s; the budget is %s",
                    cuzk_format_size(limits->ram_bytes).text, cuzk_format_size(limits->memory_bytes).text,
                    cuzk_format_size(budget.total_bytes).text);
}

static void check_limits(cuzk_doctor *doctor, const cuzk_limits *limits) {
    const unsigned threads = doctor->config->engine.threads, warnings = doctor->counts[CUZK_WARNING];
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY}, addresses = files;
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_AS, &addresses);
    if (threads > limits->threads)
        cuzk_doctor_say(doctor, CUZK_WARNING, "limits", "set synthesis.threads to 0",
                        "%u threads would share the %u CPUs that this process may use", threads, limits->threads);
    /* The daemon raises its own limit to the hard one. */
    if (files.rlim_max < (rlim_t)doctor->config->max_connections + OTHER_DESCRIPTORS)
        cuzk_doctor_say(doctor, CUZK_WARNING, "limits", "raise ulimit -n or the unit's LimitNOFILE",
                        "%ju open files are too few for daemon.max_connections, which is %u", (uintmax_t)files.rlim_max,
                        doctor->config->max_connections);
    if (addresses.rlim_cur != RLIM_INFINITY)
        cuzk_doctor_say(doctor, CUZK_WARNING, "limits", "lift ulimit -v, and limit memory with memory.total_budget",
                        "address space is limited to %s, and CUDA reserves far more than it uses",
                        cuzk_format_size(addresses.rlim_cur).text);
    if (warnings == doctor->counts[CUZK_WARNING])
        cuzk_doctor_say(doctor, CUZK_FINE, "limits", NULL, "%u CPUs and %ju open files", limits->threads,
                        (uintmax_t)files.rlim_max);
}

void cuzk_doctor_check_host(cuzk_doctor *doctor) {
    const cuzk_limits limits = cuzk_limits_read();
    doctor->hardware.limits = limits;
    check_memory(doctor, &limits);
    check_limits(doctor, &limits);
}
