/* The points of a .params file, read and checked in parallel. */
#include "groth16/params.h"

#include "base/aside.h"
#include "groth16/key_file.h"
#include "groth16/points.h"
#include "groth16/spans.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A task of the most points takes 5 to 20 ms. With many threads tasks shrink, to keep the buffers near 200 MB. */
enum { MOST_TASK_POINTS = 1 << 15, FEWEST_TASK_POINTS = 64, POINTS_IN_FLIGHT = 1 << 19, SCAN_TASK_POINTS = 1 << 12 };

/* One task's memory: its bytes from the file, and as many again for its points. */
typedef struct buffer {
    struct buffer *next_free;
    uint8_t *bytes, *points;
} buffer;

typedef struct {
    const cuzk_params *params;
    cuzk_device_key *key;
    cuzk_span *spans;
    size_t span_count, h_tasks;
    uint32_t task_points;
    cuzk_progress progress;
    uint64_t total_bytes;

    pthread_mutex_t lock;
    buffer *free_buffers; /* one for each task that can run at once, so never empty when asked */
    uint64_t done_bytes;
} loading;

static cuzk_status read_points(const cuzk_params *params, uint8_t *bytes, cuzk_section section, size_t first,
                               size_t count) {
    const size_t length = count * cuzk_point_bytes(cuzk_section_group(section));
    return cuzk_key_file_read(&params->file, bytes, length, cuzk_point_offset(&params->layout, section, first));
}

static cuzk_status decode_point(const cuzk_params *params, void *point, const uint8_t *bytes, cuzk_section section,
                                size_t index) {
    const char *fault = cuzk_point_decode(cuzk_section_group(section), point, bytes);
    if (!fault) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged: point %zu of section %s, at byte %" PRIu64 ", %s",
                     params->file.path, index, cuzk_section_name(section),
                     cuzk_point_offset(&params->layout, section, index), fault);
}

/* A device that can decode points gets their bytes as they are. */
static cuzk_status take_point(const loading *job, void *point, const uint8_t *bytes, cuzk_section section,
                              size_t index) {
    if (!job->key->device->ops->key_decode) return decode_point(job->params, point, bytes, section, index);
    memcpy(point, bytes, cuzk_point_bytes(cuzk_section_group(section)));
    return CUZK_OK;
}

/* The device only tells that some point is bad; a scan then names it. */
static cuzk_status decode_on_device(const cuzk_workers *workers, cuzk_device_key *key, const cuzk_params *params) {
    bool valid = true;
    if (key->device->ops->key_decode) CUZK_TRY(key->device->ops->key_decode(key, &valid));
    if (valid) return CUZK_OK;
    CUZK_TRY(cuzk_params_scan(workers, params));
    return CUZK_FAIL(CUZK_ERR_DEVICE, "%s: the file is sound, but a point was damaged on its way to %s",
                     params->file.path, key->device->name);
}

static cuzk_status load_h(const loading *job, const buffer *own, size_t *length, size_t first) {
    const size_t count = cuzk_min(job->task_points, job->params->layout.count[CUZK_SECTION_H] - first);
    const size_t size = cuzk_point_bytes(CUZK_G1);
    *length = count * size;
    CUZK_TRY(read_points(job->params, own->bytes, CUZK_SECTION_H, first, count));
    for (size_t i = 0; i < count; i++)
        CUZK_TRY(take_point(job, own->points + i * size, own->bytes + i * size, CUZK_SECTION_H, first + i));
    return job->key->device->ops->key_write(job->key, CUZK_LIST_H, first, own->points, count);
}

