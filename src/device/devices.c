#include "device/devices.h"

#include "base/log.h"
#include "base/numbers.h"

#include <strings.h>

cuzk_status cuzk_device_choice_parse(cuzk_device_choice *choice, const char *text) {
    static const char *const names[] = {"auto", "cuda", "cpu"};
    for (size_t i = 0; i < CUZK_COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) != 0) continue;
        *choice = (cuzk_device_choice)i;
        return CUZK_OK;
    }
    return CUZK_FAIL(CUZK_ERR_INPUT, "\"%s\" is no device: use auto, cuda or cpu", text);
}

static cuzk_status open_cpu(cuzk_devices *devices, const cuzk_device_settings *settings) {
    const cuzk_device_options options = {.portable = settings->portable};
    CUZK_TRY(cuzk_cpu_open(&devices->at[0], &options));
    devices->count = 1;
    return CUZK_OK;
}

/* Logical devices that share a card would each plan for all of it, so each is limited to its part. */
static cuzk_status open_card(cuzk_device **device, const cuzk_device_settings *settings, int ordinal) {
    cuzk_device_options options = {.ordinal = ordinal, .portable = settings->portable};
    unsigned sharers = 0;
    for (unsigned i = 0; i < settings->ordinal_count; i++)
        sharers += settings->ordinals[i] == ordinal;
    options.vram_limit = settings->vram_limit;
    if (sharers > 1) {
        const uint64_t of_card = settings->vram_limit == CUZK_VRAM_AUTO ? CUZK_VRAM_AUTO : CUZK_VRAM_ALL;
        cuzk_device *whole = NULL;
        CUZK_TRY(cuzk_cuda_open(&whole, &(cuzk_device_options){.ordinal = ordinal, .vram_limit = of_card}));
        const uint64_t part = whole->vram_bytes / sharers;
        whole->ops->close(whole);
        if (options.vram_limit == CUZK_VRAM_AUTO || part < options.vram_limit) options.vram_limit = part;
    }
    return cuzk_cuda_open(device, &options);
}

static cuzk_status open_cards(cuzk_devices *devices, const cuzk_device_settings *settings, int cards) {
    const unsigned count =
        (unsigned)cuzk_min(settings->ordinal_count ? settings->ordinal_count : (unsigned)cards, CUZK_MAX_DEVICES);
    for (unsigned i = 0; i < count; i++) {
        const int ordinal = settings->ordinal_count ? settings->ordinals[i] : (int)i;
        if (ordinal < 0 || ordinal >= cards)
            return CUZK_FAIL(CUZK_ERR_INPUT, "there is no GPU %d: the visible ones are numbered 0 to %d", ordinal,
                             cards - 1);
        const cuzk_status status = open_card(&devices->at[i], settings, ordinal);
        if (status != CUZK_OK) return CUZK_FAIL_WITHIN(status, "GPU %d", ordinal);
        devices->count++;
        cuzk_log(CUZK_LOG_INFO, NULL, "using GPU %d: %s, %.1f GiB, %s", ordinal, devices->at[i]->name,
                 (double)devices->at[i]->vram_bytes / CUZK_GIB, devices->at[i]->uuid);
    }
    return CUZK_OK;
}

cuzk_status cuzk_devices_open(cuzk_devices *devices, const cuzk_device_settings *settings) {
    *devices = (cuzk_devices){0};
    if (settings->choice == CUZK_CHOOSE_CPU) {
        cuzk_log(CUZK_LOG_INFO, NULL, "using the CPU");
        return open_cpu(devices, settings);
    }
    int cards = 0;
    cuzk_status status = cuzk_cuda_count(&cards);
    if (status == CUZK_OK && cards == 0) status = CUZK_FAIL(CUZK_ERR_DEVICE, "no card is visible");
    if (status != CUZK_OK && settings->choice == CUZK_CHOOSE_CUDA)
        return CUZK_FAIL(status, "no GPU can be used (%s); to prove on the CPU, pass --device cpu or set gpus.backend",
                         cuzk_error_message());
    if (status != CUZK_OK) {
        cuzk_log(CUZK_LOG_INFO, NULL, "using the CPU, since no GPU can be used (%s)", cuzk_error_message());
        return open_cpu(devices, settings);
    }
    status = open_cards(devices, settings, cards);
    if (status != CUZK_OK) cuzk_devices_close(devices);
    return status;
}

void cuzk_devices_close(cuzk_devices *devices) {
    for (unsigned i = 0; i < devices->count; i++)
        devices->at[i]->ops->close(devices->at[i]);
    *devices = (cuzk_devices){0};
}
