/* An engine on fake devices and the toy workload, for one test. Tearing it down checks that nothing was left over. */
#ifndef CUZK_TESTS_RIG_H
#define CUZK_TESTS_RIG_H

#include "base/clock.h"
#include "engine/engine.h"
#include "engine/fake_device.h"
#include "engine/policy/layout.h"
#include "engine/toy_workload.h"
#include "support/check.h"

#define POREP ((cuzk_circuit_id){CUZK_KIND_POREP, CUZK_SIZE_32G})      /* 10 partitions */
#define SMALL_POREP ((cuzk_circuit_id){CUZK_KIND_POREP, CUZK_SIZE_2K}) /* 1 */
#define SNAP ((cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_8M})         /* 4 */
#define WINDOW ((cuzk_circuit_id){CUZK_KIND_WINDOW_POST, CUZK_SIZE_32G})
#define WINNING ((cuzk_circuit_id){CUZK_KIND_WINNING_POST, CUZK_SIZE_32G})

enum { RIG_SEED = 7, RIG_GPUS = 4, RIG_CALLS = 1024 };

/* One caller's request, and what became of it. */
typedef struct {
    char id[32];
    cuzk_request request;
    cuzk_receipt receipt;
    const cuzk_result *_Atomic result;
    atomic_int answers, releases, place; /* place: 1 for the first call to be answered, and so on */
} call;

/* A test changes the settings and the first three fields before rig_start. */
typedef struct {
    cuzk_engine_settings settings;
    unsigned gpu_count;
    uint64_t vram_bytes;
    cuzk_engine *engine;
    cuzk_device *cpu;
    fake_device gpus[RIG_GPUS];
    atomic_int events[CUZK_EVENT_STOPPED + 1], answers;
    cuzk_snapshot *snapshot;
    atomic_uint call_count;
    call calls[RIG_CALLS];
} test_rig;

extern test_rig rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

/* rig_launch does not wait until the engine is ready. After rig_stop, either may be called again. */
void rig_launch(void);
void rig_start(void);
void rig_stop(void);

/* Machines, in terms of the toy circuit's needs. Its keys differ only in their partitions. */
cuzk_key_size size_of(cuzk_circuit_id id);
uint64_t list_bytes(void);
uint64_t making_bytes(void);
/* Cards with room for the rows of so many large keys: with nothing to spare, or with so much for their lists. */
uint64_t least_card(unsigned keys, bool with_winning);
uint64_t card_for_lists(unsigned keys, bool with_winning, uint64_t bytes);
/* Sets a budget for one job of each of these circuits, and so much more. */
void budget_for(const cuzk_circuit_id *circuits, unsigned count, uint64_t more_bytes);
void assert_within_budget(void);

/* Keys as files, in a folder that the first of them makes. */
const char *key_path(cuzk_circuit_id circuit, const char *extension);
void install_for(cuzk_circuit_id id, const cuzk_circuit *circuit, uint64_t seed);
void install(cuzk_circuit_id id);
void install_srs(size_t proofs);
void rig_start_on_files(void);

/* Two GPUs that both hold the key, so that its first job goes to GPU 0 rather than to whichever is ready first. */
void rig_start_two_with(cuzk_circuit_id circuit);

/* Valid until the next call. */
const cuzk_snapshot *look(void);
const cuzk_job_view *job_view(const call *asked);
/* A cold one if the snapshot has none. */
const cuzk_key_view *key_view(cuzk_circuit_id circuit);
/* Null if it has none. */
const cuzk_fault *fault_of(const char *subject);

/* Each waits for its state. */
void assert_unready(const char *subject, cuzk_fault_kind kind, const char *text);
void assert_recovers(void);

/* A request with an id and a seed of its own, to be adjusted and sent. Any thread may call these two. */
call *draft(cuzk_circuit_id circuit, unsigned quirks);
cuzk_status send_call(call *asked, bool waits);
call *submit(cuzk_circuit_id circuit, unsigned quirks);
/* A cuzk_done_fn whose context is a call. */
void take_answer(void *context, const cuzk_result *result);

const cuzk_result *answer_to(const call *asked);
/* Verifies every partition with a key and inputs that the engine had no part in. */
void assert_proved(const call *asked);
void assert_failed(const call *asked, cuzk_status status, const char *text);
void assert_idle(void);

cuzk_key_outcome key_call(cuzk_status (*function)(cuzk_engine *, cuzk_circuit_id, cuzk_key_done_fn, void *),
                          cuzk_circuit_id circuit);

/* The limit is there only to end a test that has hung. */
#define wait_until(condition)                                                                                          \
    for (const double limit_ = cuzk_now() + 240; !(condition); usleep(1000))                                           \
        if (cuzk_now() > limit_) fail_msg("waited in vain until %s", #condition)

#endif
