/* The CPU back end's table of operations. It keeps nothing for a lane, so any operations may run at once. */
#include "base/clock.h"
#include "base/pages.h"
#include "device/cpu/butterflies.h"
#include "device/cpu/generator.h"
#include "device/cpu/ntt.h"
#include "device/cpu/prove.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cuzk_device base;
    const cuzk_kernels *kernels;
    size_t max_chunk;
    cuzk_generator_tables generator_tables[2]; /* by group */
    pthread_rwlock_t tables_lock;              /* shared to use the tables, exclusive to drop them */
} cpu_device;

static cuzk_operation operation_on(const cuzk_device *device, const cuzk_run *run) {
    const cpu_device *cpu = (const cpu_device *)device;
    return (cuzk_operation){run, cpu->kernels, cpu->max_chunk};
}

static void drop_idle_tables(cpu_device *cpu) {
    if (pthread_rwlock_trywrlock(&cpu->tables_lock) != 0) return;
    cuzk_generator_tables_clear(&cpu->generator_tables[CUZK_G1], CUZK_G1);
    cuzk_generator_tables_clear(&cpu->generator_tables[CUZK_G2], CUZK_G2);
    pthread_rwlock_unlock(&cpu->tables_lock);
}

static void close_device(cuzk_device *device) {
    cpu_device *cpu = (cpu_device *)device;
    drop_idle_tables(cpu);
    pthread_rwlock_destroy(&cpu->tables_lock);
    free(cpu);
}

/* No budget counts the tables, so they go with a key rather than grow with every key that was ever made. */
static void key_free(cuzk_device_key *key) {
    if (key) drop_idle_tables((cpu_device *)key->device);
    cuzk_cpu_key_free(key);
}

static cuzk_status memory(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes) {
    (void)device;
    *used_bytes = *free_bytes = 0;
    return CUZK_OK;
}

static cuzk_status host_alloc(cuzk_device *device, const cuzk_workers *workers, void **block, size_t bytes) {
    (void)device, (void)workers;
    *block = cuzk_pages_alloc(bytes);
    return *block ? CUZK_OK : CUZK_OUT_OF_MEMORY();
}

static void host_free(cuzk_device *device, void *block, size_t bytes) {
    (void)device;
    cuzk_pages_free(block, bytes);
}

static cuzk_status workspace_resize(cuzk_device *device, cuzk_lane lane, uint64_t bytes) {
    (void)device, (void)lane, (void)bytes;
    return CUZK_OK;
}

static cuzk_status quotient_sum(cuzk_device_key *key, const cuzk_run *run, blst_p1 *sum, const cuzk_witness *witness) {
    const cuzk_operation operation = operation_on(key->device, run);
    return cuzk_cpu_quotient_sum(&operation, key, sum, witness);
}

static cuzk_status witness_sums(cuzk_device_key *key, const cuzk_run *run, cuzk_witness_sums *sums,
                                const cuzk_witness *witnesses, size_t count) {
    const cuzk_operation operation = operation_on(key->device, run);
    return cuzk_cpu_witness_sums(&operation, key, sums, witnesses, count);
}

static cuzk_status all_sums(cuzk_device_key *key, const cuzk_run *run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
                            const cuzk_witness *witnesses, size_t count) {
    CUZK_TRY(cuzk_check_batch(count));
    for (size_t i = 0; i < count; i++)
        CUZK_TRY(quotient_sum(key, run, &quotient_sums[i], &witnesses[i]));
    return witness_sums(key, run, sums, witnesses, count);
}

static cuzk_status multiply_generator(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                                      const cuzk_fr *scalars, size_t count) {
    const cuzk_operation operation = operation_on(device, run);
    cpu_device *cpu = (cpu_device *)device;
    pthread_rwlock_rdlock(&cpu->tables_lock);
    const cuzk_status status =
        cuzk_generator_multiply(&operation, &cpu->generator_tables[group], group, points, scalars, count);
    pthread_rwlock_unlock(&cpu->tables_lock);
    return status;
}

