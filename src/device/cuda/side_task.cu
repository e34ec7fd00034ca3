#include "device/cuda/side_task.cuh"

namespace cuzk {

SideTask::SideTask(Card &card, cuzk_lane lane, const Context &own, std::function<void(const Context &)> work)
    : caller_(own.run), own_run_(own.run), side_run_(own.run),
      side_context_{card.lanes[lane].side_stream, card.lanes[lane].side_copies, side_run_, own.tuning},
      context{own.stream, own.copies, own_run_, own.tuning} {
    own_run_.context = side_run_.context = this;
    own_run_.checkpoint = [](void *task) { return static_cast<SideTask *>(task)->own_checkpoint(); };
    side_run_.checkpoint = [](void *task) { return static_cast<SideTask *>(task)->side_checkpoint(); };
    side_run_.traffic = &side_traffic_;
    done_ = std::async(std::launch::async, &SideTask::run_beside, this, card.ordinal, std::move(work));
}

SideTask::~SideTask() {
    {
        const std::lock_guard<std::mutex> guard(lock_);
        stopping_ = true;
    }
    done_.wait();
}

void SideTask::run_beside(int ordinal, const std::function<void(const Context &)> &work) {
    const cuzk_status status = on_card(ordinal, [&] { work(side_context_); });
    side_checkpoint();
    const std::lock_guard<std::mutex> guard(lock_);
    status_ = status;
    if (status != CUZK_OK) message_ = cuzk_error_message();
}

cuzk_status SideTask::side_checkpoint() {
    const std::lock_guard<std::mutex> guard(lock_);
    unreported_.bus_bytes += std::exchange(side_traffic_.bus_bytes, 0);
    unreported_.disk_bytes += std::exchange(side_traffic_.disk_bytes, 0);
    unreported_.awaited_file = side_traffic_.awaited_file;
    return stopping_ ? CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled") : CUZK_OK;
}

// The operation waits for the work's file only once it has nothing else to do.
cuzk_status SideTask::own_checkpoint() {
    cuzk_traffic *traffic = caller_.traffic;
    {
        const std::lock_guard<std::mutex> guard(lock_);
        if (traffic) {
            traffic->bus_bytes += std::exchange(unreported_.bus_bytes, 0);
            traffic->disk_bytes += std::exchange(unreported_.disk_bytes, 0);
            if (joining_) traffic->awaited_file = unreported_.awaited_file;
        }
        if (status_ != CUZK_OK) return CUZK_FAIL(status_, "%s", message_.c_str());
    }
    const cuzk_status status = caller_.checkpoint ? caller_.checkpoint(caller_.context) : CUZK_OK;
    if (traffic && joining_) traffic->awaited_file = nullptr;
    return status;
}

void SideTask::join() {
    joining_ = true;
    for (bool done = false; !done;) {
        done = done_.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
        check(cuzk_run_checkpoint(&own_run_));
    }
}

} // namespace cuzk
