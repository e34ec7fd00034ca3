/* What a machine must have to prove, and how fast cards are known to be. */
#ifndef CUZK_FLEET_SIZING_H
#define CUZK_FLEET_SIZING_H

#include "fleet/config.h"

/* In the service's units: MiB, GB, and hundredths of a compute capability. */
typedef struct {
    double vram_mib, ram_mib, large_card_mib, ram_with_large_card_mib, disk_gb, compute_capability, cuda_version;
} cuzk_least_offer;

cuzk_least_offer cuzk_least_offer_for(const cuzk_words *circuits);

/* Proofs an hour as cuzk's own benchmarks measured them on one card, or -1. */
double cuzk_published_rate(const char *card, const char *circuit);

#endif
