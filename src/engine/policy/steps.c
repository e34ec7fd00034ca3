#include "engine/policy/steps.h"

#include "base/numbers.h"

#include <math.h>

/* A retry keeps off the devices that failed it, as long as another can take it. */
static bool may_start(const cuzk_partition *partition, const cuzk_idle_lane *idle) {
    const cuzk_job *job = partition->job;
    const cuzk_mask others = idle->capable[job->circuit] & job->devices & ~partition->failed_devices;
    return idle->takes_new && ((others ? others : job->devices) & CUZK_MASK(idle->device));
}

static cuzk_partition *next_quotient(cuzk_job *job, const cuzk_idle_lane *idle) {
    for (unsigned i = 0; i < job->partition_count; i++)
        if (job->partitions[i].phase == CUZK_PHASE_BUILT && may_start(&job->partitions[i], idle))
            return &job->partitions[i];
    return NULL;
}

/* The devices that are in the middle of a job. */
static cuzk_mask devices_at_work(const cuzk_job *job) {
    cuzk_mask devices = 0;
    for (unsigned i = 0; i < job->partition_count; i++) {
        const cuzk_partition *partition = &job->partitions[i];
        if (cuzk_mask_has(CUZK_PHASES_ON_DEVICE, partition->phase)) devices |= CUZK_MASK(partition->device);
    }
    return devices;
}

static bool belongs_elsewhere(const cuzk_job *job, const cuzk_idle_lane *idle) {
    const cuzk_mask devices = devices_at_work(job);
    return devices && !(devices & CUZK_MASK(idle->device));
}

/* A WindowPoSt that needs only the CPU to get here. A sealing step begun now would delay it. */
static bool deadline_is_coming(const cuzk_job *job, const cuzk_idle_lane *idle) {
    if (job->kind != CUZK_KIND_WINDOW_POST || job->obstacle != CUZK_OBSTACLE_NONE || !idle->takes_new) return false;
    return !cuzk_job_is_decoded(job) || (idle->ready_circuits & CUZK_MASK(job->circuit));
}

static cuzk_step quotient_of(cuzk_partition *partition) {
    return (cuzk_step){.stage = CUZK_STAGE_QUOTIENT, .count = 1, .members = {partition}, .ask_again = INFINITY};
}

bool cuzk_policy_deadline_waits(const cuzk_job *queue, const cuzk_job *job) {
    const cuzk_mask unstarted = CUZK_PHASES_UNBUILT | CUZK_MASK(CUZK_PHASE_BUILT);
    for (const cuzk_job *other = queue; other != job; other = other->next)
        if (other->kind == CUZK_KIND_WINDOW_POST && other->priority > job->priority && !other->ended &&
            !other->key_is_stalled && cuzk_job_count_among(other, unstarted))
            return true;
    return false;
}

/* Where the pass over the key comes from a disk, it hides under the job's quotients if they are all one step. That step
 * is long, so it is not taken while a deadline waits. */
static cuzk_step begin(const cuzk_job *queue, cuzk_partition *first, const cuzk_idle_lane *idle) {
    cuzk_job *job = first->job;
    const bool hides = cuzk_mask_has(idle->streaming_circuits, job->circuit) && idle->max_batch_size == 1;
    if (!hides || devices_at_work(job) || cuzk_policy_deadline_waits(queue, job)) return quotient_of(first);
    cuzk_step step = {.stage = CUZK_STAGE_QUOTIENT, .ask_again = INFINITY};
    for (unsigned i = 0; i < job->partition_count && step.count < CUZK_MAX_BATCH; i++)
        if (job->partitions[i].phase == CUZK_PHASE_BUILT && may_start(&job->partitions[i], idle))
            step.members[step.count++] = &job->partitions[i];
    return step;
}

static void gather(cuzk_step *pass, cuzk_job *job, const cuzk_idle_lane *idle) {
    for (unsigned i = 0; i < job->partition_count && pass->count < CUZK_MAX_BATCH; i++) {
        cuzk_partition *partition = &job->partitions[i];
        if (partition->phase == CUZK_PHASE_AWAITING_SUMS && partition->device == idle->device)
            pass->members[pass->count++] = partition;
    }
}

