/* What the parts of an engine share: its lock, its tasks, its devices and its budget.
 *
 * One lock guards it all, and is never held across anything slow. After every change, cuzk_engine_advance looks at the
 * state and posts whatever can start as a task; nothing else decides. A function inside the engine needs the lock and
 * keeps it, unless its name ends in
 *   _unlocking  it drops the lock meanwhile, so any state may have changed when it returns;
 *   _task       it is the body of a task, and does the same;
 *   _unlocked   it runs without the lock. */
#ifndef CUZK_ENGINE_PRIVATE_H
#define CUZK_ENGINE_PRIVATE_H

#include "base/clock.h"
#include "engine/engine.h"
#include "engine/history.h"
#include "engine/policy/budget.h"
#include "engine/policy/terms.h"
#include "engine/tasks.h"
#include "engine/workload.h"

typedef enum { CUZK_DEVICE_OK, CUZK_DEVICE_SET_ASIDE, CUZK_DEVICE_LOST, CUZK_DEVICE_STATES } cuzk_device_state;

enum { CUZK_LOAD_SAMPLES = 10 };

/* A call to a device that has no checkpoints, and has not returned. It lives on its caller's stack. */
typedef struct cuzk_device_call {
    struct cuzk_device_call *next;
    double began;
} cuzk_device_call;

/* A device, and what the engine knows of it. */
typedef struct {
    cuzk_engine *engine;
    cuzk_device *backend;
    unsigned index;

    cuzk_device_state state;
    char *cause;      /* of its loss */
    unsigned strikes; /* failures since its last good proof */
    uint64_t blamed_pass;
    double set_aside_until;
    uint64_t partitions_proved, failures;

    bool working[CUZK_LANES];
    double heard_from[CUZK_LANES]; /* while a lane works: its last checkpoint, or infinity while it is held at one */
    cuzk_device_call *calls;
    bool stalled;         /* whatever its state, it is then the last resort */
    cuzk_mask hung_lanes; /* stalled for so long that their jobs give up */

    double busy_since, busy_seconds;
    struct {
        double time, busy_seconds;
    } samples[CUZK_LOAD_SAMPLES];
    uint64_t sample_count;
    uint64_t vram_used, vram_free, vram_peak;
    uint64_t vram_for_us; /* used and free together, as last measured while nothing of ours came or went */
    double measured_at;
    uint64_t call_count;
    bool polling;
    cuzk_task poll_task;
} cuzk_engine_device;

typedef enum {
    CUZK_LIFE_STARTING,
    CUZK_LIFE_SERVING,
    CUZK_LIFE_ENDING_SEALING, /* it takes only PoSt, and finishes the sealing jobs that it has */
    CUZK_LIFE_POST_ONLY,      /* it has none left */
    CUZK_LIFE_FINISHING,      /* it takes nothing */
    CUZK_LIFE_STOPPED,
} cuzk_life;

struct cuzk_engine {
    /* Fixed at the start. */
    cuzk_engine_settings settings;
    char *params_dir, *cache_dir;
    const cuzk_workload *workload;
    cuzk_engine_listener listener;
    cuzk_pool *pool;
    double origin;
    unsigned device_count;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* broadcast by every advance */
    pthread_cond_t alarm;   /* wakes the timer's thread */
    pthread_t timer;
    bool timer_runs, closing;
    double next_alarm;
    double awake_since; /* the process has not been suspended since then */
    cuzk_tasks tasks;
    bool needs_advance; /* something has changed since the last one */

    cuzk_life life;
    cuzk_mask events_due, events_raised; /* of cuzk_engine_event */
    cuzk_health health;

    cuzk_budget budget;
    cuzk_history history;
    cuzk_engine_device devices[CUZK_MAX_DEVICES];
    struct cuzk_keys *keys;
    struct cuzk_jobs *jobs;
};

/* engine.c */

/* Starts all that can start. The thread's error message is left alone. */
void cuzk_engine_advance(cuzk_engine *engine);

/* Every transition calls this, so the lock is never dropped with work left unstarted. */
static inline void cuzk_note_change(cuzk_engine *engine) {
    engine->needs_advance = true;
}

static inline void cuzk_lock(cuzk_engine *engine) {
    pthread_mutex_lock(&engine->lock);
}

