#include "engine/history.h"
#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static cuzk_history history;

static const cuzk_snapshot *report_at(double now) {
    static cuzk_snapshot snapshot;
    memset(&snapshot, 0, sizeof snapshot);
    cuzk_history_report(&history, &snapshot, now);
    return &snapshot;
}

static void the_rate_covers_the_last_hour(void **state) {
    (void)state;
    const cuzk_result result = {.kind = CUZK_KIND_POREP, .total_seconds = 10};
    assert_true(report_at(500)->proofs_per_hour == 0);
    for (unsigned i = 1; i <= 1000; i++) {
        cuzk_history_add_result(&history, &result, 1000 + 10 * i);
        assert_true(fabs(report_at(1000 + 10 * i)->proofs_per_hour - 360) < 2);
    }
    assert_true(fabs(report_at(11000 + 1800)->proofs_per_hour - 180) < 6);
    assert_in_range(report_at(11000 + 1800)->completed_last_hour, 174, 180);
    assert_true(report_at(11000 + 3660)->proofs_per_hour == 0);

    const cuzk_histogram *duration = &report_at(0)->kinds[0].duration;
    for (unsigned i = 0; i < CUZK_HISTOGRAM_BUCKETS; i++)
        assert_int_equal(duration->buckets[i], cuzk_histogram_bound(i) >= 10 ? 1000 : 0);
    assert_true(duration->count == 1000 && duration->sum == 10000);
}

static void the_trace_keeps_the_latest_spans_in_order(void **state) {
    (void)state;
    for (uint64_t serial = 0; serial < CUZK_HISTORY_SPANS + 5; serial++)
        cuzk_history_add_span(&history, &(cuzk_trace_span){.serial = serial});
    cuzk_trace *trace = NULL;
    assert_ok(cuzk_history_trace(&history, &trace));
    assert_int_equal(trace->count, CUZK_HISTORY_SPANS);
    for (size_t i = 0; i < trace->count; i++)
        assert_int_equal(trace->spans[i].serial, i + 5);
    free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_covers_the_last_hour),
        cmocka_unit_test(the_trace_keeps_the_latest_spans_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
