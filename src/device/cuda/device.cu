// The C face of the CUDA back end. No exception crosses it.
#include "device/cuda/butterflies.cuh"
#include "device/cuda/kernels_alone.cuh"
#include "device/cuda/prove.cuh"

#include <cstdio>

namespace cuzk {
namespace {

// Left free on the card for the part of its context that the driver takes only when a kernel first runs.
constexpr uint64_t late_context_bytes = 384 * CUZK_MIB;

template <class Body> cuzk_status with(cuzk_device *device, Body body) {
    return on_card(device->ordinal, [&] { body(*static_cast<Card *>(device)); });
}

template <class Body> cuzk_status with(cuzk_device_key *key, Body body) {
    return on_card(key->device->ordinal, [&] { body(*static_cast<Key *>(key)); });
}

// Host memory is freed even if the card is lost.
template <class T> void destroy(T *object, int ordinal) {
    cudaSetDevice(ordinal);
    delete object;
}

cuzk_status memory(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes) {
    return with(device, [&](Card &card) {
        size_t on_card, total;
        check(cudaMemGetInfo(&on_card, &total), "asking for free VRAM");
        *used_bytes = card.account.used;
        *free_bytes = cuzk_min(on_card - cuzk_min(on_card, late_context_bytes),
                               card.account.limit - cuzk_min(card.account.limit, *used_bytes));
    });
}

void resize_workspace(Card &card, Lane &lane, size_t bytes) {
    card.generator.drop_tables();
    const auto guard = lane.take();
    lane.workspace.resize(bytes);
}

void set_memory_ops(cuzk_device_ops &ops) {
    ops.close = [](cuzk_device *device) { destroy(static_cast<Card *>(device), device->ordinal); };
    ops.memory = memory;
    ops.host_alloc = [](cuzk_device *device, const cuzk_workers *workers, void **out, size_t bytes) {
        return with(device, [&](Card &) { *out = pinned_alloc(*workers, bytes); });
    };
    ops.host_free = [](cuzk_device *device, void *pinned, size_t bytes) {
        cudaSetDevice(device->ordinal);
        pinned_free(pinned, bytes);
    };
    ops.host_pin = [](cuzk_device *device, const cuzk_workers *workers, void *piece, size_t bytes) {
        return with(device, [&](Card &) { pin(*workers, piece, bytes); });
    };
    ops.host_unpin = [](cuzk_device *device, void *piece) {
        cudaSetDevice(device->ordinal);
        return unpin(piece);
    };
    ops.workspace_resize = [](cuzk_device *device, cuzk_lane lane, uint64_t bytes) {
        return with(device, [&](Card &card) { resize_workspace(card, card.lanes[lane], bytes); });
    };
}

void set_key_ops(cuzk_device_ops &ops) {
    ops.key_new = [](cuzk_device *device, cuzk_device_key **key, cuzk_image *image, cuzk_lane lane) {
        return with(device, [&](Card &card) {
            card.generator.drop_tables();
            *key = new Key(card, image, lane);
        });
    };
    ops.key_free = [](cuzk_device_key *key) {
        if (!key) return;
        cudaSetDevice(key->device->ordinal);
        static_cast<Key *>(key)->card.generator.drop_tables();
        destroy(static_cast<Key *>(key), key->device->ordinal);
    };
    ops.prefix_resize = [](cuzk_device_key *key, cuzk_list list, size_t count) {
        return with(key, [&](Key &own) { own.resize(list, count); });
    };
    ops.prefix_write = [](cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count) {
        return with(key, [&](Key &own) { own.write(list, first, points, count); });
    };
    ops.prefix_read = [](cuzk_device_key *key, cuzk_list list, size_t first, void *points, size_t count) {
        return with(key, [&](Key &own) { own.read(list, first, points, count); });
    };
    ops.prefix_decode = [](cuzk_device_key *key, cuzk_list list, size_t first, size_t count) {
        return with(key, [&](Key &own) { own.decode(list, first, count); });
    };
    ops.quotient_sum = [](cuzk_device_key *key, const cuzk_run *run, blst_p1 *sum, const cuzk_witness *witness) {
        return with(key, [&](Key &own) { *sum = quotient_sum(own, *run, *witness); });
    };
    ops.witness_sums = [](cuzk_device_key *key, const cuzk_run *run, cuzk_witness_sums *sums,
                          const cuzk_witness *witnesses, size_t count) {
        return with(key, [&](Key &own) { witness_sums(own, *run, sums, witnesses, count); });
    };
    ops.all_sums = [](cuzk_device_key *key, const cuzk_run *run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
                      const cuzk_witness *witnesses, size_t count) {
        return with(key, [&](Key &own) { all_sums(own, *run, quotient_sums, sums, witnesses, count); });
    };
}

void set_kernel_ops(cuzk_device_ops &ops) {
    ops.multiply_generator = [](cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                                const cuzk_fr *scalars, size_t count) {
        return with(device, [&](Card &card) {
            if (group == CUZK_G1)
                card.generator.multiply(*run, static_cast<Affine<Fp> *>(points), scalars, count);
            else
                card.generator.multiply(*run, static_cast<Affine<Fp2> *>(points), scalars, count);
        });
    };
    ops.butterflies = [](cuzk_device *device, const cuzk_run *run, const cuzk_butterflies *pairs) {
        return with(device, [&](Card &card) { butterflies(card, *run, *pairs); });
    };
    ops.msm = [](cuzk_device *device, const cuzk_run *run, cuzk_group group, void *sum, double *seconds,
                 const void *points, const cuzk_fr *scalars, size_t count) {
        const auto in_group = group == CUZK_G1 ? msm_alone<Fp> : msm_alone<Fp2>;
        return with(device, [&](Card &card) { *seconds = in_group(card, *run, sum, points, scalars, count); });
    };
    ops.ntt = [](cuzk_device *device, const cuzk_run *run, cuzk_fr *values, double *seconds, unsigned log_size) {
        return with(device, [&](Card &card) { *seconds = ntt_alone(card, *run, values, log_size); });
    };
}

cuzk_device_ops make_ops() {
    cuzk_device_ops ops = {};
    set_memory_ops(ops);
    set_key_ops(ops);
    set_kernel_ops(ops);
    return ops;
}

int attribute(cudaDeviceAttr which, int ordinal) {
    int value;
    check(cudaDeviceGetAttribute(&value, which, ordinal), "asking for the GPU's properties");
    return value;
}

__global__ void probe() {}

// The generation whose PTX the kernels came from, which is older than the card's if the build has no code for it. Fails
// if there is nothing that the card can run.
int compiled_for() {
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, probe), "finding kernels for this GPU");
    return attributes.ptxVersion;
}