static bool may_share(const cuzk_job *leader, const cuzk_job *mate, const cuzk_idle_lane *idle) {
    return !mate->ended && !mate->shares_no_pass && cuzk_job_is_built(mate) && mate->circuit == leader->circuit &&
           mate->priority == leader->priority && !belongs_elsewhere(mate, idle);
}

/* The leader has only its sums left here. Later jobs that are built catch up and join it, which costs the device
 * nothing; jobs that are not are waited for only until the leader has been in the queue for max_batch_wait. */
static cuzk_step finish(cuzk_job *leader, const cuzk_idle_lane *idle, double now) {
    cuzk_step pass = {.stage = CUZK_STAGE_SUMS, .ask_again = INFINITY};
    gather(&pass, leader, idle);
    const unsigned size = cuzk_is_sealing(leader->kind) && !leader->shares_no_pass ? idle->max_batch_size : 1;
    unsigned jobs = 1;
    for (cuzk_job *mate = leader->next; mate && jobs < size && pass.count < CUZK_MAX_BATCH; mate = mate->next) {
        if (!may_share(leader, mate, idle)) continue;
        const unsigned before = pass.count;
        gather(&pass, mate, idle);
        cuzk_partition *partition = next_quotient(mate, idle);
        if (partition && pass.count < CUZK_MAX_BATCH) return quotient_of(partition);
        jobs += pass.count > before;
    }
    const double deadline = leader->arrival + idle->max_batch_wait;
    if (jobs < size && pass.count < CUZK_MAX_BATCH && idle->takes_new && now < deadline)
        return (cuzk_step){.ask_again = deadline};
    return pass;
}

/* Sharing a job among devices costs each a pass over the key, so a device helps with another's job only when no job of
 * that priority is free. */
cuzk_step cuzk_policy_step(cuzk_job *queue, const cuzk_idle_lane *idle, double now) {
    cuzk_partition *to_help = NULL;
    double ask_again = INFINITY;
    int least_priority = 0;
    for (cuzk_job *job = queue; job; job = job->next) {
        if (job->ended || cuzk_lane_of(job->kind) != idle->lane) continue;
        if (job->priority < least_priority) break;
        if (!cuzk_job_is_built(job)) {
            if (deadline_is_coming(job, idle)) least_priority = job->priority;
            continue;
        }
        if (!(idle->ready_circuits & CUZK_MASK(job->circuit))) continue;
        cuzk_partition *partition = next_quotient(job, idle);
        if (partition && !belongs_elsewhere(job, idle)) return begin(queue, partition, idle);
        if (partition && !to_help) {
            to_help = partition;
            least_priority = job->priority;
        }
        if (!(devices_at_work(job) & CUZK_MASK(idle->device))) continue;
        const cuzk_step step = finish(job, idle, now);
        if (step.count) return step;
        ask_again = fmin(ask_again, step.ask_again);
    }
    return to_help ? quotient_of(to_help) : (cuzk_step){.ask_again = ask_again};
}

unsigned cuzk_policy_rivals(const cuzk_job *queue, const cuzk_job *job) {
    const cuzk_lane lane = cuzk_lane_of(job->kind);
    unsigned rivals = 0;
    for (const cuzk_job *other = queue; other; other = other->next)
        rivals += other->phase == CUZK_JOB_ADMITTED && !other->key_is_stalled && cuzk_lane_of(other->kind) == lane &&
                  (lane == CUZK_LANE_URGENT || other->priority >= job->priority);
    return rivals;
}

cuzk_demand cuzk_policy_demand(const cuzk_job *queue, unsigned circuit) {
    cuzk_demand demand = {.first_rank = CUZK_RANK_NONE};
    for (const cuzk_job *job = queue; job; job = job->next) {
        if (!cuzk_job_is_decoded(job) || job->circuit != circuit) continue;
        demand.users += !job->parent;
        demand.live += !job->ended;
        demand.admitted += job->phase == CUZK_JOB_ADMITTED;
        demand.first_rank = cuzk_min(demand.first_rank, job->rank);
        demand.lacks_a_block |= job->obstacle == CUZK_OBSTACLE_MEMORY && !job->ended;
    }
    return demand;
}
