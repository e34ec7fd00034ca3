/* What this machine, or any other, would make of some circuits. It needs no keys. */
#include "base/units.h"
#include "cli/kit/columns.h"
#include "cli/kit/settings.h"
#include "cli/kit/sizing.h"
#include "cli/params/derived.h"
#include "engine/snapshot.h"

static cuzk_number gpus = {.max = CUZK_MAX_DEVICES}, ram;
static bool as_if_derived;

static const cuzk_option options[] = {
    {"gpus", 0, "N", cuzk_read_number, &gpus, "how many cards; 0 proves on the CPU [this machine's, or 1 with --vram]"},
    {"vram", 0, "SIZE", cuzk_read_setting, "gpus.vram_limit", "what cuzk may take of each card [this machine's]"},
    {"ram", 0, "SIZE", cuzk_read_size, &ram, "the RAM that cuzk has to itself [this machine's]"},
    {"derived", 0, NULL, cuzk_read_flag, &as_if_derived,
     "as if each key were derived [those that the daemon would use]"},
    {0},
};

/* The daemon insists on a GPU, but a plan for a machine that has none is still worth having. */
static cuzk_status find_own_devices(cuzk_hardware *hardware, cuzk_device_settings settings) {
    if (gpus.given)
        settings.choice = CUZK_CHOOSE_CUDA;
    else if (settings.choice == CUZK_CHOOSE_CUDA)
        settings.choice = CUZK_CHOOSE_AUTO;
    cuzk_devices devices;
    const cuzk_status status = cuzk_devices_open(&devices, &settings);
    if (status != CUZK_OK)
        return CUZK_FAIL(status,
                         "no card here can be asked its size: give one with --vram, or see why with cuzk doctor");
    cuzk_hardware_set_devices(hardware, &devices);
    cuzk_devices_close(&devices);
    if (gpus.given) cuzk_hardware_set_cards(hardware, (unsigned)gpus.value, hardware->vram_bytes[0]);
    return CUZK_OK;
}

/* A size with no unit is in bytes, which nobody means here. */
static cuzk_status check_size(const char *option, uint64_t bytes) {
    if (bytes >= CUZK_MIB) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "%s is only %s: give it a unit, as in 24GiB", option,
                     cuzk_format_size(bytes).text);
}

static cuzk_status describe_hardware(cuzk_hardware *hardware, const cuzk_config *config) {
    *hardware = (cuzk_hardware){.limits = cuzk_limits_read()};
    if (ram.given) {
        CUZK_TRY(check_size("--ram", ram.value));
        cuzk_hardware_set_ram(hardware, ram.value);
    }
    if (gpus.given && gpus.value == 0) return CUZK_OK;
    const uint64_t vram = config->devices.vram_limit;
    if (!cuzk_setting_given("gpus.vram_limit") || vram == CUZK_VRAM_AUTO || vram == CUZK_VRAM_ALL)
        return find_own_devices(hardware, config->devices);
    cuzk_hardware_set_cards(hardware, gpus.given ? (unsigned)gpus.value : 1, vram);
    return check_size("--vram", vram);
}

static uint64_t least_vram(const cuzk_hardware *hardware) {
    uint64_t least = hardware->vram_bytes[0];
    for (unsigned i = 1; i < hardware->card_count; i++)
        least = cuzk_min(least, hardware->vram_bytes[i]);
    return least;
}

