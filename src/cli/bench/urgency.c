/* How quickly a busy engine gives way: to a WinningPoSt, and to a cancel. */
#include "base/clock.h"
#include "base/numbers.h"
#include "cli/bench/bench.h"
#include "cli/kit/bar.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 1000, IDLE_PROOFS = 3, MAX_MISSES = 20, LONGEST_WAIT_TO_CANCEL = 2 };

/* A job that runs while we watch. The engine reads its id until it ends. */
typedef struct {
    char request_id[CUZK_LOAD_ID_BYTES];
    cuzk_receipt receipt;
    atomic_bool live;
    cuzk_status status; /* once it is not live */
    char message[256];
} background_job;

static void note_end(void *context, const cuzk_result *result) {
    background_job *job = context;
    job->status = result->status;
    snprintf(job->message, sizeof job->message, "%s", result->message);
    job->live = false;
}

static cuzk_status submit(background_job *job, cuzk_engine *engine, const cuzk_load_job *sample) {
    cuzk_submission submission = {.request = sample->owned.request, .done = note_end, .done_context = job};
    cuzk_load_new_id(job->request_id);
    submission.request.request_id = job->request_id;
    job->live = true;
    const cuzk_status status = cuzk_engine_submit(engine, &job->receipt, &submission);
    if (status != CUZK_OK) job->live = false;
    return status;
}

static void cancel_and_wait(background_job *jobs, size_t count, cuzk_engine *engine) {
    for (size_t i = 0; i < count; i++)
        if (jobs[i].live) cuzk_engine_cancel(engine, jobs[i].receipt.job_id);
    for (size_t i = 0; i < count; i++)
        while (jobs[i].live)
            usleep(POLL_MICROSECONDS);
}

static cuzk_status failure_of(const background_job *job) {
    return CUZK_FAIL(job->status, "job %s failed: %s", job->request_id, job->message);
}

/* Waits until a device is at work on the job, and then for `delay`. `*caught` if one is at work then. */
static cuzk_status catch_on_device(bool *caught, const background_job *job, cuzk_engine *engine, double delay) {
    double due = INFINITY;
    for (*caught = false; job->live; usleep(POLL_MICROSECONDS)) {
        cuzk_device_totals devices;
        CUZK_TRY(cuzk_device_totals_read(&devices, engine));
        if (devices.proving) due = fmin(due, cuzk_now() + delay);
        *caught = devices.proving && cuzk_now() >= due;
        if (*caught) return CUZK_OK;
    }
    return job->status == CUZK_OK ? CUZK_OK : failure_of(job);
}

/* `*seconds` is negative if the job ended before it could be cancelled. */
static cuzk_status time_cancel(double *seconds, cuzk_engine *engine, const cuzk_load_job *sample) {
    background_job job = {0};
    bool caught = false;
    const double delay = drand48() * fmin(sample->outcome.timings.device_seconds / 2, LONGEST_WAIT_TO_CANCEL);
    CUZK_TRY(submit(&job, engine, sample));
    cuzk_status status = catch_on_device(&caught, &job, engine, delay);
    const double start = cuzk_now();
    cancel_and_wait(&job, 1, engine);
    cuzk_device_totals devices;
    while (status == CUZK_OK && (status = cuzk_device_totals_read(&devices, engine)) == CUZK_OK && devices.proving)
        usleep(POLL_MICROSECONDS);
    *seconds = caught && job.status == CUZK_ERR_CANCELLED ? cuzk_now() - start : -1;
    return status;
}

cuzk_status cuzk_bench_cancels(const cuzk_bench *bench, const cuzk_prover *prover) {
    double *seconds = calloc(bench->cancels, sizeof *seconds);
    if (!seconds) return CUZK_OUT_OF_MEMORY();
    cuzk_status status = CUZK_OK;
    cuzk_bar_start("Cancelling", bench->cancels);
    for (size_t done = 0, misses = 0; status == CUZK_OK && done < bench->cancels;) {
        status = time_cancel(&seconds[done], prover->engine, &bench->timed.jobs[done % bench->timed.count]);
        if (seconds[done] >= 0) {
            done++;
            misses = 0;
            cuzk_bar_step();
        } else if (status == CUZK_OK && ++misses == MAX_MISSES) {
            status = CUZK_FAIL(CUZK_ERR_INPUT, "these jobs end too soon to be cancelled: take a larger circuit");
        }
    }
    cuzk_bar_stop();
    if (status == CUZK_OK) cuzk_report_spread(bench->report, "cancel_seconds", seconds, bench->cancels);
    free(seconds);
    return status;
}

