#include "fleet/sizing.h"

#include "cli/kit/sizing.h"
#include "filecoin/circuits.h"
#include "filecoin/derived.h"
#include "groth16/derive.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { COMPUTE_CAPABILITY = 750, CUDA_VERSION = 13, AMPLE_MIB = 1 << 22 };

/* The service rents no smaller disk than the first. The second is for the worker's other files. */
enum { LEAST_DISK_GB = 8, SPARE_DISK_GB = 2 };

static const struct {
    const char *card, *circuit;
    double seconds;
} measured[] = {
    {"H100", "porep-32g", 7.75},
};

/* Constant once it is known. */
static struct {
    pthread_mutex_t lock;
    bool is_known;
    cuzk_config config;
    cuzk_key_sizes sizes;
    unsigned timed;          /* among the sizes */
    uint64_t deriving_bytes; /* of disk, at the peak */
} worker = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Keys are derived one at a time, and each leaves only its file. */
static cuzk_status size_up_deriving(const cuzk_fleet *fleet) {
    uint64_t files = 0;
    for (unsigned i = 0; i < fleet->derive.count && !*fleet->dev_keys; i++) {
        cuzk_circuit_id id;
        cuzk_circuit *stock = NULL, *derived = NULL;
        CUZK_TRY(cuzk_circuit_parse(&id, fleet->derive.at[i]));
        CUZK_TRY(cuzk_circuit_compile(&stock, id));
        const cuzk_status status = cuzk_circuit_derived_form(&(cuzk_workers){0}, &derived, stock, id);
        if (status == CUZK_OK) {
            worker.deriving_bytes = cuzk_max(worker.deriving_bytes, files + cuzk_derive_disk_bytes(derived));
            files += cuzk_derived_file_bytes(derived);
        }
        cuzk_circuit_free(derived);
        cuzk_circuit_free(stock);
        CUZK_TRY(status);
    }
    return CUZK_OK;
}

static cuzk_status describe_worker(const cuzk_fleet *fleet) {
    bool asked[CUZK_CIRCUITS] = {false};
    cuzk_circuit_id id = {0};
    for (unsigned i = fleet->circuits.count; i--;) {
        CUZK_TRY(cuzk_circuit_parse(&id, fleet->circuits.at[i]));
        asked[cuzk_circuit_index(id)] = true;
    }
    CUZK_TRY(cuzk_key_sizes_find(&worker.sizes, asked, NULL, true, CUZK_BACKEND_CUDA, false));
    for (unsigned i = 0; i < worker.sizes.asked_count; i++)
        if (cuzk_circuit_index(worker.sizes.at[i].id) == cuzk_circuit_index(id)) worker.timed = i;
    CUZK_TRY(size_up_deriving(fleet));
    return cuzk_worker_config(&worker.config, fleet);
}

static cuzk_status know_worker(const cuzk_fleet *fleet) {
    pthread_mutex_lock(&worker.lock);
    const cuzk_status status = worker.is_known ? CUZK_OK : describe_worker(fleet);
    worker.is_known = status == CUZK_OK;
    pthread_mutex_unlock(&worker.lock);
    return status;
}

static uint64_t bytes_of(double mib) {
    return (uint64_t)fmin(fmax(mib, 0), AMPLE_MIB) * CUZK_MIB;
}

static cuzk_offer_fit size_up(const cuzk_fleet *fleet, int64_t card_count, double vram_mib, double ram_mib) {
    const cuzk_device_settings *devices = &worker.config.devices;
    const uint64_t usable_cards = devices->ordinal_count ? devices->ordinal_count : CUZK_MAX_DEVICES;
    cuzk_hardware hardware = {0};
    cuzk_sizings sizings;
    cuzk_hardware_set_cards(&hardware, (unsigned)cuzk_min((uint64_t)card_count, usable_cards),
                            cuzk_vram_allowance(bytes_of(vram_mib), devices->vram_limit));
    cuzk_hardware_set_ram(&hardware, bytes_of(ram_mib));
    if (card_count < 1 || cuzk_hardware_size_up(&sizings, &hardware, &worker.config.engine, &worker.sizes) != CUZK_OK)
        return (cuzk_offer_fit){.fits = false};
    const cuzk_sizing *timed = &sizings.at[worker.timed];
    cuzk_offer_fit fit = {.fits = true,
                          .is_all_in_vram = timed->ram_bytes + timed->disk_bytes == 0,
                          .bus_bytes_per_proof = timed->bus_bytes_per_proof,
                          .disk_bytes_per_proof = timed->disk_bytes_per_proof};
    for (const cuzk_sizing *each = sizings.at; each < sizings.at + worker.sizes.asked_count; each++) {
        const bool lacks_a_file = each->disk_bytes && *fleet->dev_keys;
        fit.fits &= each->fits && !each->rereads && !lacks_a_file;
    }
    return fit;
}

cuzk_status cuzk_offer_size_up(cuzk_offer_fit *fit, const cuzk_fleet *fleet, int64_t card_count, double vram_mib,
                               double ram_mib) {
    CUZK_TRY(know_worker(fleet));
    *fit = size_up(fleet, card_count, vram_mib, ram_mib);
    return CUZK_OK;
}

/* By bisection, the most VRAM or RAM that is too little for one card, when the other is ample. */
static double too_little_mib(const cuzk_fleet *fleet, bool of_vram) {
    unsigned too_little = 0, enough = AMPLE_MIB;
    while (enough - too_little > 1) {
        const unsigned middle = (too_little + enough) / 2;
        if (size_up(fleet, 1, of_vram ? middle : AMPLE_MIB, of_vram ? AMPLE_MIB : middle).fits)
            enough = middle;
        else
            too_little = middle;
    }
    return too_little;
}

cuzk_status cuzk_least_offer_for(cuzk_least_offer *least, const cuzk_fleet *fleet) {
    CUZK_TRY(know_worker(fleet));
    if (!size_up(fleet, 1, AMPLE_MIB, AMPLE_MIB).fits)
        return CUZK_FAIL(CUZK_ERR_INPUT,
                         "the limits in worker.settings let no machine prove worker.circuits: see cuzk plan");
    *least = (cuzk_least_offer){.vram_mib = too_little_mib(fleet, true) + 1,
                                .ram_mib = too_little_mib(fleet, false) + 1,
                                .compute_capability = COMPUTE_CAPABILITY,
                                .cuda_version = CUDA_VERSION};
    for (unsigned i = 0; i < worker.sizes.asked_count; i++)
        least->download_gb += (double)worker.sizes.file_bytes[i] / 1e9;
    least->disk_gb =
        fmax(LEAST_DISK_GB, ceil(least->download_gb + (double)worker.deriving_bytes / 1e9) + SPARE_DISK_GB);
    return CUZK_OK;
}

double cuzk_published_rate(const char *card, const char *circuit) {
    for (size_t i = 0; i < CUZK_COUNT_OF(measured); i++)
        if (strncmp(card, measured[i].card, strlen(measured[i].card)) == 0 && strcmp(circuit, measured[i].circuit) == 0)
            return 3600 / measured[i].seconds;
    return -1;
}
