#include "fixture.h"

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

const cuzk_list_bytes everything = {
    {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};

cuzk_device_key *resident_key(cuzk_image *image) {
    cuzk_device_key *key = NULL;
    assert_ok(cpu->ops->key_new(cpu, &key, image, CUZK_LANE_MAIN));
    cuzk_image_release(image);
    assert_ok(cuzk_key_resize(key, &everything));
    return key;
}

cuzk_device_key *blank_key(const cuzk_circuit *circuit) {
    cuzk_image *image = NULL;
    assert_ok(cuzk_image_new(&image, cpu, circuit, NULL));
    return resident_key(image);
}

cuzk_status open_image(cuzk_image **image, cuzk_device *device, const cuzk_circuit *circuit, const char *path) {
    cuzk_params *params = NULL;
    CUZK_TRY(cuzk_params_open(&params, path));
    const cuzk_status status = cuzk_params_image(image, params, device, circuit);
    cuzk_params_close(params);
    return status;
}

cuzk_digest digest_of(const char *path) {
    cuzk_digest digest;
    assert_ok(cuzk_digest_of_file(&alone.workers, &digest, path, NULL, NULL));
    return digest;
}
