/* Whether a machine on offer can prove the fleet's circuits, by the daemon's own layout, and how fast cards are known
 * to be. The first call compiles the circuits; a process has one fleet. */
#ifndef CUZK_FLEET_SIZING_H
#define CUZK_FLEET_SIZING_H

#include "fleet/config.h"

/* What every offer must have, in the service's units: MiB, GB, and hundredths of a compute capability. One that has
 * just this VRAM needs more than this RAM. */
typedef struct {
    double vram_mib, ram_mib, download_gb, disk_gb, compute_capability, cuda_version;
} cuzk_least_offer;

cuzk_status cuzk_least_offer_for(cuzk_least_offer *least, const cuzk_fleet *fleet);

typedef struct {
    bool fits; /* every circuit does, and none reads a part of its key many times for one proof */

    /* Of the first circuit, which is the one that is timed. */
    bool is_all_in_vram;
    uint64_t bus_bytes_per_proof, disk_bytes_per_proof;
} cuzk_offer_fit;

cuzk_status cuzk_offer_size_up(cuzk_offer_fit *fit, const cuzk_fleet *fleet, int64_t card_count, double vram_mib,
                               double ram_mib);

/* Proofs an hour as cuzk's own benchmarks measured them on one card that held the whole key, or -1. */
double cuzk_published_rate(const char *card, const char *circuit);

#endif
