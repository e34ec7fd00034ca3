/* The choice of a device's next step, on queues made by hand and a clock that the test sets. */
#include "engine/policy/steps.h"
#include "engine/policy/window.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

static cuzk_job jobs[8], *queue;
static unsigned job_count;
static cuzk_mask capable[CUZK_CIRCUITS];
static cuzk_idle_lane idle;

static int clear(void **state) {
    (void)state;
    memset(jobs, 0, sizeof jobs);
    memset(capable, 0xff, sizeof capable);
    queue = NULL;
    job_count = 0;
    idle = (cuzk_idle_lane){.takes_new = true, .ready_circuits = ~0u, .capable = capable, .max_batch_size = 1};
    return 0;
}

#define policy_test(test) cmocka_unit_test_setup(test, clear)

/* A job that is built. */
static cuzk_job *add(cuzk_kind kind, int priority, unsigned partitions) {
    cuzk_job *job = &jobs[job_count++], **link = &queue;
    job->rank = cuzk_rank_of(kind, priority, job_count);
    job->kind = kind;
    job->priority = priority;
    job->phase = CUZK_JOB_ADMITTED;
    job->devices = ~0u;
    job->circuit = cuzk_circuit_index((cuzk_circuit_id){kind, CUZK_SIZE_32G});
    job->partition_count = partitions;
    for (unsigned i = 0; i < partitions; i++)
        job->partitions[i] = (cuzk_partition){.job = job, .index = i, .phase = CUZK_PHASE_BUILT};
    while (*link && (*link)->rank < job->rank)
        link = &(*link)->next;
    job->next = *link;
    *link = job;
    return job;
}

/* Runs up to `limit` steps on a device. A quotient shows as its job's letter, and a pass as its members' in brackets.
 */
static const char *steps(unsigned device, unsigned limit, double now) {
    static char text[512];
    char *end = text;
    idle.device = device;
    for (cuzk_step step; limit-- && (step = cuzk_policy_step(queue, &idle, now)).count;) {
        const bool pass = step.stage == CUZK_STAGE_SUMS;
        if (pass) *end++ = '[';
        for (unsigned i = 0; i < step.count; i++) {
            *end++ = (char)('a' + (step.members[i]->job - jobs));
            step.members[i]->phase = pass ? CUZK_PHASE_DONE : CUZK_PHASE_AWAITING_SUMS;
            step.members[i]->device = device;
        }
        if (pass) *end++ = ']';
    }
    *end = '\0';
    return text;
}

enum { ALL = 100, LOW = CUZK_PRIORITY_LOW, NORMAL, HIGH };

static void priority_then_age_then_partition(void **state) {
    (void)state;
    add(CUZK_KIND_POREP, LOW, 1);
    const cuzk_job *older = add(CUZK_KIND_SNAP, NORMAL, 3);
    add(CUZK_KIND_POREP, NORMAL, 2);
    assert_string_equal(steps(0, 1, 0), "b");
    assert_ptr_equal(cuzk_policy_step(queue, &idle, 0).members[0], &older->partitions[1]);
    add(CUZK_KIND_WINDOW_POST, HIGH, 1);
    assert_string_equal(steps(0, ALL, 0), "d[d]bb[bbb]cc[cc]a[a]");
}

static void each_lane_takes_only_its_own(void **state) {
    (void)state;
    add(CUZK_KIND_POREP, CUZK_PRIORITY_CRITICAL, 1);
    const cuzk_job *winning = add(CUZK_KIND_WINNING_POST, LOW, 1);
    assert_ptr_equal(queue, winning);
    idle.lane = CUZK_LANE_URGENT;
    assert_string_equal(steps(0, ALL, 0), "b[b]");
    idle.lane = CUZK_LANE_MAIN;
    assert_string_equal(steps(0, ALL, 0), "a[a]");
}

