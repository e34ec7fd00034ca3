/* Times the copies that witnesses and streamed keys make, by filling a key's list from the device's host memory. */
#include "base/clock.h"
#include "base/numbers.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "filecoin/claim.h"

enum { REPEATS = 5 };

static cuzk_status time_writes(cuzk_report *report, cuzk_device_key *key, const cuzk_workers *workers) {
    cuzk_device *device = key->device;
    const size_t count = cuzk_list_length(key->circuit, CUZK_LIST_H), bytes = count * cuzk_point_bytes(CUZK_G1);
    void *points = NULL;
    double rates[REPEATS];
    cuzk_status status = device->ops->host_alloc(device, workers, &points, bytes);
    for (unsigned i = 0; i < REPEATS && status == CUZK_OK; i++) {
        const double start = cuzk_now();
        status = device->ops->key_write(key, CUZK_LIST_H, 0, points, count);
        rates[i] = (double)bytes / (cuzk_now() - start) / 1e9;
    }
    if (points) device->ops->host_free(device, points, bytes);
    CUZK_TRY(status);
    cuzk_report_text(report, "device", device->name);
    cuzk_report_bytes(report, "bytes", bytes);
    cuzk_report_spread(report, "gigabytes_per_second", rates, REPEATS);
    return CUZK_OK;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_host host;
    cuzk_circuit *circuit = NULL;
    cuzk_device_key *key = NULL;
    cuzk_status status = cuzk_host_open_with_device(&host);
    cuzk_device *device = host.devices.at[0];
    if (status == CUZK_OK) status = cuzk_circuit_compile(&circuit, (cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_2K});
    if (status == CUZK_OK)
        status = device->ops->key_new(device, &host.workers, &key, circuit, CUZK_LANE_MAIN, UINT64_MAX);
    if (status == CUZK_OK) status = time_writes(call->report, key, &host.workers);
    if (key) device->ops->key_free(key);
    cuzk_circuit_free(circuit);
    cuzk_host_close(&host);
    return status;
}

const cuzk_command cuzk_command_bench_upload = {
    .name = "bench upload",
    .usage = "",
    .summary = "Time copies to the device",
    .details = "They come from pinned memory, as witnesses and streamed keys do. A low rate points to a narrow slot.",
    .example = "cuzk bench upload --device cuda",
    .reports = true,
    .options = {cuzk_hardware_options},
    .run = run,
};
