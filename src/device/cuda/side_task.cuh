// Work that runs beside an operation, on a thread and streams of its own. The operation's caller sees one operation:
// its checkpoint comes only on its own thread, stops both, and finds the traffic of both.
#pragma once

#include "device/cuda/card.cuh"

#include <functional>
#include <future>
#include <string>

namespace cuzk {

class SideTask {
  public:
    // Starts `work`. The caller holds the lane, and goes on with `context` in place of `own`.
    SideTask(Card &card, cuzk_lane lane, const Context &own, std::function<void(const Context &)> work);
    // Stops the work if it still runs.
    ~SideTask();

    // Waits for the work, with checkpoints.
    void join();

  private:
    void run_beside(int ordinal, const std::function<void(const Context &)> &work);
    cuzk_status side_checkpoint();
    cuzk_status own_checkpoint();

    const cuzk_run &caller_;
    cuzk_run own_run_, side_run_;
    cuzk_traffic side_traffic_ = {};
    const Context side_context_;

    std::mutex lock_;
    cuzk_traffic unreported_ = {};
    cuzk_status status_ = CUZK_OK;
    std::string message_;
    bool stopping_ = false, joining_ = false;

    std::future<void> done_;

  public:
    const Context context; // its checkpoints also fail once the work has
};

} // namespace cuzk
