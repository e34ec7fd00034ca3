// One GPU.
#pragma once

#include "device/cuda/generator.cuh"
#include "device/cuda/ntt.cuh"
#include "device/cuda/workspace.cuh"

#include <algorithm>

namespace cuzk {

struct Lane {
    Lane(VramAccount &account, Priority priority)
        : stream(priority), copies(priority), side_stream(std::max(priority, Priority::beside)),
          side_copies(std::max(priority, Priority::beside)),
          workspace([&account](size_t bytes) { return Buffer(account, bytes); }) {}

    // Whoever waits keeps the turnstile, so that a stream of operations cannot starve a resizing of the workspace.
    std::unique_lock<std::mutex> take() {
        const std::lock_guard<std::mutex> waiting(turnstile);
        return std::unique_lock<std::mutex>(busy);
    }

    std::mutex turnstile, busy;
    Stream stream, copies;
    Stream side_stream, side_copies; // for the small kernels of side_task.cuh, which must not queue behind large ones
    Workspace<Buffer> workspace;
};

struct Card : cuzk_device {
    Card(const cuzk_device &description, const Tuning &chosen)
        : cuzk_device(description), account{vram_bytes, {CUZK_CONTEXT_VRAM_BYTES}}, tuning(chosen) {}

    VramAccount account;
    const Tuning tuning;
    Lane lanes[CUZK_LANES] = {Lane(account, Priority::normal), Lane(account, Priority::urgent)};
    Transforms transforms{account, lanes[CUZK_LANE_MAIN].stream};
    Generator generator{account};
    std::mutex decoding;
    Buffer decoder_memory{account, Arena::alignment}; // for prefixes
};

// Holds a lane for one operation. However that ends, the lane has stopped reading the caller's memory.
class Operation {
  public:
    Operation(Card &card, cuzk_lane lane, const cuzk_run &run)
        : lane_(card.lanes[lane]), guard_(lane_.take()), context{lane_.stream, lane_.copies, run, card.tuning} {}
    ~Operation() {
        for (const Stream *stream : {&lane_.stream, &lane_.copies, &lane_.side_stream, &lane_.side_copies})
            cudaStreamSynchronize(*stream);
    }
    Arena workspace(size_t least_bytes) const {
        return Arena(lane_.workspace.at_least(least_bytes));
    }

  private:
    Lane &lane_;
    std::unique_lock<std::mutex> guard_;

  public:
    const Context context;
};

} // namespace cuzk