static void report_plan(cuzk_report *report, const cuzk_hardware *hardware, const cuzk_key_sizes *sizes,
                        const cuzk_sizings *sizings) {
    cuzk_report_count(report, "gpus", hardware->card_count);
    cuzk_report_bytes(report, "vram_bytes", least_vram(hardware));
    cuzk_report_bytes(report, "ram_bytes", hardware->limits.memory_bytes);
    cuzk_report_bytes(report, "budget_bytes", sizings->budget_bytes);
    cuzk_report_list(report, "circuits");
    for (unsigned i = 0; i < sizes->asked_count; i++) {
        const cuzk_sizing *sizing = &sizings->at[i];
        cuzk_report_object(report, NULL);
        cuzk_report_text(report, "circuit", cuzk_circuit_describe(sizes->at[i].id)->name);
        cuzk_report_text(report, "form", cuzk_form_name(sizes->derived[i]));
        cuzk_report_flag(report, "fits", sizing->fits);
        if (!sizing->fits) cuzk_report_text(report, "reason", sizing->reason);
        cuzk_report_bytes(report, "file_bytes", sizes->file_bytes[i]);
        cuzk_report_bytes(report, "vram_bytes", sizing->vram_bytes);
        cuzk_report_bytes(report, "ram_bytes", sizing->ram_bytes);
        cuzk_report_bytes(report, "disk_bytes", sizing->disk_bytes);
        cuzk_report_bytes(report, "workspace_bytes", sizing->workspace_bytes);
        cuzk_report_bytes(report, "bus_bytes_per_proof", sizing->bus_bytes_per_proof);
        cuzk_report_bytes(report, "disk_bytes_per_proof", sizing->disk_bytes_per_proof);
        cuzk_report_flag(report, "rereads", sizing->rereads);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

static void print_hardware(const cuzk_hardware *hardware, uint64_t budget_bytes) {
    if (hardware->card_count)
        printf("%u GPU%s with %s%s", hardware->card_count, hardware->card_count > 1 ? "s" : "",
               cuzk_format_size(least_vram(hardware)).text, hardware->card_count > 1 ? " each" : "");
    else
        fputs("No GPU", stdout);
    printf(", and %s of RAM, of which the budget is %s.\n\n", cuzk_format_size(hardware->limits.memory_bytes).text,
           cuzk_format_size(budget_bytes).text);
}

static cuzk_status print_table(const cuzk_key_sizes *sizes, const cuzk_sizings *sizings) {
    cuzk_columns table = {.headings = (const char *[]){"CIRCUIT", "FITS", "IN VRAM", "IN RAM", "ON DISK",
                                                       "BUS PER PROOF", "DISK PER PROOF", NULL}};
    for (unsigned i = 0; i < sizes->asked_count; i++) {
        const cuzk_sizing *sizing = &sizings->at[i];
        const uint64_t figures[] = {sizing->vram_bytes, sizing->ram_bytes, sizing->disk_bytes,
                                    sizing->bus_bytes_per_proof, sizing->disk_bytes_per_proof};
        cuzk_columns_add(&table, "%s%s", cuzk_circuit_describe(sizes->at[i].id)->name,
                         sizes->derived[i] ? ", derived" : "");
        cuzk_columns_add(&table, "%s", sizing->fits ? "yes" : "no");
        for (size_t j = 0; j < CUZK_COUNT_OF(figures); j++)
            cuzk_columns_add(&table, "%s", figures[j] ? cuzk_format_size(figures[j]).text : "-");
    }
    return cuzk_columns_print(&table);
}

static void print_remarks(const cuzk_key_sizes *sizes, const cuzk_sizings *sizings) {
    const char *gap = "\n";
    for (unsigned i = 0; i < sizes->asked_count; i++) {
        const cuzk_sizing *sizing = &sizings->at[i];
        if (!sizing->fits)
            printf("%s%s.\n", gap, sizing->reason);
        else if (sizing->rereads)
            printf("%s%s reads part of its key from disk many times for each proof. More RAM would stop that.\n", gap,
                   cuzk_circuit_describe(sizes->at[i].id)->name);
        else
            continue;
        gap = "";
    }
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_selection selection;
    cuzk_config *config = NULL;
    cuzk_hardware hardware;
    cuzk_key_sizes sizes;
    cuzk_sizings sizings;
    CUZK_TRY(cuzk_selection_read(&selection, call));
    CUZK_TRY(cuzk_params_settings(&config));
    CUZK_TRY(describe_hardware(&hardware, config));
    const cuzk_selection derived = as_if_derived ? selection : cuzk_derived_in_use(config, &selection);
    CUZK_TRY(cuzk_key_sizes_find(&sizes, selection.has, derived.has, true, cuzk_hardware_backend(&hardware),
                                 hardware.batch_affine));
    CUZK_TRY(cuzk_hardware_size_up(&sizings, &hardware, &config->engine, &sizes));
    if (cuzk_report_is_json(call->report)) {
        report_plan(call->report, &hardware, &sizes, &sizings);
        return CUZK_OK;
    }
    print_hardware(&hardware, sizings.budget_bytes);
    CUZK_TRY(print_table(&sizes, &sizings));
    print_remarks(&sizes, &sizings);
    return CUZK_OK;
}

const cuzk_command cuzk_command_plan = {
    .name = "plan",
    .usage = "CIRCUIT...",
    .min_operands = 1,
    .max_operands = CUZK_MANY_OPERANDS,
    .summary = "Say whether circuits fit a machine, and where their keys would lie",
    .details = "It answers for one daemon that proves them all, under the daemon's configuration. It needs no keys,\n"
               "and with --vram no GPU. " CUZK_SELECTION_HELP,
    .example = "cuzk plan 32g --gpus 2 --vram 19GiB --ram 64GiB",
    .reports = true,
    .options = {options, cuzk_config_options},
    .run = run,
};
