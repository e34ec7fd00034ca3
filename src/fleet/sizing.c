#include "fleet/sizing.h"

#include "base/numbers.h"
#include "filecoin/circuit_id.h"

#include <math.h>
#include <string.h>

/* In GiB, for 32 GiB sectors. A card under 64 GiB cannot keep the key, so RAM holds it instead. Snap is a smaller
 * circuit than PoRep, and takes its figures. WindowPoSt's RAM and disk are PoRep's, plus its key's 13 GiB more. */
static const struct {
    double vram, ram, ram_with_large_card, disk;
} sizing[] = {
    [CUZK_KIND_POREP] = {11, 52, 16, 50},
    [CUZK_KIND_SNAP] = {11, 52, 16, 50},
    [CUZK_KIND_WINDOW_POST] = {16, 65, 29, 63},
    [CUZK_KIND_WINNING_POST] = {11, 16, 16, 1},
};
enum { LARGE_CARD_GIB = 64, COMPUTE_CAPABILITY = 750, CUDA_VERSION = 13 };

/* A card that is sold as 16 GiB reports a little under 16384 MiB. */
enum { MIB_IN_A_CARDS_GIB = 1000 };

static const struct {
    const char *card, *circuit;
    double seconds;
} measured[] = {
    {"H100", "porep-32g", 8.4},
};

cuzk_least_offer cuzk_least_offer_for(const cuzk_words *circuits) {
    cuzk_least_offer needs = {.large_card_mib = LARGE_CARD_GIB * MIB_IN_A_CARDS_GIB,
                              .compute_capability = COMPUTE_CAPABILITY,
                              .cuda_version = CUDA_VERSION};
    for (unsigned i = 0; i < circuits->count; i++) {
        cuzk_circuit_id circuit;
        if (cuzk_circuit_parse(&circuit, circuits->at[i]) != CUZK_OK) continue;
        needs.vram_mib = fmax(needs.vram_mib, sizing[circuit.kind].vram * MIB_IN_A_CARDS_GIB);
        needs.ram_mib = fmax(needs.ram_mib, sizing[circuit.kind].ram * 1024);
        needs.ram_with_large_card_mib =
            fmax(needs.ram_with_large_card_mib, sizing[circuit.kind].ram_with_large_card * 1024);
        needs.disk_gb += ceil(sizing[circuit.kind].disk * (double)CUZK_GIB / 1e9);
    }
    return needs;
}

double cuzk_published_rate(const char *card, const char *circuit) {
    for (size_t i = 0; i < CUZK_COUNT_OF(measured); i++)
        if (strncmp(card, measured[i].card, strlen(measured[i].card)) == 0 && strcmp(circuit, measured[i].circuit) == 0)
            return 3600 / measured[i].seconds;
    return -1;
}
