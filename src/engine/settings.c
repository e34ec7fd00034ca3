#include "engine/settings.h"

#include "base/numbers.h"

cuzk_engine_settings cuzk_engine_defaults(void) {
    return (cuzk_engine_settings){
        .params_dir = "/data/zk/params",
        .preload_winning = true,
        .derived = true,
        .watch_keys = true,
        .safety_margin_bytes = 5 * CUZK_GIB,
        .eviction_min_idle_seconds = 300,
        .max_queued_jobs = 256,
        .result_ttl_seconds = 3600,
        .max_parallel_decodes = 1,
        .pipeline = true,
        .max_parallel_synthesis = 18,
        .max_batch_size = 1,
        .max_batch_wait_seconds = 10,
        .max_device_failures = 3,
        .set_aside_seconds = 600,
        .stall_seconds = 10,
        .watchdog_seconds = 300,
    };
}
