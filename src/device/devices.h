/* Opens the devices that the settings name. */
#ifndef CUZK_DEVICE_DEVICES_H
#define CUZK_DEVICE_DEVICES_H

#include "device/device.h"

enum { CUZK_MAX_DEVICES = 16 };

typedef enum { CUZK_CHOOSE_AUTO, CUZK_CHOOSE_CUDA, CUZK_CHOOSE_CPU } cuzk_device_choice;

typedef struct {
    cuzk_device_choice choice;
    int ordinals[CUZK_MAX_DEVICES]; /* an ordinal that repeats gives logical devices that share its card equally */
    unsigned ordinal_count;         /* 0 for every card. The CPU is one device, whatever the list */
    uint64_t vram_limit;            /* for each device, as for cuzk_vram_allowance */
    bool portable;
} cuzk_device_settings;

typedef struct {
    cuzk_device *at[CUZK_MAX_DEVICES];
    unsigned count;
} cuzk_devices;

/* Takes auto, cuda and cpu. */
cuzk_status cuzk_device_choice_parse(cuzk_device_choice *choice, const char *text);

/* Logs each device that it opens and, for auto, why it chose the CPU. */
cuzk_status cuzk_devices_open(cuzk_devices *devices, const cuzk_device_settings *settings);

/* `devices` may be all zero. */
void cuzk_devices_close(cuzk_devices *devices);

#endif
