#include "base/aside.h"
#include "base/pool.h"
#include "support/check.h"

#include <stdatomic.h>
#include <sys/resource.h>

typedef struct {
    cuzk_workers workers;
    atomic_size_t total;
} tally;

static cuzk_status add_index(void *context, size_t index) {
    ((tally *)context)->total += index;
    return CUZK_OK;
}

static cuzk_status add_hundred_indexes(void *context, size_t index) {
    (void)index;
    return cuzk_parallel(&((tally *)context)->workers, 100, add_index, context);
}

static cuzk_status fail_from_seven(void *context, size_t index) {
    (void)context;
    return index < 7 ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INPUT, "task %zu failed", index);
}

static bool past_ten(void *context) {
    return ((tally *)context)->total >= 10;
}

static void nested_loops_finish_on_any_pool(void **state) {
    (void)state;
    for (unsigned threads = 0; threads <= 4; threads++) {
        tally sum = {0};
        if (threads) assert_ok(cuzk_pool_new(&sum.workers.pool, threads));
        assert_ok(cuzk_parallel(&sum.workers, 50, add_hundred_indexes, &sum));
        assert_int_equal(sum.total, 50 * 4950);
        cuzk_pool_free(sum.workers.pool);
    }
}

static void the_first_failure_reaches_the_caller(void **state) {
    (void)state;
    cuzk_workers workers = {0};
    assert_ok(cuzk_pool_new(&workers.pool, 4));
    for (int i = 0; i < 100; i++)
        assert_fails(cuzk_parallel(&workers, 1000, fail_from_seven, NULL), CUZK_ERR_INPUT, "task 7 failed");
    assert_fails(CUZK_FAIL_WITHIN(CUZK_ERR_INPUT, "loop %d", 3), CUZK_ERR_INPUT, "loop 3: task 7 failed");
    cuzk_pool_free(workers.pool);
}

static void cancelling_stops_new_tasks(void **state) {
    (void)state;
    tally sum = {.workers = {.cancelled = past_ten, .context = &sum}};
    assert_ok(cuzk_pool_new(&sum.workers.pool, 1));
    assert_fails(cuzk_parallel(&sum.workers, 1000, add_index, &sum), CUZK_ERR_CANCELLED, "cancelled");
    assert_int_equal(sum.total, 10);
    cuzk_pool_free(sum.workers.pool);
}

static cuzk_status add_niceness(void *context, size_t index) {
    (void)index;
    ((tally *)context)->total += (size_t)(20 + getpriority(PRIO_PROCESS, 0));
    return CUZK_OK;
}

static cuzk_status add_many_nicenesses(void *context) {
    tally *sum = context;
    for (unsigned i = 0; i < 200; i++)
        CUZK_TRY(cuzk_parallel(&sum->workers, 5, add_niceness, sum));
    return CUZK_OK;
}

static void only_the_background_is_nicer(void **state) {
    (void)state;
    const int own = getpriority(PRIO_PROCESS, 0);
    for (int niceness = 0; niceness <= 3; niceness += 3) {
        tally front = {0};
        assert_ok(cuzk_pool_new_with_background(&front.workers.pool, 2, (unsigned)niceness));
        tally back = {.workers = {.pool = front.workers.pool, .rank = 1, .in_background = true}};
        cuzk_aside aside;
        assert_ok(cuzk_aside_start(&aside, add_many_nicenesses, &back));
        assert_ok(cuzk_aside_join(&aside, add_many_nicenesses(&front)));
        assert_int_equal(front.total, 1000 * (20 + own));
        assert_int_equal(back.total, 1000 * (20 + (own + niceness < 19 ? own + niceness : 19)));
        cuzk_pool_free(front.workers.pool);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_finish_on_any_pool),
        cmocka_unit_test(the_first_failure_reaches_the_caller),
        cmocka_unit_test(only_the_background_is_nicer),
        cmocka_unit_test(cancelling_stops_new_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
