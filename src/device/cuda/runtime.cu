#include "device/cuda/runtime.cuh"

extern "C" {
#include "base/pages.h"
}

namespace cuzk {
namespace {

// A copy must not span two pieces of pinned memory.
size_t left_in_piece(const void *address) {
    return CUZK_PIN_BYTES - reinterpret_cast<uintptr_t>(address) % CUZK_PIN_BYTES;
}

bool in_host_memory(const void *address) {
    cudaPointerAttributes attributes;
    check(cudaPointerGetAttributes(&attributes, address), "locating memory");
    return attributes.type != cudaMemoryTypeDevice;
}

// The addresses of memory that stays pinned are never given back: the driver would refuse to pin whatever was mapped
// there next.
void unpin_and_free(char *memory, size_t pinned_bytes, size_t bytes) {
    bool unpinned = true;
    for (size_t done = 0; done < pinned_bytes; done += left_in_piece(memory + done))
        unpinned &= unpin(memory + done);
    (unpinned ? cuzk_pages_free : cuzk_pages_release)(memory, bytes);
}

// Faulting pages in from many threads first makes pinning six times faster. Adding 0 is a write that changes nothing.
cuzk_status touch_pages(const cuzk_workers &workers, char *memory, size_t bytes) {
    constexpr size_t task_bytes = 4 * CUZK_MIB, page_bytes = 4096;
    std::pair<char *, size_t> range{memory, bytes};
    const auto touch = [](void *context, size_t task) {
        const auto [start, size] = *static_cast<decltype(range) *>(context);
        for (size_t at = task * task_bytes; at < cuzk_min(size, (task + 1) * task_bytes); at += page_bytes)
            __atomic_fetch_add(static_cast<volatile char *>(start + at), 0, __ATOMIC_RELAXED);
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
    if (bytes == 0) return;
    copy_async(to, from, bytes, cudaStreamPerThread);
    check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
}

void pin(const cuzk_workers &workers, void *piece, size_t bytes) {
    check(touch_pages(workers, static_cast<char *>(piece), bytes));
    check(cudaHostRegister(piece, bytes, cudaHostRegisterPortable), "pinning host memory");
}

// The memory is portable, so the context of any card may unpin it, but a lost one refuses.
bool unpin(void *piece) {
    if (cudaHostUnregister(piece) == cudaSuccess) return true;
    cudaGetLastError(); // or this thread's next launch, on any card, would report it
    return false;
}

void *pinned_alloc(const cuzk_workers &workers, size_t bytes) {
    char *memory = static_cast<char *>(cuzk_pages_alloc(bytes));
    if (!memory) throw Failure{CUZK_FAIL(CUZK_ERR_MEMORY, "cannot get %zu bytes of host memory", bytes)};
    size_t pinned = 0;
    try {
        for (size_t part; pinned < bytes; pinned += part) {
            part = cuzk_min(bytes - pinned, left_in_piece(memory + pinned));
            pin(workers, memory + pinned, part);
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

Stream::Stream(Priority priority) {
    const bool urgent = priority == Priority::urgent;
    int lowest, highest; // a higher priority is a lower number
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "making a stream");
    const int number = urgent ? highest : priority == Priority::beside ? (lowest + highest) / 2 : lowest;
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, number), "making a stream");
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
    mark();
    await_mark();
}

void Stream::mark() const {
    check(cudaEventRecord(mark_, stream_), "running kernels");
}

void Stream::await_mark() const {
    check(cudaEventSynchronize(mark_), "running kernels");
}

bool Stream::is_idle() const {
    const cudaError_t error = cudaStreamQuery(stream_);
    if (error == cudaErrorNotReady)
        cudaGetLastError();
    else
        check(error, "running kernels");
    return error == cudaSuccess;
}

void VramAccount::refuse(cudaError_t error, size_t bytes, uint64_t used_before) const {
    if (error != cudaErrorMemoryAllocation) check(error, "allocating VRAM");
    cudaGetLastError();
    const bool allowed = used_before + bytes <= limit;
    size_t free_bytes = limit - cuzk_min(used_before, limit), total_bytes;
    if (allowed) cudaMemGetInfo(&free_bytes, &total_bytes);
    throw Failure{CUZK_FAIL(CUZK_ERR_MEMORY, "%zu MiB of VRAM are needed, but %zu MiB are free%s",
                            cuzk_div_up(bytes, CUZK_MIB), free_bytes / CUZK_MIB, allowed ? "" : " under the limit")};
}

Buffer::Buffer(VramAccount &account, size_t bytes) : bytes_(bytes), account_(&account) {
    account.take(bytes, [&] { return cudaMalloc(&data_, bytes); });
}

Buffer &Buffer::operator=(Buffer &&other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(account_, other.account_);
    return *this;
}

Buffer::~Buffer() {
    if (!account_) return;
    cudaFree(data_);
    account_->used -= bytes_;
}

} // namespace cuzk
