#ifndef CUZK_ENGINE_POLICY_WINDOW_H
#define CUZK_ENGINE_POLICY_WINDOW_H

#include "base/numbers.h"
#include "engine/policy/terms.h"
#include "engine/settings.h"

/* How many jobs like this one may hold witnesses at once. Each device has a batch at work and, with the pipeline on,
 * one job built ahead, or as many as the pacer's depth. */
static inline unsigned cuzk_policy_window(const cuzk_engine_settings *settings, cuzk_kind kind, unsigned partitions,
                                          unsigned devices) {
    const bool sealing = cuzk_is_sealing(kind);
    const unsigned at_work = sealing ? settings->max_batch_size : 1;
    const unsigned depth = sealing ? settings->max_gpu_queue_depth : 0;
    const unsigned ahead = settings->pipeline ? 1 + (unsigned)cuzk_div_up(depth, partitions) : 0;
    return devices * (at_work + ahead);
}

#endif
