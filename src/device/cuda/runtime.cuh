// Checked CUDA calls and owned resources. Inside this folder a failure is an exception; on_card turns it into a
// status.
#pragma once

extern "C" {
#include "device/needs_private.h"
}
#include "device/cuda/math/carry.cuh"

#include <atomic>
#include <cuda_runtime.h>
#include <memory>
#include <new>
#include <system_error>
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

// Runs `body` with this card selected, and turns its exception into a status.
template <class Body> cuzk_status on_card(int ordinal, Body body) {
    try {
        check(cudaSetDevice(ordinal), "selecting the GPU");
        body();
        return CUZK_OK;
    } catch (const Failure &failure) {
        return failure.status;
    } catch (const std::bad_alloc &) {
        return CUZK_OUT_OF_MEMORY();
    } catch (const std::system_error &error) {
        return CUZK_FAIL(CUZK_ERR_MEMORY, "cannot start a thread: %s", error.what());
    }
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

// One piece, as in the table of operations.
void pin(const cuzk_workers &workers, void *piece, size_t bytes);
bool unpin(void *piece);

void *pinned_alloc(const cuzk_workers &workers, size_t bytes);
void pinned_free(void *memory, size_t bytes);

// Whose blocks a card starts first, from last to first.
enum class Priority { normal, beside, urgent };

class Stream {
  public:
    explicit Stream(Priority priority = Priority::normal);
    Stream(const Stream &) = delete;
    ~Stream();
    operator cudaStream_t() const {
        return stream_;
    }
    // Later work here starts after all that is queued on `other` so far.
    void follow(const Stream &other) const;
    // Sleeps until the queued work is done.
    void finish() const;
    // The same in two steps, so that more can be queued between them.
    void mark() const;
    void await_mark() const;
    bool is_idle() const;

  private:
    cudaStream_t stream_ = nullptr;
    cudaEvent_t mark_ = nullptr;
};

// The VRAM that one device has taken, against its limit.
struct VramAccount {
    uint64_t limit = 0;
    std::atomic<uint64_t> used{0};

    // Counts these bytes, and gets them with `allocate`, which returns a CUDA status.
    template <class Allocate> void take(size_t bytes, Allocate allocate) {
        const uint64_t before = used.fetch_add(bytes);
        const cudaError_t error = before + bytes <= limit ? allocate() : cudaErrorMemoryAllocation;
        if (error == cudaSuccess) return;
        used -= bytes;
        refuse(error, bytes, before);
    }
    [[noreturn]] void refuse(cudaError_t error, size_t bytes, uint64_t used_before) const;
};

// An allocation in VRAM.
class Buffer {
  public:
    Buffer() = default;
    Buffer(VramAccount &account, size_t bytes);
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

  private:
    char *data_ = nullptr;
    size_t bytes_ = 0;
    VramAccount *account_ = nullptr;
};

// Carves arrays from a block of VRAM. Passed by value, what the callee takes is free again when it returns.
class Arena {
  public:
    static constexpr size_t alignment = CUZK_VRAM_ALIGNMENT;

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
    // The same, as an arena of its own.
    Arena split(size_t bytes) {
        return Arena(take<char>(bytes), bytes);
    }
    size_t left() const {
        return left_;
    }
    size_t counted() const {
        return next_;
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
    size_t repeats_from;      // the fewest scalars that are worth the latency of repeats.cuh

    bool has_batch_affine() const {
        return batch_affine_from != SIZE_MAX;
    }
};

// What one operation runs on.
struct Context {
    const Stream &stream;
    const Stream &copies; // for key points and witnesses that stream in under the kernels
    const cuzk_run &run;
    Tuning tuning;

    // Ends a slice: waits for the device, then lets the caller cancel or pre-empt.
    void checkpoint() const {
        stream.finish();
        check(cuzk_run_checkpoint(&run));
    }

    // The same, with the short work that tail() queues as the start of the next slice. The card then stays busy while
    // this thread wakes.
    template <class Tail> void checkpoint_under(Tail tail) const {
        stream.mark();
        tail();
        stream.await_mark();
        check(cuzk_run_checkpoint(&run));
    }

    // Queues a copy from host memory, and counts it.
    void upload(void *to, const void *from, size_t bytes, const Stream &on) const {
        copy_async(to, from, bytes, on);
        if (run.traffic) run.traffic->bus_bytes += bytes;
    }
};

} // namespace cuzk
