/* Turns a development key's scalars into points, and puts those in a device's key or in a file. */
#include "groth16/setup.h"

#include "base/aside.h"
#include "base/file.h"
#include "groth16/derived_file.h"
#include "groth16/key_file.h"
#include "groth16/points.h"
#include "groth16/scalars.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_TASK_POINTS = 1 << 17, FILE_TASK_POINTS = 1 << 13 };

typedef struct {
    const cuzk_run *run;
    cuzk_device *device;
    const cuzk_circuit *circuit;
    cuzk_device_key *key; /* the lists go here, */
    cuzk_draft *file;     /* or here, or are not made */
    cuzk_params_layout layout;

    cuzk_key_scalars source;
    cuzk_batch batch, next_batch;
    blst_p1_affine *g1; /* the batch's points, at their scalars' positions; B's only for a file */
    blst_p2_affine *g2; /* B's, from position 0 */
} generator;

static const void *point_at(const generator *job, cuzk_group group, size_t position) {
    if (group == CUZK_G1) return &job->g1[position];
    return &job->g2[position - job->batch.parts[CUZK_LIST_B_BITS].start];
}

static cuzk_status write_to_key(void *context, size_t task) {
    const generator *job = context;
    const cuzk_list list = (cuzk_list)(task % CUZK_LISTS);
    const size_t skipped = task / CUZK_LISTS * KEY_TASK_POINTS, count = job->batch.parts[list].count;
    if (skipped >= count) return CUZK_OK;
    const void *points = point_at(job, cuzk_list_group(list), job->batch.parts[list].start + skipped);
    return cuzk_key_write(job->key, list, job->batch.parts[list].first + skipped, points,
                          cuzk_min(KEY_TASK_POINTS, count - skipped));
}

static cuzk_status write_h_to_file(void *context, size_t task) {
    const generator *job = context;
    const size_t first = task * FILE_TASK_POINTS, count = cuzk_min(FILE_TASK_POINTS, job->batch.count - first);
    const size_t size = cuzk_point_bytes(CUZK_G1);
    uint8_t *bytes = malloc(count * size);
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        cuzk_point_encode(CUZK_G1, bytes + i * size, &job->g1[first + i]);
    const uint64_t offset =
        cuzk_point_offset(&job->layout, CUZK_SECTION_H, job->batch.parts[CUZK_LIST_H].first + first);
    const cuzk_status status = cuzk_draft_write(job->file, bytes, count * size, offset);
    free(bytes);
    return status;
}

static cuzk_status write_section(const generator *job, uint8_t *bytes, const cuzk_span *span, cuzk_query query,
                                 cuzk_section section) {
    const cuzk_group group = cuzk_section_group(section);
    const size_t size = cuzk_point_bytes(group);
    const size_t first = cuzk_span_position(span, query), count = cuzk_span_position(span + 1, query) - first;
    size_t next[] = {cuzk_batch_position(&job->batch, span, query, CUZK_SLOTS_BIT),
                     cuzk_batch_position(&job->batch, span, query, CUZK_SLOTS_WIDE)};
    cuzk_span_walk walk = cuzk_span_walk_start(job->circuit, span, query);
    for (size_t i = 0; i < count; i++)
        cuzk_point_encode(group, bytes + i * size, point_at(job, group, next[cuzk_span_walk_next(&walk)]++));
    return cuzk_draft_write(job->file, bytes, count * size, cuzk_point_offset(&job->layout, section, first));
}

static cuzk_status write_span_to_file(void *context, size_t index) {
    const generator *job = context;
    const cuzk_span *span = &job->batch.spans[index];
    uint8_t *bytes = malloc(cuzk_span_variables(span) * cuzk_point_bytes(CUZK_G2));
    if (!bytes) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = write_section(job, bytes, span, CUZK_QUERY_B, CUZK_SECTION_B_G1);
    for (cuzk_query query = 0; query < CUZK_QUERIES && status == CUZK_OK; query++)
        status = write_section(job, bytes, span, query, cuzk_section_of(query));
    free(bytes);
    return status;
}

static cuzk_status write_to_derived_file(void *context, size_t task) {
    static const cuzk_list lists[CUZK_DERIVED_LISTS] = {CUZK_LIST_H, CUZK_LIST_L_BITS, CUZK_LIST_L_WIDES};
    const generator *job = context;
    const cuzk_list list = lists[task % CUZK_DERIVED_LISTS];
    const size_t skipped = task / CUZK_DERIVED_LISTS * FILE_TASK_POINTS, count = job->batch.parts[list].count;
    if (skipped >= count) return CUZK_OK;
    return cuzk_derived_write(job->file, job->circuit, list, job->batch.parts[list].first + skipped,
                              job->g1 + job->batch.parts[list].start + skipped,
                              cuzk_min(FILE_TASK_POINTS, count - skipped));
}

