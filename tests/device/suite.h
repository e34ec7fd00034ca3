/* One suite for every back end. Points have known discrete logarithms, so any sum is checked by one multiplication in
 * blst. A failed expectation is printed with its case, and the test goes on to its other cases. */
#ifndef CUZK_TESTS_DEVICE_SUITE_H
#define CUZK_TESTS_DEVICE_SUITE_H

#include "base/numbers.h"
#include "device/device.h"
#include "support/check.h"

typedef enum { SCALE_SMALL, SCALE_CPU, SCALE_GPU } suite_scale;

typedef struct {
    cuzk_status (*open)(cuzk_device **device, const cuzk_device_options *options);
    suite_scale scale;
    cuzk_run run;
} device_suite;

extern device_suite suite;

static inline size_t by_scale(size_t small, size_t cpu, size_t gpu) {
    return suite.scale == SCALE_SMALL ? small : suite.scale == SCALE_CPU ? cpu : gpu;
}

/* Opens the device under test, and names its options in the failures that follow. */
cuzk_device *open_device(cuzk_device_options options);

/* Names the case in the failures that follow. */
void begin_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each returns whether the expectation held. */
bool expect(bool held, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool expect_ok(cuzk_status status);
/* `sum` is a blst_p1 or a blst_p2. */
bool expect_multiple(const char *what, cuzk_group group, const void *sum, cuzk_fr logarithm);

/* Ends a test, which fails if any expectation did. */
void end_test(void);

/* Zeroed. The test fails if there is no memory. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* The same sequence in every run of a test. */
uint64_t random_word(void);
cuzk_fr random_fr(void);

/* 0, 1, r - 1, (r - 1) / 2, (r + 1) / 2 and their neighbours; then, of both signs, each power of two, the number below
 * it, and digits of every width that all carry or just fail to. The list repeats. */
cuzk_fr edge_scalar(size_t index);
enum { NAMED_EDGE_SCALARS = 9, EDGE_SCALARS = NAMED_EDGE_SCALARS + 2 * (2 * 255 + 2 * 24) };

/* By blst alone. `point` is affine. */
void slow_multiple(cuzk_group group, void *point, cuzk_fr logarithm);

/* Affine points, for the caller to free. They come from the CPU back end: wrong ones would fail every check. */
void *multiples_of_generator(cuzk_group group, const cuzk_fr *logarithms, size_t count);

void ntt_matches_the_definition(void **state);
void ntt_takes_extreme_values(void **state);
void generator_multiples_match_blst(void **state);
void msm_takes_every_size(void **state);
void msm_takes_special_points_and_scalars(void **state);
void msm_takes_each_edge_scalar(void **state);
void msm_takes_any_chunk_size(void **state);

void key_sums_take_every_batch_size(void **state);
void key_sums_take_every_domain_size(void **state);
void key_sums_take_any_options(void **state);
void keys_work_resident_and_streamed(void **state);
void a_key_with_no_file_needs_room_for_every_point(void **state);
void witnesses_may_lie_in_the_devices_host_memory(void **state);
void a_checkpoint_cancels_and_the_device_goes_on(void **state);
void the_urgent_lane_runs_inside_and_beside_the_main_lane(void **state);
void derived_keys_sum_their_rows(void **state);
void derived_butterflies_match_blst(void **state);
int free_shared_keys(void **state);

#endif
