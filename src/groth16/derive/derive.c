#include "base/units.h"
#include "groth16/derive/private.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* The largest tile takes about 1 GiB of a GPU, and is read in runs of 24 KiB or more. */
enum { MOST_TILE_BITS = 22, LEAST_TILES_BITS = 2, STAT_BLOCK_BYTES = 512 };

/* The key takes the place of the arrays that it is not written from. */
static cuzk_work_lengths lay_out(uint64_t array_starts[CUZK_ARRAYS], const cuzk_circuit *circuit) {
    const uint64_t size = (uint64_t)1 << circuit->log_domain, cross_points = circuit->offsets->any ? size : 0;
    const uint64_t sums = cuzk_fold_start(circuit, circuit->placement_count) + circuit->inputs;
    const uint64_t points[CUZK_ARRAYS] = {size, cuzk_max(size, sums), cross_points, cross_points, size};
    uint64_t end = 0;
    for (unsigned array = 0; array < CUZK_ARRAYS; end += points[array++])
        array_starts[array] = end;
    const uint64_t trimmed = cuzk_work_file_bytes(array_starts[CUZK_ARRAY_SUMS] + sums);
    return (cuzk_work_lengths){cuzk_max(cuzk_work_file_bytes(end), trimmed + cuzk_derived_file_bytes(circuit)),
                               trimmed};
}

uint64_t cuzk_derive_disk_bytes(const cuzk_circuit *derived) {
    uint64_t array_starts[CUZK_ARRAYS];
    return lay_out(array_starts, derived).whole;
}

static uint64_t bytes_on_disk(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (uint64_t)facts.st_blocks * STAT_BLOCK_BYTES : 0;
}

/* An empty draft shows that the key's name is free, and clears away an earlier one. */
static cuzk_status take_disk(const cuzk_deriver *job, const char *draft_path) {
    const char *path = job->derivation->path;
    const uint64_t needed = job->work.lengths.whole;
    cuzk_draft *draft = NULL;
    CUZK_TRY(cuzk_draft_new_at(&draft, path, draft_path, 0));
    cuzk_draft_free(draft);
    if (job->work.trimmed) return CUZK_OK;
    struct statvfs disk;
    if (fstatvfs(job->work.fd, &disk) == 0 && disk.f_blocks) {
        const uint64_t room = disk.f_bavail * disk.f_frsize + bytes_on_disk(job->work.path);
        if (room < needed)
            return CUZK_FAIL(CUZK_ERR_IO, "deriving %s takes %s of disk, of which %s stays, but there is only %s", path,
                             cuzk_format_size(needed).text,
                             cuzk_format_size(cuzk_derived_file_bytes(job->circuit)).text, cuzk_format_size(room).text);
    }
    return cuzk_file_reserve(job->work.fd, job->work.path, needed);
}

static cuzk_status take_steps(cuzk_deriver *job) {
    CUZK_TRY(cuzk_derive_row_points(job));
    return cuzk_derive_fold(job);
}

static cuzk_status compute(cuzk_deriver *job) {
    cuzk_device *device = job->device;
    const unsigned log_size = job->circuit->log_domain, levels = cuzk_most_levels(job->circuit);
    const uint64_t preferred = cuzk_min(MOST_TILE_BITS, cuzk_max(log_size, LEAST_TILES_BITS) - LEAST_TILES_BITS);
    const size_t count = job->tile_points = (size_t)1 << cuzk_max(preferred, levels);
    job->counting = true;
    CUZK_TRY(take_steps(job));
    job->counting = false;

    const size_t bytes =
        2 * count * sizeof(blst_p1_affine) + (2 * count + ((size_t)levels << levels)) * sizeof(cuzk_fr);
    void *memory = NULL;
    CUZK_TRY(device->ops->host_alloc(device, &job->run->workers, &memory, bytes));
    blst_p1_affine *points = memory;
    cuzk_fr *factors = (void *)(points + 2 * count);
    for (size_t i = 0; i < 2; i++)
        job->tiles[i] = (cuzk_tile){.points = points + i * count, .weights = factors + i * count};
    job->twiddles = factors + 2 * count;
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

    cuzk_status status = cuzk_work_file_open(&job.work, derivation->path, &header, lay_out(job.array_starts, circuit));
    if (status == CUZK_OK) status = take_disk(&job, draft_path);
    /* An earlier key's proof may have left a workspace, which would be in the way of the offsets' transforms. */
    if (status == CUZK_OK) status = device->ops->workspace_resize(device, CUZK_LANE_MAIN, 0);
    if (status == CUZK_OK) status = compute(&job);
    const bool computed = status == CUZK_OK;
    if (status == CUZK_OK) status = cuzk_work_file_trim(&job.work);
    if (status == CUZK_OK)
        status = cuzk_draft_new_at(&draft, derivation->path, draft_path, cuzk_derived_file_bytes(circuit));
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