static void a_job_needs_all_its_witnesses_and_its_key(void **state) {
    (void)state;
    add(CUZK_KIND_POREP, NORMAL, 2)->partitions[1].phase = CUZK_PHASE_BUILDING;
    idle.ready_circuits &= ~CUZK_MASK(add(CUZK_KIND_SNAP, NORMAL, 1)->circuit);
    add(CUZK_KIND_POREP, NORMAL, 1)->ended = true;
    add(CUZK_KIND_POREP, LOW, 1);
    assert_string_equal(steps(0, ALL, 0), "d[d]");
}

static void sealing_waits_for_a_deadline_only_while_the_cpu_works_on_it(void **state) {
    (void)state;
    add(CUZK_KIND_POREP, NORMAL, 4);
    cuzk_job *window = add(CUZK_KIND_WINDOW_POST, HIGH, 1);
    window->phase = CUZK_JOB_DECODING;
    assert_string_equal(steps(0, 1, 0), "");
    window->phase = CUZK_JOB_DECODED;
    assert_string_equal(steps(0, 1, 0), "");
    window->obstacle = CUZK_OBSTACLE_MEMORY;
    assert_string_equal(steps(0, 1, 0), "a");
    window->obstacle = CUZK_OBSTACLE_KEY;
    assert_string_equal(steps(0, 1, 0), "a");
    window->obstacle = CUZK_OBSTACLE_NONE;
    idle.ready_circuits &= ~CUZK_MASK(window->circuit);
    assert_string_equal(steps(0, 1, 0), "a");
}

static void a_job_that_streams_is_one_step_unless_a_deadline_waits(void **state) {
    (void)state;
    cuzk_job *first = add(CUZK_KIND_POREP, NORMAL, 3);
    idle.streaming_circuits = CUZK_MASK_ALL;
    assert_int_equal(cuzk_policy_step(queue, &idle, 0).count, 3);
    cuzk_job *window = add(CUZK_KIND_WINDOW_POST, HIGH, 1);
    window->phase = CUZK_JOB_DECODED;
    window->partitions[0].phase = CUZK_PHASE_PENDING;
    window->obstacle = CUZK_OBSTACLE_MEMORY;
    assert_true(cuzk_policy_deadline_waits(queue, first));
    assert_string_equal(steps(0, 1, 0), "a");

    /* Once it has begun in parts it goes on so, or the key would be read twice. */
    window->key_is_stalled = true;
    assert_false(cuzk_policy_deadline_waits(queue, first));
    assert_string_equal(steps(0, 1, 0), "a");
}

static void devices_take_a_job_each_before_they_help(void **state) {
    (void)state;
    for (unsigned i = 0; i < 3; i++)
        add(CUZK_KIND_POREP, i < 2 ? NORMAL : LOW, 3);
    assert_string_equal(steps(0, 1, 0), "a");
    assert_string_equal(steps(1, 1, 0), "b");
    assert_string_equal(steps(2, 1, 0), "a");
    assert_string_equal(steps(1, 3, 0), "bb[bbb]");
    assert_string_equal(steps(0, 3, 0), "a[aa]c");
    assert_string_equal(steps(2, 1, 0), "[a]");
}

static void a_retry_avoids_the_device_that_failed_it_if_it_can(void **state) {
    (void)state;
    cuzk_job *job = add(CUZK_KIND_POREP, NORMAL, 1);
    job->partitions[0].failed_devices = 1;
    capable[job->circuit] = 3;
    assert_string_equal(steps(0, 1, 0), "");
    capable[job->circuit] = 1;
    assert_string_equal(steps(0, 1, 0), "a");
}

static void a_device_set_aside_only_finishes(void **state) {
    (void)state;
    add(CUZK_KIND_POREP, NORMAL, 3);
    assert_string_equal(steps(0, 1, 0), "a");
    idle.takes_new = false;
    assert_string_equal(steps(0, ALL, 0), "[a]");
}