/* Keeps a number of the timed samples in the engine. */
typedef struct {
    cuzk_engine *engine;
    const cuzk_load *samples;
    background_job *jobs;
    size_t depth, submitted, completed;
} full_queue;

/* Tops the queue up, at least once, until the time `until`. */
static cuzk_status keep_full(full_queue *queue, double until) {
    for (;; usleep(POLL_MICROSECONDS)) {
        for (background_job *job = queue->jobs; job < queue->jobs + queue->depth; job++) {
            if (job->live) continue;
            if (job->status != CUZK_OK) return failure_of(job);
            queue->completed += job->request_id[0] != '\0';
            CUZK_TRY(submit(job, queue->engine, &queue->samples->jobs[queue->submitted++ % queue->samples->count]));
        }
        if (cuzk_now() >= until) return CUZK_OK;
    }
}

static cuzk_status interrupt(const cuzk_bench *bench, const cuzk_prover *prover, full_queue *queue,
                             const cuzk_load *arrivals) {
    cuzk_device_totals before = {0}, after;
    cuzk_bar_start("Interrupting with WinningPoSt", arrivals->count);
    while (!before.proving && !queue->completed) {
        CUZK_TRY(keep_full(queue, cuzk_now() + POLL_MICROSECONDS * 1e-6));
        CUZK_TRY(cuzk_device_totals_read(&before, prover->engine));
    }
    for (cuzk_load_job *job = arrivals->jobs; job < arrivals->jobs + arrivals->count; job++, cuzk_bar_step()) {
        CUZK_TRY(keep_full(queue, cuzk_now() + drand48() * bench->arrival_gap_seconds));
        CUZK_TRY(cuzk_prover_prove(prover, &job->outcome, &job->owned.request));
    }
    while (!queue->completed) /* so that a job that was interrupted is seen to give a valid proof */
        CUZK_TRY(keep_full(queue, cuzk_now() + POLL_MICROSECONDS * 1e-6));
    CUZK_TRY(cuzk_device_totals_read(&after, prover->engine));
    cuzk_bar_stop();
    CUZK_TRY(cuzk_load_report_latency(bench->report, "winning_seconds", arrivals, NULL));
    cuzk_report_count(bench->report, "winning_background_proofs", queue->completed);
    cuzk_report_real(bench->report, "winning_device_busy_fraction", cuzk_busy_fraction(&before, &after));
    return CUZK_OK;
}

static cuzk_status time_winning(const cuzk_bench *bench, const cuzk_prover *prover, const cuzk_load *samples,
                                const cuzk_vk *vk) {
    cuzk_load idle = {.jobs = samples->jobs, .count = IDLE_PROOFS};
    const cuzk_load arrivals = {.jobs = samples->jobs + IDLE_PROOFS, .count = bench->winning_arrivals};
    CUZK_TRY(cuzk_load_run(&idle, prover, "Proving WinningPoSt alone", 1));
    CUZK_TRY(cuzk_load_report_latency(bench->report, "winning_idle_seconds", &idle, NULL));

    full_queue queue = {.engine = prover->engine, .samples = &bench->timed, .depth = cuzk_max(bench->concurrency, 2)};
    queue.jobs = calloc(queue.depth, sizeof *queue.jobs);
    if (!queue.jobs) return CUZK_OUT_OF_MEMORY();
    const cuzk_status status = interrupt(bench, prover, &queue, &arrivals);
    cancel_and_wait(queue.jobs, queue.depth, prover->engine);
    free(queue.jobs);
    CUZK_TRY(status);
    return cuzk_load_verify(&bench->host.workers, samples, samples->jobs[0].circuit, vk);
}

cuzk_status cuzk_bench_winning(const cuzk_bench *bench, const cuzk_prover *prover) {
    const cuzk_circuit_id circuit = {CUZK_KIND_WINNING_POST, bench->timed.jobs[0].circuit.size};
    cuzk_load samples;
    cuzk_vk *vk = NULL;
    CUZK_TRY(cuzk_load_new(&samples, IDLE_PROOFS + bench->winning_arrivals));
    for (size_t i = 0; i < samples.count; i++)
        samples.jobs[i] = (cuzk_load_job){.circuit = circuit, .seed = i + 1};
    cuzk_status status = cuzk_load_make_samples(&bench->host.workers, &samples, 0);
    if (status == CUZK_OK) status = cuzk_prover_vk(prover, &vk, circuit);
    if (status == CUZK_OK) status = time_winning(bench, prover, &samples, vk);
    cuzk_vk_free(vk);
    cuzk_load_free(&samples);
    return status;
}