static cuzk_status load_span(const loading *job, const buffer *own, size_t *length, cuzk_query query,
                             const cuzk_span *span) {
    const cuzk_section section = cuzk_section_of(query);
    const size_t size = cuzk_point_bytes(cuzk_section_group(section));
    const size_t first = cuzk_span_position(span, query), count = cuzk_span_position(span + 1, query) - first;
    *length = count * size;
    CUZK_TRY(read_points(job->params, own->bytes, section, first, count));

    uint8_t *const start[] = {own->points, own->points + cuzk_span_points(span, query, CUZK_SLOTS_BIT) * size};
    size_t filled[CUZK_SLOT_KINDS] = {0};
    cuzk_span_walk walk = cuzk_span_walk_start(job->key->circuit, span, query);
    for (size_t i = 0; i < count; i++) {
        const cuzk_slot_kind kind = cuzk_span_walk_next(&walk);
        CUZK_TRY(take_point(job, start[kind] + filled[kind]++ * size, own->bytes + i * size, section, first + i));
    }
    for (cuzk_slot_kind kind = 0; kind < CUZK_SLOT_KINDS; kind++) {
        if (filled[kind] == 0) continue;
        CUZK_TRY(job->key->device->ops->key_write(job->key, cuzk_list_of(query, kind), span->before[query][kind],
                                                  start[kind], filled[kind]));
    }
    return CUZK_OK;
}

/* Tasks go in file order, which is kind to a disk and makes the first fault the one reported. */
static cuzk_status load_part(void *context, size_t task) {
    loading *job = context;
    pthread_mutex_lock(&job->lock);
    buffer *own = job->free_buffers;
    job->free_buffers = own->next_free;
    pthread_mutex_unlock(&job->lock);

    size_t length = 0;
    const size_t later = task - job->h_tasks;
    const cuzk_status status = task < job->h_tasks ? load_h(job, own, &length, task * job->task_points)
                                                   : load_span(job, own, &length, (cuzk_query)(later / job->span_count),
                                                               &job->spans[later % job->span_count]);

    pthread_mutex_lock(&job->lock);
    own->next_free = job->free_buffers;
    job->free_buffers = own;
    job->done_bytes += length;
    if (status == CUZK_OK && length && job->progress.report)
        job->progress.report(job->progress.context, job->done_bytes, job->total_bytes);
    pthread_mutex_unlock(&job->lock);
    return status;
}

static uint32_t choose_task_points(const cuzk_workers *workers, const cuzk_circuit *circuit) {
    const uint64_t share = cuzk_min((uint64_t)1 << circuit->log_domain, POINTS_IN_FLIGHT) / cuzk_workers_count(workers);
    return (uint32_t)cuzk_max(cuzk_min(share, MOST_TASK_POINTS), FEWEST_TASK_POINTS);
}

uint64_t cuzk_params_load_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit) {
    const uint64_t points = choose_task_points(workers, circuit);
    const uint64_t spans = (circuit->inputs + circuit->aux) / points + circuit->placement_count + 2;
    const uint64_t for_hashing = 2 * CUZK_MIB;
    return 2 * points * cuzk_point_bytes(CUZK_G2) * cuzk_workers_count(workers) + spans * sizeof(cuzk_span) +
           for_hashing;
}

static cuzk_status load_lists(const cuzk_workers *workers, cuzk_device_key *key, const cuzk_params *params,
                              cuzk_progress progress) {
    const cuzk_params_layout *layout = &params->layout;
    loading job = {.params = params, .key = key, .progress = progress, .lock = PTHREAD_MUTEX_INITIALIZER};
    job.task_points = choose_task_points(workers, key->circuit);
    job.h_tasks = cuzk_div_up(layout->count[CUZK_SECTION_H], job.task_points);
    for (cuzk_section section = CUZK_SECTION_H; section < CUZK_SECTIONS; section++)
        if (section != CUZK_SECTION_B_G1)
            job.total_bytes += layout->count[section] * cuzk_point_bytes(cuzk_section_group(section));

    const size_t count = cuzk_workers_count(workers), size = job.task_points * cuzk_point_bytes(CUZK_G2);
    void *memory = NULL;
    buffer *buffers = calloc(count, sizeof *buffers);
    cuzk_status status =
        buffers ? cuzk_spans_new(&job.spans, &job.span_count, key->circuit, job.task_points) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK) status = key->device->ops->host_alloc(key->device, workers, &memory, 2 * size * count);
    if (status == CUZK_OK) {
        for (size_t i = 0; i < count; i++) {
            uint8_t *bytes = (uint8_t *)memory + 2 * size * i;
            buffers[i] = (buffer){job.free_buffers, bytes, bytes + size};
            job.free_buffers = &buffers[i];
        }
        status = cuzk_parallel(workers, job.h_tasks + CUZK_QUERIES * job.span_count, load_part, &job);
        key->device->ops->host_free(key->device, memory, 2 * size * count);
    }
    free(job.spans);
    free(buffers);
    CUZK_TRY(status);
    CUZK_TRY(cuzk_key_file_check_unchanged(&params->file));
    return decode_on_device(workers, key, params);
}

