/* The words that stand for the engine's enums in JSON, metrics and logs. */
#include "engine/snapshot.h"

const char *cuzk_stage_name(cuzk_stage stage) {
    static const char *const names[] = {"queue", "decode", "key_load", "witness", "quotient", "sums", "verify"};
    return names[stage];
}

const char *cuzk_engine_kind_name(cuzk_kind kind) {
    static const char *const names[] = {"porep-c2", "snap-update", "window-post", "winning-post"};
    return names[cuzk_kind_index(kind)];
}

const char *cuzk_engine_kind_label(cuzk_kind kind) {
    static const char *const labels[] = {"porep_c2", "snap_update", "window_post", "winning_post"};
    return labels[cuzk_kind_index(kind)];
}

const char *cuzk_partition_state_name(cuzk_partition_state state) {
    static const char *const names[] = {"pending", "synthesizing", "synth_done", "gpu", "done", "failed"};
    return names[state];
}

const char *cuzk_tier_name(cuzk_tier tier) {
    static const char *const names[] = {"hot", "warm", "cold"};
    return names[tier];
}

const char *cuzk_engine_state_name(cuzk_engine_state state) {
    static const char *const names[] = {"starting", "ready", "unready", "draining", "stopped"};
    return names[state];
}

const char *cuzk_fault_kind_name(cuzk_fault_kind kind) {
    static const char *const names[] = {"key_folder", "key", "key_size", "device"};
    return names[kind];
}
