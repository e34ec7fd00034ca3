#include "cli/sectors.h"

#include "cli/kit/bar.h"
#include "cli/kit/files.h"

cuzk_status cuzk_claim_load(const cuzk_workers *workers, cuzk_claim **claim, const char *path) {
    cuzk_owned_request request = {0};
    CUZK_TRY(cuzk_request_load(&request, path));
    const cuzk_status status = cuzk_claim_decode(workers, claim, &request.request);
    cuzk_owned_request_free(&request);
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "%s", path);
}

static cuzk_status load_sector(void *paths, const cuzk_workers *workers, cuzk_claim **claim, size_t index) {
    const cuzk_status status = cuzk_claim_load(workers, claim, ((char *const *)paths)[index]);
    cuzk_bar_step();
    return status;
}

cuzk_status cuzk_aggregation_load(const cuzk_workers *workers, cuzk_aggregation **aggregation, char *const *paths,
                                  size_t count) {
    const cuzk_sector_list sectors = {count, (const char *const *)paths, load_sector, (void *)paths};
    cuzk_bar_start("Reading requests", count);
    const cuzk_status status = cuzk_aggregation_new(workers, aggregation, &sectors);
    cuzk_bar_stop();
    return status;
}
