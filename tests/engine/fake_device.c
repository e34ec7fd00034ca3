#include "engine/fake_device.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    cuzk_device_key base;
    cuzk_device_key *real;
    cuzk_lane lane;
    bool rotten;
    atomic_bool in_step;
    cuzk_needs needs;
    uint64_t prefix_bytes[CUZK_LISTS];
} fake_key;

static fake_device *fake_of(cuzk_device *device) {
    return (fake_device *)device;
}

static bool take_one(atomic_int *count) {
    int left = *count;
    while (left > 0 && !atomic_compare_exchange_weak(count, &left, left - 1)) {
    }
    return left > 0;
}

/* As in CUDA, a device that is lost fails every later call. */
static cuzk_status enter(fake_device *fake, fake_call call) {
    fake->calls[call]++;
    if (fake->lost) return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "injected fault");
    if (!take_one(&fake->errors[call])) return CUZK_OK;
    const cuzk_status error = fake->error;
    fake->lost = error == CUZK_ERR_DEVICE_LOST;
    return CUZK_FAIL(error ? error : CUZK_ERR_DEVICE, "injected fault");
}

static uint64_t free_vram(const fake_device *fake, uint64_t foreign_bytes) {
    const uint64_t taken = CUZK_IDLE_VRAM_BYTES + fake->vram_used + foreign_bytes;
    return fake->base.vram_bytes - cuzk_min(fake->base.vram_bytes, taken);
}

static cuzk_status change_vram(fake_device *fake, uint64_t from_bytes, uint64_t to_bytes) {
    if (to_bytes > from_bytes + free_vram(fake, 0)) fake->misused = true;
    if (to_bytes > from_bytes + free_vram(fake, fake->foreign_bytes)) return CUZK_FAIL(CUZK_ERR_MEMORY, "out of VRAM");
    fake->vram_used += to_bytes - from_bytes;
    return CUZK_OK;
}

static cuzk_status memory(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes) {
    gate_pass(&fake_of(device)->polls, NULL, NULL);
    if (fake_of(device)->lost) return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "injected fault");
    *used_bytes = CUZK_IDLE_VRAM_BYTES + fake_of(device)->vram_used;
    *free_bytes = free_vram(fake_of(device), fake_of(device)->foreign_bytes);
    return CUZK_OK;
}

static cuzk_status host_alloc(cuzk_device *device, const cuzk_workers *workers, void **block, size_t bytes) {
    (void)workers;
    gate_pass(&fake_of(device)->pins, NULL, NULL);
    CUZK_TRY(enter(fake_of(device), CALL_HOST_ALLOC));
    if (!(*block = malloc(bytes))) return CUZK_OUT_OF_MEMORY();
    fake_of(device)->host_blocks++;
    return CUZK_OK;
}

static void host_free(cuzk_device *device, void *block, size_t bytes) {
    (void)bytes;
    fake_of(device)->host_blocks--;
    free(block);
}

static cuzk_status host_pin(cuzk_device *device, const cuzk_workers *workers, void *piece, size_t bytes) {
    (void)workers, (void)piece, (void)bytes;
    return enter(fake_of(device), CALL_HOST_PIN);
}

static bool host_unpin(cuzk_device *device, void *piece) {
    (void)device, (void)piece;
    return true;
}

static cuzk_status workspace_resize(cuzk_device *device, cuzk_lane lane, uint64_t bytes) {
    fake_device *fake = fake_of(device);
    if (fake->lane_users[lane]) fake->misused = true;
    if (bytes) CUZK_TRY(enter(fake, CALL_WORKSPACE));
    CUZK_TRY(change_vram(fake, fake->workspace_bytes[lane], bytes));
    fake->workspace_bytes[lane] = bytes;
    return CUZK_OK;
}

/* It shares the real key's image and prefixes. */
static cuzk_status key_new(cuzk_device *device, cuzk_device_key **out, cuzk_image *image, cuzk_lane lane) {
    fake_device *fake = fake_of(device);
    cuzk_device_key *real = NULL;
    CUZK_TRY(enter(fake, CALL_KEY_NEW));
    fake_key *key = calloc(1, sizeof *key);
    if (!key || fake->cpu->ops->key_new(fake->cpu, &real, image, lane) != CUZK_OK) abort();
    const cuzk_key_shape shape = cuzk_key_shape_of(real->circuit);
    key->needs = cuzk_needs_of(&shape, 1, CUZK_BACKEND_CUDA, false);
    const cuzk_status status = change_vram(fake, 0, key->needs.key_vram_bytes);
    if (status != CUZK_OK) {
        fake->cpu->ops->key_free(real);
        free(key);
        return status;
    }
    key->base = *real;
    key->base.device = device;
    key->real = real;
    key->lane = lane;
    key->rotten = take_one(&fake->rotten_keys);
    fake->keys++;
    if (lane == CUZK_LANE_MAIN) gate_pass(&fake->main_loads, NULL, NULL);
    *out = &key->base;
    return CUZK_OK;
}

static cuzk_status prefix_resize(cuzk_device_key *base, cuzk_list list, size_t count) {
    fake_key *key = (fake_key *)base;
    fake_device *fake = fake_of(base->device);
    const uint64_t bytes = count * cuzk_list_point_bytes(list);
    if (key->in_step) fake->misused = true;
    CUZK_TRY(enter(fake, CALL_PREFIX_RESIZE));
    CUZK_TRY(change_vram(fake, key->prefix_bytes[list], bytes));
    key->prefix_bytes[list] = bytes;
    return fake->cpu->ops->prefix_resize(key->real, list, count);
}

