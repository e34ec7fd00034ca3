/* Spaces the starts of witnesses so that a target number of built partitions waits for the devices.
 *
 * The feed-forward term is the devices' own time for a partition, so idle gaps never enter it. A proportional and an
 * integral term on the depth correct the rate. The integral moves only on starts that the pacer itself delayed, so
 * nothing winds up while jobs, memory or the CPU are lacking. */
#ifndef CUZK_ENGINE_POLICY_PACER_H
#define CUZK_ENGINE_POLICY_PACER_H

#include <stdbool.h>

/* All zero is a new one. */
typedef struct {
    double service_seconds; /* one device's time for a partition, smoothed */
    double integral;
    double last_start;
    bool delaying;
} cuzk_pacer;

/* In partitions, over all devices. */
typedef struct {
    unsigned target, devices;
    unsigned building;
    unsigned waiting; /* built, and not yet on a device */
    unsigned ready;   /* those of them whose whole job is built */
} cuzk_pacer_load;

void cuzk_pacer_served(cuzk_pacer *pacer, double device_seconds);

double cuzk_pacer_interval(const cuzk_pacer *pacer, const cuzk_pacer_load *load);

/* Ask when nothing else keeps a witness from starting. Returns `now` and counts the start, or else when to ask again:
 * infinity means after the next completion. */
double cuzk_pacer_ask(cuzk_pacer *pacer, const cuzk_pacer_load *load, double now);

#endif