// An affine addition moves 500 bytes in 56 clocks of a multiprocessor's multiplier, so it needs 9 bytes a clock, which
// only cards with HBM have. Its kernel also needs asynchronous copies, and room for two blocks of 84 KiB.
Tuning tune(const cuzk_device_options &options, const cudaDeviceProp &properties) {
    const double bandwidth =
        2.0 * attribute(cudaDevAttrMemoryClockRate, options.ordinal) * properties.memoryBusWidth / 8;
    const double clocks = 1.0 * attribute(cudaDevAttrClockRate, options.ordinal) * properties.multiProcessorCount;
    const bool batch_affine = !options.portable && bandwidth / clocks >= 9.5 && compiled_for() >= 80 &&
                              properties.sharedMemPerMultiprocessor >= 170 * 1024;
    Tuning tuning = {.multiprocessors = static_cast<unsigned>(properties.multiProcessorCount),
                     .max_chunk = size_t{1} << max_log_domain,
                     .batch_affine_from = size_t{1} << 23,
                     .repeats_from = size_t{1} << 19};
    // A test's lists are short, so no method has a least size there.
    if (options.max_chunk) tuning = {tuning.multiprocessors, options.max_chunk, 0, 0};
    if (!batch_affine) tuning.batch_affine_from = SIZE_MAX;
    return tuning;
}

cuzk_device describe(const cuzk_device_options &options, const cudaDeviceProp &properties, const Tuning &tuning) {
    static const cuzk_device_ops ops = make_ops();
    cuzk_device device = {};
    device.ops = &ops;
    device.backend = CUZK_BACKEND_CUDA;
    device.ordinal = options.ordinal;
    device.vram_bytes = cuzk_vram_allowance(properties.totalGlobalMem, options.vram_limit);
    device.batch_affine = tuning.has_batch_affine();
    std::strcpy(device.uuid, "GPU");
    std::snprintf(device.name, sizeof device.name, "%.95s", properties.name);
    for (size_t i = 0, at = std::strlen(device.uuid); i < sizeof properties.uuid.bytes; i++) {
        const bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        at += std::snprintf(device.uuid + at, sizeof device.uuid - at, "%s%02x", dash ? "-" : "",
                            static_cast<unsigned char>(properties.uuid.bytes[i]));
    }
    return device;
}

} // namespace
} // namespace cuzk

cuzk_status cuzk_cuda_count(int *count) {
    *count = 0;
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess && *count > 0) return CUZK_OK;
    *count = 0;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) return CUZK_FAIL(CUZK_ERR_DEVICE, "no NVIDIA driver is installed");
    return CUZK_FAIL(CUZK_ERR_DEVICE, "no GPU can be used: %s", cudaGetErrorString(error));
}

cuzk_status cuzk_cuda_open(cuzk_device **device, const cuzk_device_options *options) {
    int count;
    CUZK_TRY(cuzk_cuda_count(&count));
    if (options->ordinal < 0 || options->ordinal >= count)
        return CUZK_FAIL(CUZK_ERR_INPUT, "there is no GPU %d: the visible ones are 0 to %d", options->ordinal,
                         count - 1);
    const cuzk_status status = cuzk::on_card(options->ordinal, [&] {
        cudaDeviceProp properties;
        cuzk::check(cudaGetDeviceProperties(&properties, options->ordinal), "asking for the GPU's properties");
        const cuzk::Tuning tuning = cuzk::tune(*options, properties);
        *device = new cuzk::Card(cuzk::describe(*options, properties, tuning), tuning);
    });
    return status == CUZK_OK ? status : CUZK_FAIL_WITHIN(status, "GPU %d", options->ordinal);
}