/* Advances first, if anything has changed. */
static inline void cuzk_unlock(cuzk_engine *engine) {
    if (engine->needs_advance) cuzk_engine_advance(engine);
    pthread_mutex_unlock(&engine->lock);
}

/* Returns after the next advance. */
static inline void cuzk_wait_unlocking(cuzk_engine *engine) {
    if (engine->needs_advance)
        cuzk_engine_advance(engine);
    else
        pthread_cond_wait(&engine->changed, &engine->lock);
}

/* Seconds since the engine started. It needs no lock. */
static inline double cuzk_engine_now(const cuzk_engine *engine) {
    return cuzk_now() - engine->origin;
}

/* invariants.c. Debug and sanitizer builds check these, and abort. */

static inline bool cuzk_checks_invariants(void) {
#ifdef CUZK_CHECK_INVARIANTS
    return true;
#else
    return false;
#endif
}

_Noreturn void cuzk_invariant_broken(const char *condition, const char *file, int line);

#define CUZK_INVARIANT(condition)                                                                                      \
    (cuzk_checks_invariants() && !(condition) ? cuzk_invariant_broken(#condition, __FILE__, __LINE__) : (void)0)

/* lifecycle.c */

void cuzk_engine_raise(cuzk_engine *engine, cuzk_engine_event event);
void cuzk_engine_stop_sealing(cuzk_engine *engine);
void cuzk_engine_stop_taking_jobs(cuzk_engine *engine);
bool cuzk_engine_takes(const cuzk_engine *engine, cuzk_kind kind);
void cuzk_advance_lifecycle(cuzk_engine *engine);

/* health.c */

/* Notes a fault with the thread's message, in place of any that its subject has. */
void cuzk_fault_set(cuzk_engine *engine, cuzk_fault_kind kind, const char *subject);
void cuzk_fault_clear(cuzk_engine *engine, const char *subject);
/* Derives the state that callers see. */
void cuzk_advance_health(cuzk_engine *engine);

/* timer.c */

cuzk_status cuzk_timer_start(cuzk_engine *engine);
/* Has the engine advance at that time. */
void cuzk_engine_wake_at(cuzk_engine *engine, double time);
/* The seconds since that time, leaving out any before the process was last suspended. */
double cuzk_silence_since(const cuzk_engine *engine, double time);
/* Whether jobs should stop waiting for something that has been silent for so long. */
bool cuzk_silence_is_hopeless(const cuzk_engine *engine, double seconds);

/* devices.c */

/* The devices in good health; failing those, the ones set aside; failing those, the stalled ones. */
cuzk_mask cuzk_usable_devices(const cuzk_engine *engine);
/* Whether it is lost, or stalled while another works. */
bool cuzk_device_is_replaced(const cuzk_engine_device *device);
/* Notes a failure with the thread's message. A lost device ends sealing, and the last one everything. */
void cuzk_device_failed(cuzk_engine_device *device, cuzk_status status);
void cuzk_device_succeeded(cuzk_engine_device *device);
void cuzk_advance_devices(cuzk_engine *engine);

void cuzk_device_set_working(cuzk_engine_device *device, cuzk_lane lane, bool working);
bool cuzk_device_is_busy(const cuzk_engine_device *device);
double cuzk_device_busy_seconds(const cuzk_engine_device *device, double now);
/* Waits while the device's urgent lane works. Returns for how long. */
double cuzk_device_yield_unlocking(cuzk_engine_device *device);

/* Notes that a lane's step is alive, and lets the main lane yield. Returns for how long it did. */
double cuzk_device_checkpoint_unlocking(cuzk_engine_device *device, cuzk_lane lane);

/* Every call to a device but a step stands between these two, in place of cuzk_unlock and cuzk_lock. */
void cuzk_device_enter(cuzk_engine_device *device, cuzk_device_call *call);
void cuzk_device_leave(cuzk_engine_device *device, cuzk_device_call *call);

/* Each asks the device for its VRAM figures and notes them; the second does so in a task. */
cuzk_status cuzk_device_poll_unlocking(cuzk_engine_device *device);
void cuzk_device_poll_soon(cuzk_engine_device *device);
/* Once a second: looks for a stall, samples the load, and starts a poll. */
void cuzk_device_keep_up(cuzk_engine_device *device, double now);
void cuzk_device_report(const cuzk_engine_device *device, cuzk_device_view *view, double now);

#endif