static cuzk_status write_batch(generator *job) {
    const cuzk_workers *workers = &job->run->workers;
    if (job->file && job->circuit->offsets) {
        const size_t tasks = CUZK_DERIVED_LISTS * cuzk_div_up(cuzk_batch_length(job->circuit), FILE_TASK_POINTS);
        return cuzk_parallel(workers, tasks, write_to_derived_file, job);
    }
    if (job->key) {
        const size_t tasks = CUZK_LISTS * cuzk_div_up(cuzk_batch_length(job->circuit), KEY_TASK_POINTS);
        return cuzk_parallel(workers, tasks, write_to_key, job);
    }
    if (job->batch.spans) return cuzk_parallel(workers, job->batch.span_count, write_span_to_file, job);
    return cuzk_parallel(workers, cuzk_div_up(job->batch.count, FILE_TASK_POINTS), write_h_to_file, job);
}

static cuzk_status multiply(const generator *job, cuzk_group group, void *points, const cuzk_fr *scalars,
                            size_t count) {
    if (count == 0) return CUZK_OK;
    return job->device->ops->multiply_generator(job->device, job->run, group, points, scalars, count);
}

/* A's scalars and then B's end a batch that has any. A derived key's file has neither. */
static cuzk_status multiply_batch(const generator *job) {
    const cuzk_batch *batch = &job->batch;
    const size_t in_b = batch->parts[CUZK_LIST_B_BITS].count + batch->parts[CUZK_LIST_B_WIDES].count;
    if (job->run->checkpoint) CUZK_TRY(job->run->checkpoint(job->run->context));
    if (job->file && job->circuit->offsets)
        return multiply(job, CUZK_G1, job->g1, batch->scalars,
                        batch->spans ? batch->parts[CUZK_LIST_A_BITS].start : batch->count);
    CUZK_TRY(multiply(job, CUZK_G1, job->g1, batch->scalars, job->file ? batch->count : batch->count - in_b));
    return multiply(job, CUZK_G2, job->g2, batch->scalars + batch->count - in_b, in_b);
}

static cuzk_status fill_next_batch(void *context) {
    generator *job = context;
    return cuzk_key_scalars_next(&job->run->workers, &job->source, &job->next_batch);
}

/* The pool finds the next batch's scalars while the device multiplies this one's. */
static cuzk_status run_batches(generator *job) {
    CUZK_TRY(fill_next_batch(job));
    while (job->next_batch.count) {
        cuzk_fr *spare = job->batch.scalars;
        job->batch = job->next_batch;
        job->next_batch.scalars = spare;
        cuzk_aside filler;
        CUZK_TRY(cuzk_aside_start(&filler, fill_next_batch, job));
        CUZK_TRY(cuzk_aside_join(&filler, multiply_batch(job)));
        CUZK_TRY(write_batch(job));
    }
    return CUZK_OK;
}

static size_t batch_bytes(const cuzk_circuit *circuit) {
    return cuzk_batch_length(circuit) *
           (CUZK_QUERIES * (2 * sizeof(cuzk_fr) + sizeof(blst_p1_affine)) + sizeof(blst_p2_affine));
}

static cuzk_status make_lists(generator *job) {
    const size_t most = CUZK_QUERIES * cuzk_batch_length(job->circuit);
    void *memory = NULL;
    CUZK_TRY(job->device->ops->host_alloc(job->device, &job->run->workers, &memory, batch_bytes(job->circuit)));
    job->batch.scalars = memory;
    job->next_batch.scalars = job->batch.scalars + most;
    job->g1 = (void *)(job->next_batch.scalars + most);
    job->g2 = (void *)(job->g1 + most);
    const cuzk_status status = run_batches(job);
    job->device->ops->host_free(job->device, memory, batch_bytes(job->circuit));
    return status;
}

static cuzk_status fill_vk(generator *job, cuzk_vk *vk, cuzk_fr *input_scalars) {
    const cuzk_trapdoor *trapdoor = &job->source.trapdoor;
    blst_p1_affine g1[3];
    blst_p2_affine g2[3];
    CUZK_TRY(cuzk_key_scalars_of_inputs(&job->run->workers, &job->source, input_scalars));
    CUZK_TRY(multiply(job, CUZK_G1, vk->input_points, input_scalars, vk->inputs));
    CUZK_TRY(multiply(job, CUZK_G1, g1, (const cuzk_fr[]){trapdoor->alpha, trapdoor->beta, trapdoor->delta}, 3));
    CUZK_TRY(multiply(job, CUZK_G2, g2, (const cuzk_fr[]){trapdoor->gamma, trapdoor->beta, trapdoor->delta}, 3));
    vk->alpha_g1 = g1[0];
    vk->beta_g1 = g1[1];
    vk->delta_g1 = g1[2];
    vk->gamma_g2 = g2[0];
    vk->beta_g2 = g2[1];
    vk->delta_g2 = g2[2];
    return cuzk_vk_prepare(vk);
}

