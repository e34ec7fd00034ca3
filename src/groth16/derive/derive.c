#include "base/units.h"
#include "groth16/derive/private.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* The largest tile takes under 1 GiB, here and on a GPU, and is read in runs of 24 KiB or more. */
enum { MOST_TILE_BITS = 22, LEAST_TILES_BITS = 2, STAT_BLOCK_BYTES = 512 };

static uint64_t work_points(const cuzk_circuit *circuit) {
    const uint64_t scratch_end = cuzk_array_start(circuit, CUZK_ARRAY_SUMS) + ((uint64_t)1 << circuit->log_domain);
    return cuzk_max(scratch_end, cuzk_fold_start(circuit, circuit->placement_count));
}

uint64_t cuzk_derive_disk_bytes(const cuzk_circuit *derived) {
    return cuzk_work_file_bytes(work_points(derived)) + cuzk_derived_file_bytes(derived);
}

static uint64_t bytes_on_disk(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (uint64_t)facts.st_blocks * STAT_BLOCK_BYTES : 0;
}

static cuzk_status take_disk(const cuzk_deriver *job, cuzk_draft **draft, const char *draft_path) {
    const char *path = job->derivation->path;
    const uint64_t needed = cuzk_derive_disk_bytes(job->circuit);
    struct statvfs disk;
    if (fstatvfs(job->work.fd, &disk) == 0 && disk.f_blocks) {
        const uint64_t room = disk.f_bavail * disk.f_frsize + bytes_on_disk(job->work.path) + bytes_on_disk(draft_path);
        if (room < needed)
            return CUZK_FAIL(CUZK_ERR_IO, "deriving %s takes %s of disk, of which %s stays, but there is only %s", path,
                             cuzk_format_size(needed).text,
                             cuzk_format_size(cuzk_derived_file_bytes(job->circuit)).text, cuzk_format_size(room).text);
    }
    CUZK_TRY(cuzk_draft_new_at(draft, path, draft_path, cuzk_derived_file_bytes(job->circuit)));
    return cuzk_file_reserve(job->work.fd, job->work.path, cuzk_work_file_bytes(work_points(job->circuit)));
}

static cuzk_status take_steps(cuzk_deriver *job) {
    CUZK_TRY(cuzk_derive_row_points(job));
    return cuzk_derive_fold(job);
}

/* A tile has at least a whole column of either pass. */
static cuzk_status compute(cuzk_deriver *job) {
    cuzk_device *device = job->device;
    const unsigned log_size = job->circuit->log_domain;
    const uint64_t preferred = cuzk_min(MOST_TILE_BITS, cuzk_max(log_size, LEAST_TILES_BITS) - LEAST_TILES_BITS);
    job->tile_points = (size_t)1 << cuzk_max(preferred, (log_size + 1) / 2);
    job->counting = true;
    CUZK_TRY(take_steps(job));
    job->counting = false;

    const size_t bytes = job->tile_points * (2 * sizeof(blst_p1_affine) + sizeof(cuzk_fr));
    void *memory = NULL;
    CUZK_TRY(device->ops->host_alloc(device, &job->run->workers, &memory, bytes));
    job->tile = memory;
    job->second_tile = job->tile + job->tile_points;
    job->factors = (void *)(job->second_tile + job->tile_points);
    const cuzk_status status = take_steps(job);
    device->ops->host_free(device, memory, bytes);
    return status;
}

cuzk_status cuzk_derive(const cuzk_run *run, cuzk_device *device, const cuzk_derivation *derivation) {
    const cuzk_circuit *circuit = derivation->derived;
    cuzk_deriver job = {.run = run, .device = device, .derivation = derivation, .circuit = circuit};
    cuzk_derived_header header;
    cuzk_draft *draft = NULL;
    char *draft_path = NULL;
    CUZK_TRY(cuzk_params_match(derivation->params, circuit->offsets->stock, derivation->vk));
    CUZK_TRY(cuzk_derived_header_for(&header, circuit, derivation->vk));
    if (asprintf(&draft_path, "%s.part", derivation->path) < 0) return CUZK_OUT_OF_MEMORY();

    cuzk_status status = cuzk_work_file_open(&job.work, derivation->path, &header, work_points(circuit));
    if (status == CUZK_OK) status = take_disk(&job, &draft, draft_path);
    /* An earlier key's proof may have left a workspace, which would be in the way of the offsets' transforms. */
    if (status == CUZK_OK) status = device->ops->workspace_resize(device, CUZK_LANE_MAIN, 0);
    if (status == CUZK_OK) status = compute(&job);
    const bool computed = status == CUZK_OK;
    if (status == CUZK_OK) status = cuzk_derive_assemble(&job, draft);
    if (status == CUZK_OK) status = cuzk_derive_check(run, device, derivation, draft_path);
    const bool spoiled = computed && status == CUZK_ERR_KEY;
    if (spoiled) cuzk_error_prefix("the stock key, the disk or the device is at fault, and the work was discarded");
    if (status == CUZK_OK) status = cuzk_draft_publish(draft);
    cuzk_draft_free(draft);
    cuzk_work_file_close(&job.work, status == CUZK_OK || spoiled || !job.work.steps_done);
    free(draft_path);
    return status;
}