static cuzk_status prefix_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
    fake_device *fake = fake_of(key->device);
    CUZK_TRY(enter(fake, CALL_PREFIX_WRITE));
    return fake->cpu->ops->prefix_write(((fake_key *)key)->real, list, first, points, count);
}

static cuzk_status prefix_read(cuzk_device_key *key, cuzk_list list, size_t first, void *points, size_t count) {
    return fake_of(key->device)->cpu->ops->prefix_read(((fake_key *)key)->real, list, first, points, count);
}

static void key_free(cuzk_device_key *base) {
    fake_key *key = (fake_key *)base;
    fake_device *fake = fake_of(base->device);
    if (key->in_step) fake->misused = true;
    fake->cpu->ops->key_free(key->real);
    fake->vram_used -= key->needs.key_vram_bytes;
    for (cuzk_list list = 0; list < CUZK_LISTS; list++)
        fake->vram_used -= key->prefix_bytes[list];
    fake->keys--;
    free(key);
}

typedef struct {
    fake_device *fake;
    const cuzk_run *run;
} stall;

static cuzk_status reach_checkpoint(void *context) {
    const stall *stalled = context;
    if (stalled->fake->hangs) return CUZK_OK;
    const cuzk_status status = stalled->run->checkpoint(stalled->run->context);
    stalled->fake->checkpoints++;
    return status;
}

static cuzk_status begin_step(fake_key *key, const cuzk_run *run, fake_call call) {
    fake_device *fake = fake_of(key->base.device);
    stall stalled = {fake, run};
    key->in_step = true;
    if (fake->lane_users[key->lane]++) fake->misused = true;
    if (fake->workspace_bytes[key->lane] < key->needs.workspace_vram_bytes[CUZK_WORKSPACE_LEAST]) fake->misused = true;
    if (key->lane == CUZK_LANE_URGENT) CUZK_TRY(gate_pass(&fake->urgent_steps, NULL, NULL));
    if (key->lane == CUZK_LANE_MAIN) CUZK_TRY(gate_pass(&fake->main_steps, reach_checkpoint, &stalled));
    if (key->lane == CUZK_LANE_MAIN && call == CALL_SUMS) CUZK_TRY(gate_pass(&fake->sums, reach_checkpoint, &stalled));
    return enter(fake, call);
}

static cuzk_status end_step(fake_key *key, cuzk_status status) {
    fake_of(key->base.device)->lane_users[key->lane]--;
    key->in_step = false;
    return status;
}

static cuzk_status quotient_sum(cuzk_device_key *base, const cuzk_run *run, blst_p1 *sum, const cuzk_witness *witness) {
    fake_key *key = (fake_key *)base;
    fake_device *fake = fake_of(base->device);
    cuzk_status status = begin_step(key, run, CALL_QUOTIENT);
    if (status == CUZK_OK) status = fake->cpu->ops->quotient_sum(key->real, run, sum, witness);
    if (status == CUZK_OK && (key->rotten || take_one(&fake->flips))) sum->x.l[0] ^= 1;
    return end_step(key, status);
}

static cuzk_status witness_sums(cuzk_device_key *base, const cuzk_run *run, cuzk_witness_sums *sums,
                                const cuzk_witness *witnesses, size_t count) {
    fake_key *key = (fake_key *)base;
    fake_device *fake = fake_of(base->device);
    if (count > fake->largest_pass) fake->largest_pass = (unsigned)count;
    cuzk_status status = begin_step(key, run, CALL_SUMS);
    if (status == CUZK_OK) status = fake->cpu->ops->witness_sums(key->real, run, sums, witnesses, count);
    return end_step(key, status);
}

static cuzk_status all_sums(cuzk_device_key *base, const cuzk_run *run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
                            const cuzk_witness *witnesses, size_t count) {
    fake_key *key = (fake_key *)base;
    fake_device *fake = fake_of(base->device);
    cuzk_status status = begin_step(key, run, CALL_ALL_SUMS);
    if (status == CUZK_OK) status = fake->cpu->ops->all_sums(key->real, run, quotient_sums, sums, witnesses, count);
    if (status == CUZK_OK && (key->rotten || take_one(&fake->flips))) quotient_sums->x.l[0] ^= 1;
    return end_step(key, status);
}

static cuzk_status multiply_generator(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                                      const cuzk_fr *scalars, size_t count) {
    fake_device *fake = fake_of(device);
    CUZK_TRY(enter(fake, CALL_GENERATOR));
    return fake->cpu->ops->multiply_generator(fake->cpu, run, group, points, scalars, count);
}

void fake_device_init(fake_device *fake, cuzk_device *cpu, int ordinal, uint64_t vram_bytes) {
    static const cuzk_device_ops ops = {.memory = memory,
                                        .host_alloc = host_alloc,
                                        .host_free = host_free,
                                        .host_pin = host_pin,
                                        .host_unpin = host_unpin,
                                        .workspace_resize = workspace_resize,
                                        .key_new = key_new,
                                        .prefix_resize = prefix_resize,
                                        .prefix_write = prefix_write,
                                        .prefix_read = prefix_read,
                                        .key_free = key_free,
                                        .quotient_sum = quotient_sum,
                                        .witness_sums = witness_sums,
                                        .all_sums = all_sums,
                                        .multiply_generator = multiply_generator};
    *fake = (fake_device){.base = {.ops = &ops,
                                   .backend = CUZK_BACKEND_CUDA,
                                   .ordinal = ordinal,
                                   .name = "fake",
                                   .vram_bytes = vram_bytes},
                          .cpu = cpu};
    snprintf(fake->base.uuid, sizeof fake->base.uuid, "GPU-%d", ordinal);
}
