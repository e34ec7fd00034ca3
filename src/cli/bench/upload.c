/* Times the copies that witnesses and streamed keys make, by filling a key's list from the device's host memory. */
#include "cli/bench/upload.h"

#include "base/clock.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "device/key.h"
#include "filecoin/claim.h"

static cuzk_status time_writes(const cuzk_workers *workers, cuzk_upload_rates *rates, cuzk_device_key *key) {
    cuzk_device *device = key->device;
    const size_t count = cuzk_list_length(key->circuit, CUZK_LIST_H);
    void *points = NULL;
    rates->bytes = count * cuzk_point_bytes(CUZK_G1);
    cuzk_status status = device->ops->host_alloc(device, workers, &points, rates->bytes);
    for (unsigned i = 0; i < CUZK_UPLOAD_REPEATS && status == CUZK_OK; i++) {
        const double start = cuzk_now();
        status = device->ops->prefix_write(key, CUZK_LIST_H, 0, points, count);
        rates->gigabytes_per_second[i] = (double)rates->bytes / (cuzk_now() - start) / 1e9;
    }
    if (points) device->ops->host_free(device, points, rates->bytes);
    return status;
}

cuzk_status cuzk_upload_measure(const cuzk_workers *workers, cuzk_upload_rates *rates, cuzk_device *device) {
    cuzk_circuit *circuit = NULL;
    cuzk_image *image = NULL;
    cuzk_device_key *key = NULL;
    cuzk_status status = cuzk_circuit_compile(&circuit, (cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_2K});
    if (status == CUZK_OK) status = cuzk_image_new(&image, device, circuit, NULL);
    if (status == CUZK_OK) status = device->ops->key_new(device, &key, image, CUZK_LANE_MAIN);
    if (status == CUZK_OK) status = cuzk_key_resize(key, &(cuzk_list_bytes){.of[CUZK_LIST_H] = UINT64_MAX});
    if (status == CUZK_OK) status = time_writes(workers, rates, key);
    if (key) device->ops->key_free(key);
    cuzk_image_release(image);
    cuzk_circuit_free(circuit);
    return status;
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_host host;
    cuzk_upload_rates rates;
    cuzk_status status = cuzk_host_open_with_device(&host);
    if (status == CUZK_OK) status = cuzk_upload_measure(&host.workers, &rates, host.devices.at[0]);
    if (status == CUZK_OK) {
        cuzk_report_text(call->report, "device", host.devices.at[0]->name);
        cuzk_report_bytes(call->report, "bytes", rates.bytes);
        cuzk_report_spread(call->report, "gigabytes_per_second", rates.gigabytes_per_second, CUZK_UPLOAD_REPEATS);
    }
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