static cuzk_status generate(generator *job, cuzk_vk **out, uint64_t seed) {
    const bool lists = job->key || job->file;
    cuzk_vk *vk = NULL;
    cuzk_fr *input_scalars = NULL;
    cuzk_status status = cuzk_key_scalars_begin(&job->run->workers, &job->source, job->circuit, seed, !lists);
    if (status != CUZK_OK) goto done;
    if (lists && (status = make_lists(job)) != CUZK_OK) goto done;
    if ((status = cuzk_vk_new(&vk, job->circuit->inputs)) != CUZK_OK) goto done;
    input_scalars = malloc(vk->inputs * sizeof *input_scalars);
    if ((status = input_scalars ? fill_vk(job, vk, input_scalars) : CUZK_OUT_OF_MEMORY()) != CUZK_OK) goto done;
    *out = vk;
    vk = NULL;
done:
    free(input_scalars);
    cuzk_vk_free(vk);
    cuzk_key_scalars_end(&job->source);
    return status;
}

cuzk_status cuzk_setup_key(const cuzk_run *run, cuzk_device_key *key, cuzk_vk **vk, uint64_t seed) {
    generator job = {.run = run, .device = key->device, .circuit = key->circuit, .key = key};
    cuzk_vk *made = NULL;
    CUZK_TRY(generate(&job, &made, seed));
    cuzk_key_commit(key);
    if (!cuzk_key_is_whole(key)) {
        cuzk_vk_free(made);
        return CUZK_FAIL(CUZK_ERR_MEMORY, "a key from a seed needs room for every point, in VRAM or in RAM");
    }
    *vk = made;
    return CUZK_OK;
}

cuzk_status cuzk_setup_vk(const cuzk_run *run, cuzk_device *device, cuzk_vk **vk, const cuzk_circuit *circuit,
                          uint64_t seed) {
    generator job = {.run = run, .device = device, .circuit = circuit};
    return generate(&job, vk, seed);
}

/* Writes the verifying key to both files and the counts between the lists, then names the files. */
static cuzk_status publish(const generator *job, cuzk_draft *vk_file, const char *params_path,
                           const uint8_t *vk_bytes) {
    const size_t length = cuzk_vk_file_bytes(job->circuit->inputs);
    CUZK_TRY(cuzk_draft_write(vk_file, vk_bytes, length, 0));
    if (!params_path) return cuzk_draft_publish(vk_file);
    CUZK_TRY(cuzk_draft_write(job->file, vk_bytes, length, 0));
    for (cuzk_section section = CUZK_SECTION_H; section < CUZK_SECTIONS; section++) {
        const uint32_t count = htobe32(job->layout.count[section]);
        CUZK_TRY(cuzk_draft_write(job->file, &count, CUZK_COUNT_BYTES, job->layout.offset[section] - CUZK_COUNT_BYTES));
    }
    CUZK_TRY(cuzk_draft_publish(job->file));
    const cuzk_status status = cuzk_draft_publish(vk_file);
    if (status != CUZK_OK) unlink(params_path);
    return status;
}

cuzk_status cuzk_setup_files(const cuzk_run *run, cuzk_device *device, const cuzk_circuit *circuit, uint64_t seed,
                             const char *params_path, const char *vk_path) {
    generator job = {.run = run, .device = device, .circuit = circuit, .layout = cuzk_params_layout_for(circuit)};
    const size_t vk_length = cuzk_vk_file_bytes(circuit->inputs);
    cuzk_draft *vk_file = NULL;
    cuzk_vk *vk = NULL;
    uint8_t *vk_bytes = malloc(vk_length);
    cuzk_status status = vk_bytes ? cuzk_draft_new(&vk_file, vk_path, vk_length) : CUZK_OUT_OF_MEMORY();
    if (status != CUZK_OK) goto done;
    if (params_path && (status = cuzk_draft_new(&job.file, params_path, job.layout.end)) != CUZK_OK) goto done;
    if ((status = generate(&job, &vk, seed)) != CUZK_OK) goto done;
    cuzk_vk_encode(vk_bytes, vk);
    status = publish(&job, vk_file, params_path, vk_bytes);
done:
    cuzk_vk_free(vk);
    cuzk_draft_free(job.file);
    cuzk_draft_free(vk_file);
    free(vk_bytes);
    return status;
}

cuzk_status cuzk_setup_derived_file(const cuzk_run *run, cuzk_device *device, const cuzk_circuit *derived,
                                    uint64_t seed, const char *path) {
    generator job = {.run = run, .device = device, .circuit = derived};
    cuzk_vk *vk = NULL;
    cuzk_status status = cuzk_draft_new(&job.file, path, cuzk_derived_file_bytes(derived));
    if (status == CUZK_OK) status = generate(&job, &vk, seed);
    if (status == CUZK_OK) status = cuzk_derived_write_header(job.file, derived, vk);
    if (status == CUZK_OK) status = cuzk_draft_publish(job.file);
    cuzk_vk_free(vk);
    cuzk_draft_free(job.file);
    return status;
}

uint64_t cuzk_setup_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit) {
    const uint64_t encoded = cuzk_min(FILE_TASK_POINTS, cuzk_batch_length(circuit)) * cuzk_point_bytes(CUZK_G2);
    return cuzk_key_scalars_bytes(workers, circuit) + batch_bytes(circuit) + cuzk_workers_count(workers) * encoded +
           4 * cuzk_vk_file_bytes(circuit->inputs);
}
