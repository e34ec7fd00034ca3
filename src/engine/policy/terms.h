/* The few terms in which jobs and keys speak of each other. */
#ifndef CUZK_ENGINE_POLICY_TERMS_H
#define CUZK_ENGINE_POLICY_TERMS_H

#include "device/device.h"
#include "filecoin/circuit_id.h"

enum { CUZK_PRIORITY_LOW = 1, CUZK_PRIORITY_NORMAL, CUZK_PRIORITY_HIGH, CUZK_PRIORITY_CRITICAL };

/* A rank orders both the queue and the pool's loops, the lowest first: WinningPoSt; then the small CPU work that a GPU
 * or a finished partition waits for; then jobs by priority, age and partition; then preloads. */
#define CUZK_RANK_SERVICE ((uint64_t)1 << 55)
#define CUZK_RANK_PRELOAD (UINT64_MAX - 1)
#define CUZK_RANK_NONE UINT64_MAX

/* A job's rank leaves room for those of its subjobs, and a subjob's for those of its partitions. */
enum { CUZK_RANKS_PER_JOB = 2 * CUZK_MAX_CLAIM_PARTITIONS };

static inline uint64_t cuzk_rank_of(cuzk_kind kind, int priority, uint64_t serial) {
    const uint64_t level = kind == CUZK_KIND_WINNING_POST ? 0 : 1 + CUZK_PRIORITY_CRITICAL - priority;
    return level << 56 | serial * CUZK_RANKS_PER_JOB;
}

static inline bool cuzk_is_sealing(int32_t kind) {
    return kind == CUZK_KIND_POREP || kind == CUZK_KIND_SNAP;
}

static inline cuzk_lane cuzk_lane_of(cuzk_kind kind) {
    return kind == CUZK_KIND_WINNING_POST ? CUZK_LANE_URGENT : CUZK_LANE_MAIN;
}

/* a - b, or 0. */
static inline uint64_t cuzk_less(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* A set of devices, of circuits or of an enum's values. */
typedef uint32_t cuzk_mask;

#define CUZK_MASK(index) ((cuzk_mask)1 << (index))
#define CUZK_MASK_ALL (~(cuzk_mask)0)

static inline bool cuzk_mask_has(cuzk_mask set, unsigned index) {
    return set & CUZK_MASK(index);
}

static inline unsigned cuzk_mask_count(cuzk_mask set) {
    return (unsigned)__builtin_popcount(set);
}

/* What keeps a job from going on. */
typedef enum { CUZK_OBSTACLE_NONE, CUZK_OBSTACLE_KEY, CUZK_OBSTACLE_MEMORY } cuzk_obstacle;

/* What the queue wants of one circuit. */
typedef struct {
    unsigned users, live,
        admitted; /* jobs: all that are in the queue, those that have not ended, those that were let in */
    uint64_t first_rank;
    bool lacks_a_block; /* one of them waits for memory to be let in */
} cuzk_demand;

#endif
