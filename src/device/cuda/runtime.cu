#include "device/cuda/runtime.cuh"

extern "C" {
#include "base/pages.h"
}

#include <sys/mman.h>

namespace cuzk {
namespace {

// Pinning holds the driver's lock, which would stall an urgent proof, so memory is pinned in pieces that end at
// multiples of this. A copy must not span two pieces.
constexpr size_t piece_bytes = 256 * CUZK_MIB;

size_t left_in_piece(const void *address) {
    return piece_bytes - reinterpret_cast<uintptr_t>(address) % piece_bytes;
}

bool in_host_memory(const void *address) {
    cudaPointerAttributes attributes;
    check(cudaPointerGetAttributes(&attributes, address), "locating memory");
    return attributes.type != cudaMemoryTypeDevice;
}

// The memory is portable, so the context of any card may unpin it, but a lost one refuses. Its addresses are then never
// given back: the driver still counts them as pinned, and would refuse to pin whatever was mapped there next.
void unpin_and_free(char *memory, size_t pinned_bytes, size_t bytes) {
    bool unpinned = true;
    for (size_t done = 0; done < pinned_bytes; done += left_in_piece(memory + done))
        unpinned &= cudaHostUnregister(memory + done) == cudaSuccess;
    if (unpinned) return cuzk_pages_free(memory, bytes);
    cudaGetLastError(); // or this thread's next launch, on any card, would report it
    madvise(memory, bytes, MADV_DONTNEED);
}

// Faulting pages in from many threads first makes pinning six times faster.
cuzk_status touch_pages(const cuzk_workers &workers, char *memory, size_t bytes) {
    constexpr size_t task_bytes = 32 * CUZK_MIB, page_bytes = 4096;
    std::pair<char *, size_t> range{memory, bytes};
    const auto touch = [](void *context, size_t task) {
        const auto [start, size] = *static_cast<decltype(range) *>(context);
        for (size_t at = task * task_bytes; at < cuzk_min(size, (task + 1) * task_bytes); at += page_bytes)
            start[at] = 0;
        return CUZK_OK;
    };
    return cuzk_parallel(&workers, cuzk_div_up(bytes, task_bytes), touch, &range);
}

} // namespace

void check(cudaError_t error, const char *doing) {
    if (error == cudaSuccess) return;
    cudaGetLastError();
    // An error that comes back from the next call too has broken the context for good.
    const bool lost = error != cudaErrorMemoryAllocation && cudaDeviceSynchronize() != cudaSuccess;
    const cuzk_status status = error == cudaErrorMemoryAllocation ? CUZK_ERR_MEMORY
                               : lost                             ? CUZK_ERR_DEVICE_LOST
                                                                  : CUZK_ERR_DEVICE;
    throw Failure{CUZK_FAIL(status, "CUDA failed while %s: %s", doing, cudaGetErrorString(error))};
}

void copy_async(void *to, const void *from, size_t bytes, cudaStream_t stream) {
    if (bytes == 0) return;
    const char *host = static_cast<const char *>(in_host_memory(from) ? from : to);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = cuzk_min(bytes - done, left_in_piece(host + done));
        check(cudaMemcpyAsync(static_cast<char *>(to) + done, static_cast<const char *>(from) + done, part,
                              cudaMemcpyDefault, stream),
              "copying");
    }
}

void copy_now(void *to, const void *from, size_t bytes) {
    copy_async(to, from, bytes, cudaStreamPerThread);
    check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
}

void *pinned_alloc(const cuzk_workers &workers, size_t bytes) {
    char *memory = static_cast<char *>(cuzk_pages_alloc(bytes));
    if (!memory) throw Failure{CUZK_FAIL(CUZK_ERR_MEMORY, "cannot get %zu bytes of host memory", bytes)};
    size_t pinned = 0;
    try {
        check(touch_pages(workers, memory, bytes));
        for (size_t part; pinned < bytes; pinned += part) {
            part = cuzk_min(bytes - pinned, left_in_piece(memory + pinned));
            check(cudaHostRegister(memory + pinned, part, cudaHostRegisterPortable), "pinning host memory");
        }
    } catch (const Failure &) {
        unpin_and_free(memory, pinned, bytes);
        throw;
    }
    return memory;
}

void pinned_free(void *memory, size_t bytes) {
    if (memory) unpin_and_free(static_cast<char *>(memory), bytes, bytes);
}

Stream::Stream(bool urgent) {
    int lowest, highest;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "making a stream");
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, urgent ? highest : lowest), "making a stream");
    // An urgent proof is short and has many slices, so its thread spins rather than sleeps.
    const cudaError_t error =
        cudaEventCreateWithFlags(&mark_, cudaEventDisableTiming | (urgent ? 0 : cudaEventBlockingSync));
    if (error != cudaSuccess) cudaStreamDestroy(stream_);
    check(error, "making an event");
}

Stream::~Stream() {
    cudaEventDestroy(mark_);
    cudaStreamDestroy(stream_);
}

void Stream::follow(const Stream &other) const {
    check(cudaEventRecord(other.mark_, other), "ordering streams");
    check(cudaStreamWaitEvent(stream_, other.mark_), "ordering streams");
}

void Stream::finish() const {
    check(cudaEventRecord(mark_, stream_), "running kernels");
    check(cudaEventSynchronize(mark_), "running kernels");
}

Buffer::Buffer(VramAccount &account, size_t bytes) : bytes_(bytes), account_(&account) {
    const uint64_t before = account.used.fetch_add(bytes);
    const bool allowed = before + bytes <= account.limit;
    const cudaError_t error = allowed ? cudaMalloc(&data_, bytes) : cudaErrorMemoryAllocation;
    if (error == cudaSuccess) return;
    account.used -= bytes;
    if (error != cudaErrorMemoryAllocation) check(error, "allocating VRAM");
    cudaGetLastError();
    size_t free_bytes = account.limit - cuzk_min(before, account.limit), total_bytes;
    if (allowed) cudaMemGetInfo(&free_bytes, &total_bytes);
    throw Failure{CUZK_FAIL(CUZK_ERR_MEMORY, "%zu MiB of VRAM are needed, but %zu MiB are free%s",
                            cuzk_div_up(bytes, CUZK_MIB), free_bytes / CUZK_MIB, allowed ? "" : " under the limit")};
}

Buffer::Buffer(const cuzk_workers &workers, size_t bytes)
    : data_(static_cast<char *>(pinned_alloc(workers, bytes))), bytes_(bytes) {}

Buffer &Buffer::operator=(Buffer &&other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(account_, other.account_);
    return *this;
}

Buffer::~Buffer() {
    if (in_vram()) {
        cudaFree(data_);
        account_->used -= bytes_;
    } else {
        pinned_free(data_, bytes_);
    }
}

} // namespace cuzk
