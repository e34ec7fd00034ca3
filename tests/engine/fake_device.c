#include "engine/fake_device.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    cuzk_device_key base;
    cuzk_device_key *real;
    cuzk_lane lane;
    bool rotten;
    atomic_bool in_step;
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

static void take_vram(fake_device *fake, uint64_t change) {
    if ((fake->vram_used += change) > fake->base.vram_bytes) fake->misused = true;
}

static cuzk_status memory(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes) {
    gate_pass(&fake_of(device)->polls, NULL, NULL);
    if (fake_of(device)->lost) return CUZK_FAIL(CUZK_ERR_DEVICE_LOST, "injected fault");
    *used_bytes = fake_of(device)->vram_used;
    *free_bytes = device->vram_bytes - cuzk_min(device->vram_bytes, *used_bytes + fake_of(device)->foreign_bytes);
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

static cuzk_status lay_out(cuzk_footprint *footprint, cuzk_lane lane, uint64_t room) {
    const uint64_t least = lane == CUZK_LANE_URGENT ? FAKE_URGENT_KEY : FAKE_ROWS;
    const uint64_t whole = lane == CUZK_LANE_URGENT ? least : least + FAKE_LISTS;
    if (room < least)
        return CUZK_FAIL(CUZK_ERR_MEMORY, "the circuit needs %d MiB of VRAM, but %d MiB are free",
                         (int)(least / CUZK_MIB), (int)(room / CUZK_MIB));
    *footprint =
        (cuzk_footprint){.key_vram_bytes = cuzk_min(room, whole), .key_host_bytes = whole - cuzk_min(room, whole)};
    return CUZK_OK;
}

static cuzk_status key_plan(cuzk_device *device, cuzk_footprint *footprint, const cuzk_circuit *circuit, cuzk_lane lane,
                            uint64_t room) {
    (void)circuit;
    CUZK_TRY(enter(fake_of(device), CALL_KEY_PLAN));
    return lay_out(footprint, lane, room);
}

static cuzk_status key_new(cuzk_device *device, const cuzk_workers *workers, cuzk_device_key **out,
                           const cuzk_circuit *circuit, cuzk_lane lane, uint64_t room) {
    fake_device *fake = fake_of(device);
    cuzk_footprint footprint;
    cuzk_device_key *real = NULL;
    CUZK_TRY(enter(fake, CALL_KEY_NEW));
    CUZK_TRY(lay_out(&footprint, lane, room));
    fake_key *key = calloc(1, sizeof *key);
    if (!key || fake->cpu->ops->key_new(fake->cpu, workers, &real, circuit, lane, 0) != CUZK_OK) abort();
    key->base =
        (cuzk_device_key){device, circuit, footprint.key_vram_bytes, footprint.key_host_bytes + fake->unplanned_bytes};
    key->real = real;
    key->lane = lane;
    key->rotten = take_one(&fake->rotten_keys);
    take_vram(fake, key->base.vram_bytes);
    fake->keys++;
    if (lane == CUZK_LANE_MAIN) gate_pass(&fake->main_loads, NULL, NULL);
    *out = &key->base;
    return CUZK_OK;
}

static cuzk_status key_write(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
    fake_device *fake = fake_of(key->device);
    CUZK_TRY(enter(fake, CALL_KEY_WRITE));
    return fake->cpu->ops->key_write(((fake_key *)key)->real, list, first, points, count);
}

static cuzk_status key_move(cuzk_device_key *key, const cuzk_workers *workers, uint64_t vram_bytes) {
    (void)workers;
    fake_device *fake = fake_of(key->device);
    if (((fake_key *)key)->in_step || ((fake_key *)key)->lane == CUZK_LANE_URGENT) fake->misused = true;
    CUZK_TRY(enter(fake, CALL_KEY_MOVE));
    cuzk_footprint footprint;
    CUZK_TRY(lay_out(&footprint, CUZK_LANE_MAIN, cuzk_max(vram_bytes, FAKE_ROWS)));
    take_vram(fake, footprint.key_vram_bytes - key->vram_bytes);
    key->vram_bytes = footprint.key_vram_bytes;
    key->host_bytes = footprint.key_host_bytes + fake->unplanned_bytes;
    return CUZK_OK;
}

static void key_free(cuzk_device_key *key) {
    fake_device *fake = fake_of(key->device);
    if (((fake_key *)key)->in_step) fake->misused = true;
    fake->cpu->ops->key_free(((fake_key *)key)->real);
    fake->vram_used -= key->vram_bytes;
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
                                        .key_plan = key_plan,
                                        .key_new = key_new,
                                        .key_write = key_write,
                                        .key_move = key_move,
                                        .key_free = key_free,
                                        .quotient_sum = quotient_sum,
                                        .witness_sums = witness_sums,
                                        .multiply_generator = multiply_generator};
    *fake = (fake_device){.base = {.ops = &ops,
                                   .backend = CUZK_BACKEND_CUDA,
                                   .ordinal = ordinal,
                                   .name = "fake",
                                   .vram_bytes = vram_bytes},
                          .cpu = cpu};
    snprintf(fake->base.uuid, sizeof fake->base.uuid, "GPU-%d", ordinal);
}