/* BLAKE2b is serial and slower than the rest of a load, so it reads the file for itself, on its own thread. */
typedef struct {
    const cuzk_workers *workers;
    const cuzk_key_file *file;
    const cuzk_load_options *options;
    atomic_bool abandoned;
    cuzk_digest digest;
} hashing;

static bool hashing_cancelled(void *context) {
    hashing *job = context;
    return atomic_load(&job->abandoned) || (job->workers->cancelled && job->workers->cancelled(job->workers->context));
}

static cuzk_status hash_aside(void *context) {
    hashing *job = context;
    const cuzk_workers alone = {.cancelled = hashing_cancelled, .context = job};
    return cuzk_digest_compute(&alone, &job->digest, job->file, job->options->cache_directory, &job->options->progress);
}

static cuzk_status check_digest(const hashing *job, const char *remark) {
    if (strcmp(job->digest.hex, job->options->digest) == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_KEY, "%s: the file is damaged or is not the published key: its digest is %s, not %s%s",
                     job->file->path, job->digest.hex, job->options->digest, remark);
}

cuzk_status cuzk_params_load(const cuzk_workers *workers, cuzk_device_key *key, const cuzk_params *params,
                             const cuzk_load_options *options) {
    CUZK_TRY(cuzk_params_match(params, key->circuit, NULL));
    if (!options->digest) return load_lists(workers, key, params, options->progress);
    hashing job = {.workers = workers, .file = &params->file, .options = options};
    if (cuzk_digest_recall(&job.digest, job.file, options->cache_directory)) {
        CUZK_TRY(check_digest(&job, " (as remembered; touch the file to have it hashed again)"));
        return load_lists(workers, key, params, options->progress);
    }
    cuzk_aside hasher;
    CUZK_TRY(cuzk_aside_start(&hasher, hash_aside, &job));
    const cuzk_status status = load_lists(workers, key, params, (cuzk_progress){0});
    if (status != CUZK_OK) atomic_store(&job.abandoned, true);
    CUZK_TRY(cuzk_aside_join(&hasher, status));
    return check_digest(&job, "");
}

typedef struct {
    const cuzk_params *params;
    cuzk_section section;
} scanning;

static cuzk_status scan_part(void *context, size_t task) {
    const scanning *job = context;
    const size_t size = cuzk_point_bytes(cuzk_section_group(job->section)), first = task * SCAN_TASK_POINTS;
    const size_t count = cuzk_min(SCAN_TASK_POINTS, job->params->layout.count[job->section] - first);
    uint8_t *bytes = malloc(count * size);
    cuzk_status status = bytes ? read_points(job->params, bytes, job->section, first, count) : CUZK_OUT_OF_MEMORY();
    union {
        blst_p1_affine g1;
        blst_p2_affine g2;
    } point;
    for (size_t i = 0; i < count && status == CUZK_OK; i++)
        status = decode_point(job->params, &point, bytes + i * size, job->section, first + i);
    free(bytes);
    return status;
}

cuzk_status cuzk_params_scan(const cuzk_workers *workers, const cuzk_params *params) {
    for (scanning job = {params, CUZK_SECTION_INPUTS}; job.section < CUZK_SECTIONS; job.section++) {
        const size_t tasks = cuzk_div_up(params->layout.count[job.section], SCAN_TASK_POINTS);
        CUZK_TRY(cuzk_parallel(workers, tasks, scan_part, &job));
    }
    return CUZK_OK;
}