static cuzk_status butterflies(cuzk_device *device, const cuzk_run *run, const cuzk_butterflies *pairs) {
    const cuzk_operation operation = operation_on(device, run);
    return cuzk_cpu_butterflies(&operation, pairs);
}

typedef struct {
    cuzk_signed_scalar *out;
    const cuzk_fr *scalars;
} recoding;

static void recode_scalars(void *context, size_t first, size_t end, void *scratch) {
    (void)scratch;
    const recoding *job = context;
    for (size_t i = first; i < end; i++)
        job->out[i] = cuzk_signed_from_fr(&job->scalars[i]);
}

static cuzk_status msm(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *sum, double *seconds,
                       const void *points, const cuzk_fr *scalars, size_t count) {
    enum { UNIT_SCALARS = 1 << 14 };
    const cuzk_operation operation = operation_on(device, run);
    const double start = cuzk_now();
    recoding job = {cuzk_pages_alloc(count * sizeof *job.out), scalars};
    if (!job.out) return CUZK_OUT_OF_MEMORY();
    cuzk_jacobian total;
    cuzk_status status = cuzk_run_loop(&operation, (cuzk_loop){count, UNIT_SCALARS, 0, recode_scalars, &job});
    if (status == CUZK_OK) status = cuzk_sum_multiples(&operation, &total, (cuzk_bases){group, points, count}, job.out);
    if (status == CUZK_OK) memcpy(sum, &total, group == CUZK_G1 ? sizeof total.g1 : sizeof total.g2);
    cuzk_pages_free(job.out, count * sizeof *job.out);
    *seconds = cuzk_now() - start;
    return status;
}

static cuzk_status ntt(cuzk_device *device, const cuzk_run *run, cuzk_fr *values, double *seconds, unsigned log_size) {
    if (log_size > CUZK_MAX_LOG_NTT)
        return CUZK_FAIL(CUZK_ERR_INPUT, "a transform has at most 2^%d points, not 2^%u", CUZK_MAX_LOG_NTT, log_size);
    const cuzk_operation operation = operation_on(device, run);
    const double start = cuzk_now();
    CUZK_TRY(cuzk_ntt_evaluate(&operation, values, log_size, CUZK_ON_DOMAIN));
    CUZK_TRY(cuzk_ntt_reorder(&operation, values, log_size));
    *seconds = cuzk_now() - start;
    return CUZK_OK;
}

static const cuzk_device_ops cpu_ops = {
    .close = close_device,
    .memory = memory,
    .host_alloc = host_alloc,
    .host_free = host_free,
    .workspace_resize = workspace_resize,
    .key_new = cuzk_cpu_key_new,
    .key_free = key_free,
    .prefix_resize = cuzk_cpu_prefix_resize,
    .prefix_write = cuzk_cpu_prefix_write,
    .prefix_read = cuzk_cpu_prefix_read,
    .quotient_sum = quotient_sum,
    .witness_sums = witness_sums,
    .all_sums = all_sums,
    .multiply_generator = multiply_generator,
    .butterflies = butterflies,
    .msm = msm,
    .ntt = ntt,
};

cuzk_status cuzk_cpu_open_with(cuzk_device **device, const cuzk_device_options *options, const cuzk_kernels *kernels) {
    cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu) return CUZK_OUT_OF_MEMORY();
    cpu->base = (cuzk_device){.ops = &cpu_ops, .backend = CUZK_BACKEND_CPU, .ordinal = options->ordinal};
    snprintf(cpu->base.name, sizeof cpu->base.name, "CPU (%s)", kernels->name);
    cpu->tables_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    cpu->kernels = kernels;
    cpu->max_chunk = options->max_chunk;
    *device = &cpu->base;
    return CUZK_OK;
}

cuzk_status cuzk_cpu_open(cuzk_device **device, const cuzk_device_options *options) {
    const cuzk_kernels *fastest = cuzk_ifma_kernels() ? cuzk_ifma_kernels() : cuzk_fma_kernels();
    return cuzk_cpu_open_with(device, options, fastest && !options->portable ? fastest : &cuzk_portable_kernels);
}
