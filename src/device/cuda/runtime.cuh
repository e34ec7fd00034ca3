// Checked CUDA calls and owned resources. Inside this folder a failure is an exception; device.cu turns it into a
// status.
#pragma once

extern "C" {
#include "base/numbers.h"
#include "device/device.h"
}
#include "device/cuda/math/carry.cuh"

#include <atomic>
#include <cuda_runtime.h>
#include <memory>
#include <utility>

namespace cuzk {

// The message is already set.
struct Failure {
    cuzk_status status;
};

void check(cudaError_t error, const char *doing);

inline void check(cuzk_status status) {
    if (status != CUZK_OK) throw Failure{status};
}

constexpr unsigned default_block = 256;

// Runs a kernel with at least `threads` threads.
template <unsigned Block = default_block, class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), size_t threads, cudaStream_t stream, Arguments &&...arguments) {
    if (threads == 0) return;
    kernel<<<cuzk_div_up(threads, Block), Block, 0, stream>>>(std::forward<Arguments>(arguments)...);
    check(cudaGetLastError(), "launching a kernel");
}

__device__ __forceinline__ u32 thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Queues a copy between host and device, in either direction.
void copy_async(void *to, const void *from, size_t bytes, cudaStream_t stream);

// The same, and waits for it, on a stream of the calling thread's own.
void copy_now(void *to, const void *from, size_t bytes);

void *pinned_alloc(const cuzk_workers &workers, size_t bytes);
void pinned_free(void *memory, size_t bytes);

class Stream {
  public:
    explicit Stream(bool urgent = false);
    Stream(const Stream &) = delete;
    ~Stream();
    operator cudaStream_t() const {
        return stream_;
    }
    // Later work here starts after all that is queued on `other` so far.
    void follow(const Stream &other) const;
    // Sleeps until the queued work is done.
    void finish() const;

  private:
    cudaStream_t stream_ = nullptr;
    cudaEvent_t mark_ = nullptr;
};

// The VRAM that one device has taken, against its limit.
struct VramAccount {
    uint64_t limit = 0;
    std::atomic<uint64_t> used{0};
};

// An allocation in VRAM or in pinned host memory.
class Buffer {
  public:
    Buffer() = default;
    Buffer(VramAccount &account, size_t bytes);
    Buffer(const cuzk_workers &workers, size_t bytes);
    Buffer(Buffer &&other) noexcept {
        *this = std::move(other);
    }
    Buffer &operator=(Buffer &&other) noexcept;
    ~Buffer();

    char *data() const {
        return data_;
    }
    size_t bytes() const {
        return bytes_;
    }
    bool in_vram() const {
        return account_ != nullptr;
    }

  private:
    char *data_ = nullptr;
    size_t bytes_ = 0;
    VramAccount *account_ = nullptr;
};

// Carves arrays from a block of VRAM. Passed by value, what the callee takes is free again when it returns.
class Arena {
  public:
    static constexpr size_t alignment = 256;

    // One with no memory only counts what is taken.
    Arena() = default;
    Arena(char *start, size_t bytes) : next_(reinterpret_cast<uintptr_t>(start)), left_(bytes) {}
    explicit Arena(const Buffer &buffer) : Arena(buffer.data(), buffer.bytes()) {}

    template <class T> T *take(size_t count) {
        const size_t bytes = cuzk_round_up(count * sizeof(T), alignment);
        if (bytes > left_) throw Failure{CUZK_FAIL(CUZK_ERR_INTERNAL, "the GPU workspace was planned too small")};
        left_ -= bytes;
        return reinterpret_cast<T *>(std::exchange(next_, next_ + bytes));
    }
    size_t left() const {
        return left_;
    }
    size_t counted() const {
        return next_;
    }
    bool counting() const {
        return left_ > SIZE_MAX / 2;
    }

  private:
    uintptr_t next_ = 0;
    size_t left_ = SIZE_MAX;
};

// Whether a `Memory`, made from an arena and these arguments, takes at most `room` bytes.
template <class Memory, class... Arguments> bool fits(size_t room, const Arguments &...arguments) {
    Arena counter;
    const Memory counted(counter, arguments...);
    return counter.counted() <= room;
}

// The choices that follow from a card's properties.
struct Tuning {
    unsigned multiprocessors;
    size_t max_chunk;         // the most points in one chunk of a sum
    size_t batch_affine_from; // the fewest entries that are worth batch_affine.cuh; SIZE_MAX if it never pays

    bool has_batch_affine() const {
        return batch_affine_from != SIZE_MAX;
    }
};

// What one operation runs on.
struct Context {
    const Stream &stream;
    const Stream &copies; // for key points that stream in under the kernels
    const cuzk_run &run;
    Tuning tuning;

    // Ends a slice: waits for the device, then lets the caller cancel or pre-empt.
    void checkpoint() const {
        stream.finish();
        if (run.workers.cancelled && run.workers.cancelled(run.workers.context))
            throw Failure{CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled")};
        if (run.checkpoint) check(run.checkpoint(run.context));
    }
};

} // namespace cuzk