static void a_batch_waits_until_it_is_full_or_its_time_is_up(void **state) {
    (void)state;
    idle.max_batch_size = 2;
    idle.max_batch_wait = 10;
    add(CUZK_KIND_POREP, NORMAL, 2)->arrival = 100;
    add(CUZK_KIND_WINDOW_POST, NORMAL, 1);
    assert_string_equal(steps(0, ALL, 101), "aab[b]");
    assert_true(cuzk_policy_step(queue, &idle, 101).ask_again == 110);
    add(CUZK_KIND_POREP, NORMAL, 2)->arrival = 102;
    add(CUZK_KIND_POREP, NORMAL, 2)->arrival = 103;
    assert_string_equal(steps(0, ALL, 104), "cc[aacc]dd");
    assert_string_equal(steps(0, ALL, 112.9), "");
    assert_string_equal(steps(0, ALL, 113), "[dd]");
    assert_true(isinf(cuzk_policy_step(queue, &idle, 113).ask_again));
}

static void built_jobs_join_a_batch_however_late(void **state) {
    (void)state;
    idle.max_batch_size = 4;
    add(CUZK_KIND_POREP, NORMAL, 1);
    add(CUZK_KIND_SNAP, NORMAL, 1);
    add(CUZK_KIND_POREP, NORMAL, 1);
    add(CUZK_KIND_POREP, LOW, 1);
    assert_string_equal(steps(0, ALL, 1000), "ac[ac]b[b]d[d]");
}

static void a_pass_is_filled_with_part_of_the_next_job(void **state) {
    (void)state;
    idle.max_batch_size = 4;
    add(CUZK_KIND_SNAP, NORMAL, 16);
    add(CUZK_KIND_SNAP, NORMAL, 16);
    assert_string_equal(steps(0, ALL, 0), "aaaaaaaaaaaaaaaabbbb[aaaaaaaaaaaaaaaabbbb]bbbbbbbbbbbb[bbbbbbbbbbbb]");
}

static void the_window_follows_the_settings(void **state) {
    (void)state;
    cuzk_engine_settings settings = cuzk_engine_defaults();
    assert_int_equal(cuzk_policy_window(&settings, CUZK_KIND_POREP, 10, 2), 4);
    settings.max_batch_size = 2;
    settings.max_gpu_queue_depth = 11;
    assert_int_equal(cuzk_policy_window(&settings, CUZK_KIND_POREP, 10, 1), 5);
    assert_int_equal(cuzk_policy_window(&settings, CUZK_KIND_WINDOW_POST, 1, 1), 2);
    settings.pipeline = false;
    assert_int_equal(cuzk_policy_window(&settings, CUZK_KIND_POREP, 10, 1), 2);

    const cuzk_job *sealing = add(CUZK_KIND_POREP, NORMAL, 1), *window = add(CUZK_KIND_WINDOW_POST, HIGH, 1);
    add(CUZK_KIND_WINNING_POST, CUZK_PRIORITY_CRITICAL, 1);
    assert_int_equal(cuzk_policy_rivals(queue, sealing), 2);
    assert_int_equal(cuzk_policy_rivals(queue, window), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        policy_test(priority_then_age_then_partition),
        policy_test(each_lane_takes_only_its_own),
        policy_test(a_job_needs_all_its_witnesses_and_its_key),
        policy_test(sealing_waits_for_a_deadline_only_while_the_cpu_works_on_it),
        policy_test(a_job_that_streams_is_one_step_unless_a_deadline_waits),
        policy_test(devices_take_a_job_each_before_they_help),
        policy_test(a_retry_avoids_the_device_that_failed_it_if_it_can),
        policy_test(a_device_set_aside_only_finishes),
        policy_test(a_batch_waits_until_it_is_full_or_its_time_is_up),
        policy_test(built_jobs_join_a_batch_however_late),
        policy_test(a_pass_is_filled_with_part_of_the_next_job),
        policy_test(the_window_follows_the_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
