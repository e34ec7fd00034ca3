#include "fixture.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

cuzk_device *cpu;
cuzk_run alone, pooled;

int fixture_begin(void **state) {
    (void)state;
    assert_ok(cuzk_cpu_open(&cpu, &(cuzk_device_options){0}));
    assert_ok(cuzk_pool_new(&pooled.workers.pool, 3));
    return 0;
}

int fixture_end(void **state) {
    (void)state;
    cpu->ops->close(cpu);
    cuzk_pool_free(pooled.workers.pool);
    return 0;
}

static size_t list_bytes(const cuzk_circuit *circuit, cuzk_list list) {
    return cuzk_list_length(circuit, list) * cuzk_point_bytes(cuzk_list_group(list));
}

static cuzk_status record(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
    recorded_key *recorded = (recorded_key *)key;
    if (recorded->writes_left-- == 0) return CUZK_FAIL(CUZK_ERR_DEVICE, "the write was made to fail");
    if (first + count > cuzk_list_length(key->circuit, list)) return CUZK_FAIL(CUZK_ERR_INTERNAL, "past the list");
    const size_t size = cuzk_point_bytes(cuzk_list_group(list));
    memcpy(recorded->lists[list] + first * size, points, count * size);
    recorded->points_written += count;
    return CUZK_OK;
}

static cuzk_status multiply(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                            const cuzk_fr *scalars, size_t count) {
    (void)device;
    return cpu->ops->multiply_generator(cpu, run, group, points, scalars, count);
}

/* From the heap, where the sanitizers see its bounds and whether it is freed. */
static cuzk_status allocate(cuzk_device *device, const cuzk_workers *workers, void **memory, size_t bytes) {
    (void)device, (void)workers;
    *memory = malloc(bytes);
    return *memory ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static void release(cuzk_device *device, void *memory, size_t bytes) {
    (void)device, (void)bytes;
    free(memory);
}

recorded_key *recorded_key_new(const cuzk_circuit *circuit) {
    recorded_key *recorded = test_calloc(1, sizeof *recorded);
    recorded->ops = (cuzk_device_ops){
        .host_alloc = allocate, .host_free = release, .key_write = record, .multiply_generator = multiply};
    recorded->device.ops = &recorded->ops;
    recorded->key = (cuzk_device_key){.device = &recorded->device, .circuit = circuit};
    recorded->writes_left = -1;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        recorded->lists[list] = test_calloc(cuzk_max(list_bytes(circuit, list), 1), 1);
    return recorded;
}

void recorded_key_free(recorded_key *recorded) {
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        test_free(recorded->lists[list]);
    test_free(recorded);
}

void assert_same_lists(const recorded_key *one, const recorded_key *other) {
    size_t points = 0;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++) {
        assert_int_equal(memcmp(one->lists[list], other->lists[list], list_bytes(one->key.circuit, list)), 0);
        points += cuzk_list_length(one->key.circuit, list);
    }
    assert_int_equal(one->points_written, points);
    assert_int_equal(other->points_written, points);
}

cuzk_status load_key(const cuzk_workers *workers, cuzk_device_key *key, const char *path,
                     const cuzk_load_options *options) {
    cuzk_params *params = NULL;
    CUZK_TRY(cuzk_params_open(&params, path));
    const cuzk_status status = cuzk_params_load(workers, key, params, options);
    cuzk_params_close(params);
    return status;
}

cuzk_digest digest_of(const char *path) {
    cuzk_digest digest;
    assert_ok(cuzk_digest_of_file(&alone.workers, &digest, path, NULL, NULL));
    return digest;
}
